package io.dimstream.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.dimstream.cli.internal.Connections;
import io.dimstream.connect.internal.sql.Database;
import io.dimstream.sandbox.internal.Pipeline;
import io.dimstream.sandbox.internal.Sandbox;
import io.dimstream.sandbox.internal.server.Broker;
import io.dimstream.sandbox.internal.server.Ports;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A broker on a given directory, a worker, and a database of their own, for one dimension. */
final class StoredDeployment implements AutoCloseable {
    static final Path FIXTURES = Path.of(System.getProperty("project.root"), "sandbox/src/test/stored");

    final Path file;
    final Definition definition;
    final Database database;
    private final Broker broker;
    private final Sandbox sandbox;
    private final Map<String, String> settings;

    /** The directory has dimension.yaml, and perhaps kafka, state and tables.sql. */
    StoredDeployment(Path directory) throws Exception {
        file = directory.resolve("dimension.yaml");
        definition = DefinitionReader.read(file);
        Database shared = Servers.connections().database();
        String name = "stored_" + System.nanoTime();
        execute(shared, "CREATE DATABASE " + name);
        database =
                new Database(shared.url().replaceFirst("/postgres\\b", "/" + name), shared.user(), shared.password());
        if (Files.exists(directory.resolve("tables.sql"))) {
            execute(database, Files.readString(directory.resolve("tables.sql")));
        }
        Ports ports = Ports.choose(directory.resolve("ports"));
        broker = new Broker(
                directory.resolve("kafka"),
                ports,
                Map.of("num.partitions", "2", "offsets.retention.minutes", Integer.toString(Integer.MAX_VALUE)));
        sandbox = Sandbox.beside(new Sandbox.Others(Ports.address(ports.broker()), database), Servers.QUIET);
        settings = new HashMap<>(sandbox.settings());
        settings.put("state.dir", directory.resolve("state").toString());
    }

    Connections connections() {
        return sandbox.connections(settings);
    }

    /** A command that must end with this status. Returns its output. */
    String command(int status, String name, String... more) throws Exception {
        Servers.Result result = Servers.command(name, file, List.of(more), settings);
        assertThat(result.status())
                .as("%s: %s%s", name, result.out(), result.err())
                .isEqualTo(status);
        return result.out();
    }

    /** Runs the application until the table has all that is in the topics. */
    void stream() {
        try (Pipeline pipeline = new Pipeline(definition, connections(), Servers.QUIET)) {
            pipeline.deploySink();
            pipeline.startApplication();
            pipeline.awaitCaughtUp();
        }
    }

    /** As SOURCE=FILE, the files whose names are a prefix, a hyphen and the source. */
    static String[] files(Path directory, String... prefixes) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.sorted()
                    .filter(file -> Stream.of(prefixes)
                            .anyMatch(prefix -> file.getFileName().toString().startsWith(prefix + "-")))
                    .map(file -> file.getFileName().toString().replaceAll(".*-|\\..*", "") + "=" + file)
                    .toArray(String[]::new);
        }
    }

    @Override
    public void close() {
        try (broker) {
            sandbox.close();
        }
    }

    private static void execute(Database database, String sql) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(true);
            statement.execute(sql);
        }
    }
}
