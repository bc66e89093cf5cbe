package io.dimstream.connect.internal.sql;

import static java.util.stream.Collectors.toMap;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableColumn;
import io.dimstream.schemas.internal.layout.TableName;
import io.dimstream.schemas.internal.type.ColumnType;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Creates or adapts one table, and what belongs beside it. It never drops a column or a table. */
final class TableSetup {
    private final Connection connection;
    private final Layout layout;
    private final Table table;
    private final Books books;
    private final String name;

    /** The layout that the table was last written under; null if the table is new to us. */
    private @Nullable Layout earlier;

    private boolean inStep;
    private boolean altered;
    private long emptied;

    TableSetup(Connection connection, Layout layout, Table table, Books books) {
        this.connection = connection;
        this.layout = layout;
        this.table = table;
        this.books = books;
        this.name = Sql.quote(table.name());
    }

    /** Returns what is still wrong. Only a rebuild may change a key or a type, as it then writes every row. */
    List<String> prepare(boolean rebuilding) throws SQLException {
        Optional<Catalog> existing = Catalog.of(connection, table.name());
        if (existing.isEmpty()) {
            altered = true;
            Sql.define(connection, Ddl.table(layout, table));
            return obstacles(existing, rebuilding);
        }
        Catalog catalog = existing.get();
        Optional<Books.Registration> registration =
                books.registration(connection, table).filter(found -> catalog.watched());
        if (registration.isPresent()) {
            Books.Registration found = registration.get();
            boolean hasRows = Sql.test(connection, "EXISTS (SELECT FROM " + name + ")");
            if (!found.stream().equals(books.stream()) && hasRows && !rebuilding) {
                return List.of(table.name() + " is written by " + found.stream()
                        + "; name another table, or take it over with `dimstream rebuild`");
            }
            Layout before = LayoutJson.read(found.layout());
            earlier = before;
            // A restored dump has another oid, and so has a table that was dropped and created again.
            inStep = found.filled()
                    && found.stream().equals(books.stream())
                    && (found.oid() == catalog.oid() || hasRows)
                    && holdsTheSame(before);
            emptied = rebuilding && hasOtherKey(before) ? Sql.update(connection, "DELETE FROM " + name) : 0;
            List<String> statements = alterations(before, catalog, rebuilding);
            altered = !statements.isEmpty();
            Sql.define(connection, statements);
        }
        return obstacles(Catalog.of(connection, table.name()), rebuilding);
    }

    /** What {@link #prepare} would find wrong, without changing anything. */
    List<String> foresee(boolean rebuilding) throws SQLException {
        Optional<Catalog> catalog = Catalog.of(connection, table.name());
        if (catalog.isEmpty()) {
            return obstacles(catalog, rebuilding);
        }
        Optional<Layout> before = earlierLayout();
        List<String> automatic = before.isPresent() ? alterations(before.get(), catalog.get(), false) : List.of();
        return obstacles(catalog, rebuilding).stream()
                .filter(difference -> automatic.stream().noneMatch(statement -> difference.endsWith(statement + ";")))
                .toList();
    }

    boolean wasFilledUnderOtherBooks() throws SQLException {
        Optional<Catalog> catalog = Catalog.of(connection, table.name())
                .filter(found ->
                        found.watched() && Fit.differences(layout, table, found).isEmpty());
        return catalog.isPresent() && hasVersions(catalog.get());
    }

    private List<String> obstacles(Optional<Catalog> catalog, boolean rebuilding) throws SQLException {
        List<String> obstacles = new ArrayList<>(
                catalog.map(found -> Fit.differences(layout, table, found)).orElse(List.of()));
        if (obstacles.isEmpty()
                && !rebuilding
                && catalog.isPresent()
                && !catalog.get().watched()
                && hasVersions(catalog.get())) {
            obstacles.add(
                    table.name()
                            + " has rows that Dimstream did not write; keep them with `dimstream adopt`, replace them with `dimstream rebuild`, or empty it");
        }
        if (table.holdsHistory()
                && Sql.test(
                        connection,
                        "(SELECT relkind <> 'v' FROM pg_class WHERE oid = to_regclass(?))",
                        Sql.quote(view()))) {
            obstacles.add(
                    view() + " exists, and is the name of the view of " + table.name() + "; rename one of the two");
        }
        return obstacles;
    }

    private boolean hasVersions(Catalog catalog) throws SQLException {
        return Sql.test(
                connection,
                "EXISTS (SELECT FROM " + name + " t WHERE " + new Target(layout, table, catalog, false).isVersion("t")
                        + ")");
    }

    Optional<Layout> earlierLayout() throws SQLException {
        return books.exist(connection)
                ? books.registration(connection, table).map(found -> LayoutJson.read(found.layout()))
                : Optional.empty();
    }

    Optional<Difference> emptied() {
        return emptied == 0
                ? Optional.empty()
                : Optional.of(new Difference(table.name(), Difference.Kind.EXTRA, emptied, List.of()));
    }

    /** Whether its rows are those that the stored offsets describe. */
    boolean isInStep() {
        return inStep;
    }

    /** Whether Dimstream has written to it before. */
    boolean isOurs() {
        return earlier != null;
    }

    /** For a table that fits. */
    Target finish(boolean adopted) throws SQLException {
        Target target =
                new Target(layout, table, Catalog.of(connection, table.name()).orElseThrow(), adopted);
        if (!target.catalog.watched()) {
            Sql.define(connection, List.of(books.trigger(table)));
        }
        if (table.holdsHistory()) {
            if (!Catalog.exists(connection, Ddl.enforcer(table))) {
                Sql.define(connection, Ddl.enforcement(layout, table));
            }
            boolean outdated = altered || (earlier != null && !earlier.tables().contains(table));
            if (!Catalog.exists(connection, view()) || (outdated && viewIsOurs())) {
                Sql.define(connection, Ddl.view(target));
            }
            String function = Ddl.signature(layout, table);
            if (Sql.test(
                    connection,
                    "to_regprocedure(?) IS NULL OR (? AND obj_description(to_regprocedure(?), 'pg_proc') = ?)",
                    function,
                    outdated,
                    function,
                    Ddl.OURS)) {
                Sql.define(connection, Ddl.function(target));
            }
            UnknownMember.ensure(connection, target);
        }
        return target;
    }

    /** A column that a new source brings is null in every row so far, so it needs no filling. */
    private boolean holdsTheSame(Layout before) {
        Table was = earlierTable(before);
        return was.shape() == table.shape()
                && was.openEnd() == table.openEnd()
                && was.timeType() == table.timeType()
                && was.rename().equals(table.rename())
                && table.omit().containsAll(was.omit())
                && (table.shape() != Table.Shape.NESTED
                        || was.entryColumns(before).equals(table.entryColumns(layout)));
    }

    private boolean hasOtherKey(Layout before) {
        return !before.key().stream()
                .map(Column::name)
                .toList()
                .equals(layout.key().stream().map(Column::name).toList());
    }

    private Table earlierTable(Layout before) {
        return before.tables().stream()
                .filter(other -> other.name().toString().equals(table.name().toString()))
                .findFirst()
                .orElse(table);
    }

    private List<String> alterations(Layout before, Catalog catalog, boolean rebuilding) throws SQLException {
        Table was = earlierTable(before);
        Map<String, ColumnType> types =
                was.columns(before).stream().collect(toMap(TableColumn::name, TableColumn::type));
        List<String> oldKey = Target.identifying(before, was).stream()
                .limit(before.key().size())
                .map(TableColumn::name)
                .toList();
        boolean rekeyed = rebuilding && hasOtherKey(before);
        List<String> actions = new ArrayList<>();
        boolean retyped = false;
        for (TableColumn column : table.columns(layout)) {
            Catalog.Found found = catalog.columns().get(column.name());
            ColumnType old = types.get(column.name());
            boolean isAttribute = column.index() >= layout.payloadIndex()
                    && column.index() < layout.columns().size();
            // A column that was only renamed is the user's to rename, as a new one would be empty.
            boolean isNew = isAttribute
                    ? !types.containsKey(
                            was.nameOf(layout.columns().get(column.index()).name()))
                    : rekeyed;
            if (found == null && isNew) {
                actions.add("ADD COLUMN " + Sql.declare(column.column()));
            } else if (rebuilding
                    && found != null
                    && old != null
                    && !old.equals(column.type())
                    && found.type().equals(old.sql())) {
                String quoted = Sql.quote(column.name());
                // The rebuild writes each attribute again.
                actions.add("ALTER COLUMN " + quoted + " TYPE " + column.type().sql() + " USING "
                        + (isAttribute
                                ? "NULL"
                                : quoted + "::text::" + column.type().sql()));
                retyped = true;
            }
        }
        List<String> statements = new ArrayList<>();
        if ((retyped || rekeyed) && table.holdsHistory()) {
            if (viewIsOurs()) {
                statements.add("DROP VIEW " + Sql.quote(view()));
            }
            statements.add("DROP FUNCTION IF EXISTS " + Ddl.signature(before, was));
        }
        if (rebuilding && !before.key().equals(layout.key()) && table.equals(layout.firstHistory())) {
            statements.add("DROP TABLE IF EXISTS " + new RelinkQueue(connection, layout).name);
        }
        if (rekeyed) {
            statements.addAll(withoutOldKey(oldKey, was));
            actions.add("ADD " + Ddl.primaryKey(layout, table));
        }
        actions.forEach(action -> statements.add("ALTER TABLE " + name + " " + action));
        return statements;
    }

    private List<String> withoutOldKey(List<String> oldKey, Table was) throws SQLException {
        List<String> statements = new ArrayList<>();
        statements.addAll(Sql.query(
                connection,
                "SELECT conname FROM pg_constraint WHERE conrelid = to_regclass(?) AND (contype = 'p' OR conname = ?)",
                row -> "ALTER TABLE " + name + " DROP CONSTRAINT " + Sql.quote(row.getString(1)),
                name,
                Ddl.enforcer(was).name()));
        statements.add("DROP INDEX IF EXISTS " + Sql.quote(Ddl.enforcer(was)));
        oldKey.forEach(column ->
                statements.add("ALTER TABLE " + name + " ALTER COLUMN " + Sql.quote(column) + " DROP NOT NULL"));
        return statements;
    }

    private TableName view() {
        return table.name().withSuffix(Table.VIEW_SUFFIX);
    }

    private boolean viewIsOurs() throws SQLException {
        return Sql.test(connection, "obj_description(to_regclass(?), 'pg_class') = ?", Sql.quote(view()), Ddl.OURS);
    }
}
