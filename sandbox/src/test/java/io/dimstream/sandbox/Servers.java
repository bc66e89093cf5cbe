package io.dimstream.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.cli.Main;
import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.TableExport;
import io.dimstream.sandbox.internal.Sandbox;
import io.dimstream.streams.internal.definition.Definition;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One sandbox for all tests of a run. Its shutdown hook stops it. */
final class Servers {
    static final Terminal QUIET = new Terminal(OutputStream.nullOutputStream(), OutputStream.nullOutputStream(), false);

    private static Sandbox sandbox;

    record Result(int status, String out, String err) {}

    private Servers() {}

    static synchronized Sandbox sandbox() {
        if (sandbox == null) {
            try {
                sandbox = Sandbox.start(null, QUIET);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
        return sandbox;
    }

    static Connections connections() {
        return sandbox().connections();
    }

    /** Runs a command in this JVM, connected to the sandbox. */
    static Result command(String name, Path definition, List<String> more) throws Exception {
        List<String> args = new ArrayList<>(List.of(
                name, definition.toString(), "--config", sandbox().announce().toString()));
        args.addAll(more);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = Main.run(new Terminal(out, err, false), args.toArray(String[]::new));
        return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    static String table(Definition definition) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        TableExport.toCsv(definition, connections(), out, QUIET);
        return out.toString(UTF_8);
    }

    /** The first column of the result, if there is one. */
    static List<String> sql(String sql) throws SQLException {
        try (Connection connection = connections().openDatabase();
                Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(sql)) {
                ResultSet rows = statement.getResultSet();
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
            }
            connection.commit();
            return values;
        }
    }
}
