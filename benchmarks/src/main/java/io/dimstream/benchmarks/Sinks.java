package io.dimstream.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.cli.internal.pipeline.SinkDeployment;
import io.dimstream.connect.internal.SinkSettings;
import io.dimstream.connect.internal.sql.Database;
import io.dimstream.connect.internal.sql.Destination;
import io.dimstream.schemas.internal.event.JsonEventReader;
import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableName;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** Our sink and Debezium's JDBC sink, each alone on the same version topic and with the same number of tasks. */
final class Sinks {
    private static final String DEBEZIUM = "io.debezium:debezium-connector-jdbc:3.5.0.Final:tar.gz:plugin";
    static final String TABLE = "alone.versions";

    private final Bench bench;
    private final Bench.Subject subject;
    private final Layout layout;
    private final Names names;
    private final SinkDeployment ours;
    private final String lastRows;
    final long events;

    /** The subject has been streamed. */
    Sinks(Bench bench, Bench.Subject subject) {
        this.bench = bench;
        this.subject = subject;
        this.layout =
                subject.definition().layout().withTables(List.of(Table.plain(new TableName("alone", "versions"))));
        this.names = Names.of(subject.definition(), Map.of());
        this.ours = SinkDeployment.of(subject.definition(), subject.connections());
        try (Cluster cluster = subject.connections().openKafka();
                TopicReader reader = cluster.reader()) {
            List<VersionEvent> last = reader.lastRecords(List.of(names.versionTopic()), () -> {}).values().stream()
                    .map(record -> new JsonEventReader(layout).read(record.value()))
                    .toList();
            events = last.stream().mapToLong(event -> event.sequence() + 1).sum();
            lastRows = "SELECT count(*) = " + last.size() + " FROM " + TABLE + " WHERE "
                    + last.stream().map(event -> isRow(event.row())).collect(joining(" OR "));
        }
    }

    static Path fetchDebezium() throws IOException, InterruptedException {
        Path plugin = Checkout.unpack(DEBEZIUM, "debezium-jdbc");
        // Its copies of Jackson clash with the worker's.
        try (Stream<Path> files = Files.walk(plugin)) {
            for (Path jar : files.filter(
                            file -> file.getFileName().toString().matches("jackson-(core|databind|annotations)-.*"))
                    .toList()) {
                Files.delete(jar);
            }
        }
        return plugin;
    }

    double timeOurs() throws Exception {
        Map<String, String> config = new HashMap<>(ours.config());
        config.put(SinkSettings.LAYOUT, LayoutJson.write(layout));
        return time(config);
    }

    double timeDebezium() throws Exception {
        Database database = subject.connections().database();
        Map<String, String> config = new HashMap<>(SinkSettings.connectSettings());
        config.put("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector");
        config.put("tasks.max", requireNonNull(ours.config().get("tasks.max")));
        config.put("topics", names.versionTopic());
        config.put("value.converter", EventConverter.class.getName());
        config.put("value.converter.layout", LayoutJson.write(layout));
        config.put("connection.url", database.url() + "?reWriteBatchedInserts=true");
        config.put("connection.username", requireNonNull(database.user()));
        config.put("connection.password", requireNonNull(database.password()));
        config.put("collection.name.format", TABLE);
        config.put("insert.mode", "upsert");
        config.put("primary.key.mode", "record_value");
        config.put("primary.key.fields", "id,from_ts");
        config.put("batch.size", "5000");
        config.put("use.reduction.buffer", "true");
        config.put("dialect.postgres.unnest.insert.enabled", "true");
        System.getProperties().forEach((name, value) -> {
            if (name.toString().startsWith("debezium.")) {
                config.put(name.toString().substring("debezium.".length()), value.toString());
            }
        });
        return time(config);
    }

    /** From when a task has its partitions, which leaves out its start, until each partition's last event is in the table. */
    private double time(Map<String, String> config) throws Exception {
        bench.sql("DROP SCHEMA IF EXISTS alone CASCADE");
        try (Destination sameTable = new Destination(subject.connections().database(), layout, names.versions())) {
            sameTable.start();
        }
        bench.sql("CHECKPOINT");
        String connector = "alone-" + System.nanoTime();
        ConnectClient connect = new ConnectClient(subject.connections());
        Runnable pause = () -> {
            Utils.sleep(100);
            connect.status(connector).map(ConnectClient.Status::error).ifPresent(error -> {
                throw new Failure(Failure.FAILED, config.get("connector.class") + " failed: " + error);
            });
        };
        connect.deploy(new SinkDeployment(connector, config));
        try (Cluster cluster = subject.connections().openKafka();
                Connection connection = bench.connect();
                PreparedStatement done = connection.prepareStatement(lastRows)) {
            connection.setAutoCommit(true);
            while (cluster.members("connect-" + connector).isEmpty()) {
                pause.run();
            }
            long started = System.nanoTime();
            while (!isTrue(done)) {
                pause.run();
            }
            return (System.nanoTime() - started) / 1e9;
        } finally {
            connect.delete(connector);
        }
    }

    private static boolean isTrue(PreparedStatement query) throws SQLException {
        try (ResultSet row = query.executeQuery()) {
            return row.next() && row.getBoolean(1);
        }
    }

    private String isRow(Values row) {
        List<Column> columns = layout.columns();
        return IntStream.range(0, columns.size())
                .filter(i -> row.get(i) != null)
                .mapToObj(i ->
                        columns.get(i).name() + " = '" + columns.get(i).type().format(row.require(i)) + "'")
                .collect(joining(" AND "));
    }
}
