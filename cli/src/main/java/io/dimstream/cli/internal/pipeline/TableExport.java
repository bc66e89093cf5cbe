package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.CsvResult;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.HistoryTable;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.definition.Definition;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;

/** Reads the history table from PostgreSQL. */
public final class TableExport {
    private TableExport() {}

    public static void forEachRow(Definition definition, Connections connections, Consumer<Values> action) {
        HistoryTable table = new HistoryTable(definition.layout());
        try (Connection connection = connections.openDatabase()) {
            if (!table.exists(connection)) {
                throw Failure.wrongUsage(
                        "there is no table " + definition.layout().tableName() + " in "
                                + connections.database().address()
                                + "; the sink creates it once `dimstream run` and `dimstream sink --deploy` have run");
            }
            table.read(connection, action);
        } catch (SQLException e) {
            throw connections.databaseFailure(e);
        }
    }

    /** Returns the number of rows. */
    public static long toCsv(Definition definition, Connections connections, OutputStream out, Terminal terminal)
            throws IOException {
        CsvResult csv = new CsvResult(definition.layout(), out, terminal);
        forEachRow(definition, connections, csv);
        return csv.finish();
    }
}
