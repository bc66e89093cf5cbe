package io.dimstream.connect.internal.sql;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableColumn;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.schemas.internal.type.KeyType;
import io.dimstream.schemas.internal.type.NumericType;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A table that fits its definition, and the SQL expressions between it and whole rows. A relation of whole rows has
 * the columns c0, c1 and so on, of the layout's own types, so no name of the user's can collide with one of ours.
 */
final class Target {
    final Layout layout;
    final Table table;
    final Catalog catalog;
    final String name;
    final List<TableColumn> columns;

    private final boolean keepsIds;

    /** An adopted table {@code keepsIds}: its old rows have version ids that cannot be computed. */
    Target(Layout layout, Table table, Catalog catalog, boolean keepsIds) {
        this.layout = layout;
        this.table = table;
        this.catalog = catalog;
        this.name = Sql.quote(table.name());
        this.columns = table.columns(layout);
        this.keepsIds = keepsIds;
    }

    static String cell(String row, int index) {
        return row + ".c" + index;
    }

    static String baseOf(ColumnType type) {
        return type.sql().replaceFirst("\\(.*\\)", "");
    }

    /** The columns that tell a table's rows apart. */
    static List<TableColumn> identifying(Layout layout, Table table) {
        int last = table.holdsHistory() ? layout.fromIndex() : layout.key().size();
        return table.columns(layout).stream()
                .filter(column -> column.index() >= 1 && column.index() <= last && !column.insertOnly())
                .toList();
    }

    List<TableColumn> identifying() {
        return identifying(layout, table);
    }

    List<TableColumn> key() {
        return identifying().subList(0, layout.key().size());
    }

    /** The columns that an update writes, and a comparison reads. */
    List<TableColumn> changeable() {
        List<TableColumn> identifying = identifying();
        return columns.stream()
                .filter(column -> !identifying.contains(column) && !column.insertOnly())
                .filter(column -> column.index() != 0 || !keepsIds || !table.holdsHistory())
                .toList();
    }

    Optional<TableColumn> at(int index) {
        return columns.stream().filter(column -> column.index() == index).findFirst();
    }

    String stored(String alias, int index) {
        return alias + "." + Sql.quote(at(index).orElseThrow().name());
    }

    boolean keepsRetractions() {
        return table.holdsHistory()
                && (table.onRetract() == Table.OnRetract.AUTO
                        ? catalog.referenced()
                        : table.onRetract() == Table.OnRetract.KEEP);
    }

    /** Binary COPY checks no types, so it serves only where none differs. */
    boolean takesCopy() {
        return !catalog.hasRowSecurity()
                && columns.stream().allMatch(this::hasOwnType)
                && (!table.writtenAt()
                        || catalog.column(table.nameOf(Table.WRITTEN_AT)).hasDefault());
    }

    /** What a whole row gives a column, of the column's type. The assignment checks any length and domain. */
    String value(TableColumn column, String row) {
        String value = plainValue(column, row);
        return hasOwnType(column)
                ? value
                : "(" + value + ")::" + catalog.column(column.name()).base();
    }

    /** The same, of the type that the definition gives the column. */
    String plainValue(TableColumn column, String row) {
        String cell = cell(row, column.index());
        if (column.index() == layout.toIndex()) {
            return "CASE WHEN " + cell(row, layout.isCurrentIndex()) + " THEN " + openEnd() + " ELSE " + time(cell)
                    + " END";
        }
        return column.index() == layout.fromIndex() ? time(cell) : cell;
    }

    String matches(List<TableColumn> on, String alias, String row) {
        return Sql.join(on, " AND ", column -> alias + "." + Sql.quote(column.name()) + " = " + value(column, row));
    }

    /** As text where equal values can be spelt in two ways, or the type may have no equality. */
    String differs(TableColumn column, String alias, String row) {
        Catalog.Found found = catalog.column(column.name());
        String stored = alias + "." + Sql.quote(column.name());
        boolean exact = found.type().equals(column.type().sql());
        if (exact && column.type() instanceof KeyType && !(column.type() instanceof NumericType)) {
            return stored + " IS DISTINCT FROM " + value(column, row);
        }
        // A cast to varchar(n) would cut a longer value short.
        String rounded = exact || found.category() == 'S' ? "" : "::" + found.type();
        return stored + "::text IS DISTINCT FROM (" + value(column, row) + ")" + rounded + "::text";
    }

    /** False for a kept retraction and for an unknown member. */
    String isVersion(String alias) {
        String hasKey = Sql.join(key(), " AND ", column -> alias + "." + Sql.quote(column.name()) + " IS NOT NULL");
        return table.holdsHistory()
                ? hasKey + " AND " + stored(alias, layout.fromIndex()) + " IS DISTINCT FROM "
                        + stored(alias, layout.toIndex())
                : hasKey;
    }

    String isOpen(String alias) {
        return stored(alias, layout.toIndex())
                + (table.openEnd() == Table.OpenEnd.NONE ? " IS NULL" : " >= " + openEnd());
    }

    String endsAfter(String alias, String time) {
        String to = stored(alias, layout.toIndex());
        return table.openEnd() == Table.OpenEnd.NONE
                ? "(" + to + " IS NULL OR " + to + " > " + time + ")"
                : to + " > " + time;
    }

    /** Whether a history table's row is valid at a timestamptz. */
    String contains(String alias, String instant) {
        return stored(alias, layout.fromIndex()) + " <= " + time(instant) + " AND " + endsAfter(alias, time(instant));
    }

    /** A history table's versions as whole rows. The condition calls the table h. */
    String wholeRows(String condition) {
        List<Column> all = layout.columns();
        String cells = IntStream.range(0, all.size())
                .mapToObj(index -> back(index, all.get(index).type()) + " AS c" + index)
                .collect(joining(", "));
        return "(SELECT " + cells + " FROM " + name + " h WHERE " + isVersion("h") + " AND " + condition + ")";
    }

    /** A timestamptz as the range columns hold it. */
    String time(String instant) {
        return switch (table.timeType()) {
            case TIMESTAMPTZ -> instant;
            case TIMESTAMP -> "(" + instant + " AT TIME ZONE 'UTC')";
            case DATE -> "(" + instant + " AT TIME ZONE 'UTC')::date";
        };
    }

    String instant(String time) {
        return table.timeType() == Table.TimeKind.TIMESTAMPTZ ? time : "(" + time + "::timestamp AT TIME ZONE 'UTC')";
    }

    String end() {
        return Sql.literal(ColumnTypes.TIMESTAMPTZ, ColumnTypes.TIMESTAMPTZ.of(layout.end()));
    }

    private String back(int index, ColumnType type) {
        if (index == layout.fromIndex()) {
            return instant(stored("h", index));
        }
        if (index == layout.toIndex()) {
            return "CASE WHEN " + isOpen("h") + " THEN " + end() + " ELSE " + instant(stored("h", index)) + " END";
        }
        if (index == layout.isCurrentIndex() && at(index).isEmpty()) {
            return isOpen("h");
        }
        boolean usable = at(index)
                .filter(column -> index != 0 || !keepsIds || hasOwnType(column))
                .isPresent();
        return (usable ? stored("h", index) : "NULL") + "::" + type.sql();
    }

    private String openEnd() {
        return Sql.literal(table.timeColumnType(), table.openEndValue(layout));
    }

    private boolean hasOwnType(TableColumn column) {
        return catalog.column(column.name()).base().equals(baseOf(column.type()));
    }
}
