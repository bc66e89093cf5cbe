package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableColumn;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.ColumnTypes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The rows that a dimension should have, in a table that no other session sees and that ends with the transaction. */
final class Shadow implements AutoCloseable {
    private static final String ROWS = "pg_temp.dimstream_shadow";
    private static final String UNSETTLED = "pg_temp.dimstream_unsettled";
    private static final int EXAMPLES = 10;

    private final Connection connection;
    private final Layout layout;
    private final BinaryCopy copy;

    Shadow(Connection connection, Layout layout) throws SQLException {
        this.connection = connection;
        this.layout = layout;
        Sql.execute(
                connection,
                "CREATE TEMPORARY TABLE " + ROWS + " ("
                        + Sql.declareCells(layout, 0, layout.columns().size()) + ") ON COMMIT DROP;"
                        + " CREATE TEMPORARY TABLE " + UNSETTLED + " (" + Sql.declareCells(layout, 1, layout.toIndex())
                        + ") ON COMMIT DROP");
        this.copy = BinaryCopy.into(connection, ROWS);
    }

    void add(Values row) throws SQLException {
        copy.write(row);
    }

    /** Each of the given rows names a key, and the instant from which its rows are not to be compared. */
    void finish(List<Tuple> unsettled) throws SQLException {
        copy.finish();
        Relation keys = Relation.of(layout, unsettled, 1, layout.toIndex());
        keys.update(connection, "INSERT INTO " + UNSETTLED + " SELECT * FROM " + keys.sql() + " k");
        if (!layout.tables().stream().allMatch(Table::holdsHistory)) {
            Sql.execute(
                    connection,
                    "CREATE INDEX ON " + ROWS + " (" + Sql.eachKeyCell(layout, ", ", cell -> cell) + ", c"
                            + layout.fromIndex() + ")");
        }
        Sql.execute(connection, "ANALYZE " + ROWS + ", " + UNSETTLED);
    }

    Versions versions() {
        return new Versions.InShadow(layout, ROWS);
    }

    List<Difference> compare(Target target) throws SQLException {
        String settled = "NOT EXISTS (SELECT FROM " + UNSETTLED + " s WHERE "
                + Sql.eachKeyCell(layout, " AND ", cell -> "s." + cell + " = d." + cell)
                + (target.table.holdsHistory() ? " AND s.c" + layout.fromIndex() + " <= d.c" + layout.fromIndex() : "")
                + ")";
        return summarise(target, "(SELECT * FROM " + differences(target).sql() + " d WHERE " + settled + ")");
    }

    /** What is wrong with a history table whatever it should hold. */
    List<Difference> checkRanges(Target target) throws SQLException {
        String key = Sql.join(target.key(), ", ", column -> target.stored("t", column.index()));
        String from = target.stored("t", layout.fromIndex());
        String current = target.at(layout.isCurrentIndex()).isPresent()
                ? target.stored("t", layout.isCurrentIndex()) + "::boolean"
                : target.isOpen("t");
        return summarise(
                target,
                "(SELECT * FROM (SELECT "
                        + Sql.join(
                                target.identifying(), ", ", column -> stored(target, column) + " AS c" + column.index())
                        + ", CASE WHEN " + current + " AND count(*) FILTER (WHERE " + current + ") OVER (PARTITION BY "
                        + key + ") > 1 THEN 'DOUBLE_CURRENT' WHEN "
                        + target.endsAfter("t", "lead(" + from + ") OVER w") + " AND lead(" + from
                        + ") OVER w IS NOT NULL THEN 'OVERLAPPING' END AS kind, '' AS columns FROM " + target.name
                        + " t WHERE " + target.isVersion("t")
                        + " WINDOW w AS (PARTITION BY " + key + " ORDER BY " + from + ")) r WHERE kind IS NOT NULL)");
    }

    /** The identifying cells of each row that is not as it should be, how it is not, and in which columns. */
    Relation differences(Target target) {
        String isExtra = "u.c1 IS NULL";
        String isMissing = target.stored("t", 1) + " IS NULL";
        List<TableColumn> compared = target.changeable();
        String columns = "array_to_string(ARRAY["
                + Sql.join(
                        compared,
                        ", ",
                        column -> "CASE WHEN " + target.differs(column, "t", "u") + " THEN "
                                + Sql.literal(column.name()) + " END")
                + "]::text[], ', ')";
        return Relation.of("(SELECT "
                + Sql.join(
                        target.identifying(),
                        ", ",
                        column -> "coalesce(u.c" + column.index() + ", " + stored(target, column) + ") AS c"
                                + column.index())
                + ", CASE WHEN " + isExtra + " THEN 'EXTRA' WHEN " + isMissing
                + " THEN 'MISSING' ELSE 'DIFFERING' END AS kind, CASE WHEN " + isExtra + " OR " + isMissing
                + " THEN '' ELSE " + columns
                + " END AS columns FROM " + versions().rowsFor(target).sql() + " u FULL JOIN (SELECT * FROM "
                + target.name + " t WHERE " + target.isVersion("t") + ") t ON "
                + target.matches(target.identifying(), "t", "u") + " WHERE " + isExtra + " OR " + isMissing
                + Sql.join(compared, "", column -> " OR " + target.differs(column, "t", "u")) + ")");
    }

    @Override
    public void close() throws SQLException {
        copy.close();
    }

    private String stored(Target target, TableColumn column) {
        String stored = target.stored("t", column.index());
        return column.index() == layout.fromIndex()
                ? target.instant(stored)
                : stored + "::" + column.type().sql();
    }

    private List<Difference> summarise(Target target, String rows) throws SQLException {
        List<TableColumn> identifying = target.identifying();
        String cells = Sql.join(identifying, ", ", column -> "c" + column.index());
        Map<Difference.Kind, Difference> byKind = new EnumMap<>(Difference.Kind.class);
        BinaryCopy.from(
                connection,
                "SELECT kind::text, total, columns::text, " + cells
                        + " FROM (SELECT *, count(*) OVER (PARTITION BY kind) AS total, row_number() OVER (PARTITION BY kind ORDER BY "
                        + cells + ") AS place FROM " + rows + " d) n WHERE place <= " + EXAMPLES + " ORDER BY place",
                row -> {
                    StringJoiner example = new StringJoiner(", ");
                    for (int i = 0; i < identifying.size(); i++) {
                        byte[] value = row.get(3 + i);
                        example.add(identifying.get(i).name() + "="
                                + (value == null
                                        ? "null"
                                        : layout.columns().get(1 + i).type().format(value)));
                    }
                    String columns = ColumnTypes.TEXT.format(row.require(2));
                    byKind.computeIfAbsent(
                                    Difference.Kind.valueOf(ColumnTypes.TEXT.format(row.require(0))),
                                    kind -> new Difference(
                                            target.table.name(),
                                            kind,
                                            BigEndian.toLong(row.require(1)),
                                            new ArrayList<>()))
                            .examples()
                            .add(example + (columns.isEmpty() ? "" : ": " + columns));
                });
        return List.copyOf(byKind.values());
    }
}
