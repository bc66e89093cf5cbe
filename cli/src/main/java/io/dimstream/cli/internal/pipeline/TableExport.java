package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.CsvResult;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.TableReader;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.definition.Definition;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.function.Consumer;

/** Reads the history table from PostgreSQL. */
public final class TableExport {
    private TableExport() {}

    public static void forEachRow(Definition definition, Connections connections, Consumer<Values> action) {
        new TableQueries(definition, connections).read(tables -> {
            requireTable(tables, definition.layout().base(), connections);
            tables.readHistory(action);
            return tables;
        });
    }

    /** One table as it is, under its own column names. */
    public static void toCsv(Definition definition, Table table, Connections connections, OutputStream out) {
        new TableQueries(definition, connections).read(tables -> {
            requireTable(tables, table, connections);
            try {
                return tables.copyAsCsv(table, out);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** Returns the number of rows. */
    public static long toCsv(Definition definition, Connections connections, OutputStream out, Terminal terminal)
            throws IOException {
        CsvResult csv = new CsvResult(definition.layout(), out, terminal);
        forEachRow(definition, connections, csv);
        return csv.finish();
    }

    private static void requireTable(TableReader tables, Table table, Connections connections) throws SQLException {
        if (!tables.exists(table)) {
            throw Failure.wrongUsage("there is no table " + table.name() + " in "
                    + connections.database().address()
                    + "; the sink creates it once `dimstream run` and `dimstream sink --deploy` have run");
        }
    }
}
