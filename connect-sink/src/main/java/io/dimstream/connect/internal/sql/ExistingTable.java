package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.Values;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

/** A history table that another tool has kept, and that is to be adopted. The transaction is the caller's. */
public final class ExistingTable {
    private ExistingTable() {}

    /** Every version as a whole row, in order of key and time.  */
    public static void read(Connection connection, Layout layout, String stream, Consumer<Values> action)
            throws SQLException {
        Table table = layout.firstHistory();
        Catalog catalog = Catalog.of(connection, table.name())
                .orElseThrow(() -> new SQLException(
                        "there is no table " + table.name() + " to adopt; name it under \"tables\" in the definition"));
        List<String> differences = Fit.ofColumns(layout, table, catalog);
        if (!differences.isEmpty()) {
            throw Fit.refusal(differences);
        }
        Target target = new Target(layout, table, catalog, true);
        String identifying = Sql.names(target.identifying());
        List<String> twins = Sql.query(
                connection,
                "SELECT concat_ws(', ', " + identifying + ") FROM " + target.name + " t WHERE " + target.stored("t", 1)
                        + " IS NOT NULL GROUP BY " + identifying + " HAVING count(*) > 1 AND NOT bool_and("
                        + target.isVersion("t") + ") LIMIT 20",
                row -> row.getString(1));
        if (!twins.isEmpty()) {
            throw new SQLException(table.name()
                    + " has rows that end where they start, and share that start with another row; delete them, at: "
                    + String.join("; ", twins));
        }
        new TableReader(connection, layout, stream).read(target, action);
    }

    /** Gives a table whose rows have been found sound an index on its key, and moves its sequence past its surrogate keys. */
    static void complete(Connection connection, Layout layout) throws SQLException {
        Table table = layout.firstHistory();
        if (!Fit.hasIndex(layout, table, Catalog.of(connection, table.name()).orElseThrow())) {
            Sql.define(connection, List.of(Fit.createIndex(layout, table)));
        }
        String identity = table.identity();
        if (identity != null) {
            Sql.test(
                    connection,
                    "setval(s::regclass, highest) > 0 FROM (SELECT max(" + Sql.quote(identity) + ") AS highest FROM "
                            + Sql.quote(table.name()) + ") h, pg_get_serial_sequence(?, ?) s"
                            + " WHERE highest > coalesce(pg_sequence_last_value(s::regclass), 0) UNION ALL SELECT false",
                    Sql.quote(table.name()),
                    identity);
        }
    }
}
