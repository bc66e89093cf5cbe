package io.dimstream.benchmarks;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.connect.internal.sql.Destination;
import io.dimstream.sandbox.internal.Sandbox;
import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** The servers that all contestants share, and the means to run the product on them as a user would. */
final class Bench {
    /** One dimension, with the files that its commands take. */
    record Subject(Definition definition, Path file, Connections connections, Path config) {
        String table() {
            return definition.layout().tableName();
        }
    }

    interface Work {
        void run() throws Exception;
    }

    final Sandbox sandbox;
    final Terminal terminal;

    private final @Nullable Path profiles;
    private final AtomicInteger names = new AtomicInteger();

    /** With a directory for profiles, each process records one there. */
    Bench(Sandbox sandbox, Terminal terminal, @Nullable Path profiles) {
        this.sandbox = sandbox;
        this.terminal = terminal;
        this.profiles = profiles;
    }

    Subject subject(Workload workload) throws IOException {
        return subject(workload, Map.of());
    }

    Subject subject(Workload workload, Map<String, String> settings) throws IOException {
        String name = "d" + names.incrementAndGet();
        Path file = Files.writeString(sandbox.file(name + ".yaml"), workload.yaml(name));
        Map<String, String> all = new HashMap<>(sandbox.settings());
        all.put("state.dir", sandbox.file(name + "-state").toString());
        all.putAll(settings);
        Path config = Files.write(
                sandbox.file(name + ".properties"),
                all.entrySet().stream().map(Object::toString).toList());
        return new Subject(DefinitionReader.read(file), file, Connections.load(config, Map.of()), config);
    }

    /** Starts {@code bin/dimstream}. Its result goes to a file named after the command. */
    Process start(String javaOptions, String command, Subject subject, List<String> arguments) throws Exception {
        List<String> line = new ArrayList<>(List.of(
                Checkout.root().resolve("bin/dimstream").toString(),
                command,
                subject.file().toString()));
        line.addAll(arguments.isEmpty() ? List.of("--config", subject.config().toString()) : arguments);
        ProcessBuilder builder = new ProcessBuilder(line)
                .redirectOutput(sandbox.file(command + ".out").toFile())
                .redirectError(sandbox.file(command + ".log").toFile());
        builder.environment()
                .put(
                        "JAVA_OPTS",
                        javaOptions + " " + System.getenv().getOrDefault("DIMSTREAM_BENCHMARK_JAVA_OPTS", "")
                                + (profiles == null
                                        ? ""
                                        : " -Xlog:jfr+startup=off -XX:StartFlightRecording=settings=profile,filename="
                                                + profiles.resolve(command + ".jfr")));
        Process process = builder.start();
        sandbox.keep(() -> process::destroyForcibly);
        return process;
    }

    /** Returns the seconds until it exits. */
    double run(String javaOptions, String command, Subject subject, List<String> arguments) throws Exception {
        return time(() -> {
            if (start(javaOptions, command, subject, arguments).waitFor() != 0) {
                throw failed(command);
            }
        });
    }

    Failure failed(String command) {
        try {
            return new Failure(
                    Failure.FAILED, command + " failed:\n" + Files.readString(sandbox.file(command + ".log")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** In seconds. What an earlier contestant left unwritten must not slow this one down. */
    double time(Work work) throws Exception {
        sql("CHECKPOINT");
        long started = System.nanoTime();
        work.run();
        return (System.nanoTime() - started) / 1e9;
    }

    /** The sink's own table, with its indexes. */
    void createTable(Subject subject) throws SQLException {
        try (Destination sameTable = new Destination(
                subject.connections().database(),
                subject.definition().layout(),
                new VersionTopic(subject.definition().name(), 1))) {
            sameTable.start();
        }
    }

    /** Compares the rows of one key in so many, by their number and a sum of hashes. */
    void requireEqual(String ours, String theirs, int share) throws SQLException {
        String first = fingerprint(ours, share);
        if (!first.equals(fingerprint(theirs, share)) || first.startsWith("0")) {
            throw new Failure(Failure.FAILED, "the tables " + ours + " and " + theirs + " differ");
        }
    }

    String fingerprint(String table, int share) throws SQLException {
        return sql("SELECT concat(count(*), ' ', sum(hash_record_extended(t, 0))) FROM " + table + " t WHERE id % "
                + share + " = 0");
    }

    /** The first value of the result, if there is one. */
    String sql(String sql) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(true);
            return statement.execute(sql) && statement.getResultSet().next()
                    ? String.valueOf(statement.getResultSet().getString(1))
                    : "";
        }
    }

    Connection connect() throws SQLException {
        Connection connection = sandbox.connections().openDatabase();
        connection.setNetworkTimeout(Runnable::run, 0);
        return connection;
    }

    void removeSink(Subject subject) {
        new ConnectClient(subject.connections())
                .delete(Names.of(subject.definition(), Map.of()).connector());
    }

    /** So that neither vacuum nor compaction works on it during the next contest. */
    void discard(Subject subject) throws SQLException, IOException {
        sql("DROP TABLE IF EXISTS " + subject.table() + " CASCADE");
        deleteTopics(Names.of(subject.definition(), Map.of()).stream() + "[-.].*");
        Utils.delete(sandbox.file(subject.definition().name() + "-state").toFile());
    }

    void deleteTopics(String pattern) {
        try (Cluster cluster = sandbox.connections().openKafka()) {
            Cluster.get(cluster.admin()
                    .deleteTopics(Cluster.get(cluster.admin().listTopics().names()).stream()
                            .filter(topic -> topic.matches(pattern))
                            .toList())
                    .all());
        }
    }
}
