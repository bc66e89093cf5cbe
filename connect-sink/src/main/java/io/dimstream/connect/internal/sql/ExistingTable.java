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
        new TableReader(connection, layout, stream).read(new Target(layout, table, catalog, true), action);
    }

    /** For a table whose rows have been found sound. */
    public static void index(Connection connection, Layout layout) throws SQLException {
        Table table = layout.firstHistory();
        if (!Fit.hasIndex(layout, table, Catalog.of(connection, table.name()).orElseThrow())) {
            Sql.define(connection, List.of(Fit.createIndex(layout, table)));
        }
    }
}
