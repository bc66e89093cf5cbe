package io.dimstream.cli.internal.pipeline;

import static java.util.stream.Collectors.toMap;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.HistoryTable;
import io.dimstream.connect.internal.sql.OffsetTable;
import io.dimstream.connect.internal.sql.Position;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Progress;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/**
 * Follows what is in the source topics now through each stage to the table. A stage's goal is fixed once the stage
 * before it is done, so records that come later never keep it from finishing.
 */
public final class Stages implements AutoCloseable {
    private static final long POLL_MILLIS = 100;

    /** What is left to do at each stage. The first two count offsets, which transaction markers inflate a little. */
    public record Lag(long sourceRecords, long changes, long keysAwaitingRepair, long events) {}

    private final Definition definition;
    private final Connections connections;
    private final Names names;
    private final Cluster cluster;
    private final Connection database;
    private final TopicReader topics;

    public Stages(Definition definition, Connections connections) {
        this.definition = definition;
        this.connections = connections;
        this.names = Names.of(definition, connections.kafka());
        connections.database();
        this.cluster = connections.openKafka();
        try {
            this.database = connections.openDatabase();
        } catch (Failure e) {
            cluster.close();
            throw e;
        }
        this.topics = new TopicReader(connections.kafka(), cluster);
    }

    public boolean applicationHasStarted() {
        return cluster.describe(names.progressTopic()).isPresent()
                && names.repartitionTopics(definition).stream()
                        .allMatch(topic -> cluster.describe(topic).isPresent());
    }

    public boolean tableExists() {
        return query(connection -> new HistoryTable(definition.layout()).exists(connection));
    }

    public long deadLetters() {
        return new DeadLetters(definition, connections, cluster).forEach(letter -> {});
    }

    public Lag lag() {
        Runnable idle = () -> {};
        Map<Integer, Progress> progress = progress(idle);
        return new Lag(
                unread(topics.lastRecords(names.inputTopics(definition), idle)),
                unread(topics.lastRecords(names.repartitionTopics(definition), idle)),
                progress.values().stream().mapToLong(Progress::awaitingRepair).sum(),
                unwritten(progress));
    }

    /** The listener hears what is being waited for, several times a second, and may throw to give up. */
    public void awaitCaughtUp(Consumer<String> listener) {
        Runnable inTransaction = () -> listener.accept("an open transaction in Kafka");
        Map<TopicPartition, ConsumerRecord<byte[], byte[]>> sources =
                topics.lastRecords(names.inputTopics(definition), inTransaction);
        awaitZero(() -> applicationHasStarted() ? 0 : 1, left -> "`dimstream run` to start", listener);
        awaitZero(
                () -> unread(sources),
                left -> "`dimstream run` to read " + Terminal.count(left, "source record"),
                listener);

        for (String hop : names.repartitionTopics(definition)) {
            Map<TopicPartition, ConsumerRecord<byte[], byte[]>> changes =
                    topics.lastRecords(List.of(hop), inTransaction);
            awaitZero(
                    () -> unread(changes),
                    left -> "`dimstream run` to apply " + Terminal.count(left, "change"),
                    listener);
        }

        Map<Integer, Progress> applied = progress(inTransaction);
        Map<Integer, Progress> repaired = new HashMap<>(applied);
        while (unrepaired(applied, repaired) > 0) {
            listener.accept("`dimstream run` to repair " + Terminal.count(unrepaired(applied, repaired), "key"));
            Utils.sleep(2 * POLL_MILLIS);
            repaired.putAll(progress(inTransaction));
        }

        awaitTable(listener);
        awaitZero(() -> unwritten(repaired), left -> "the sink to write " + Terminal.count(left, "event"), listener);
    }

    public void awaitTable(Consumer<String> listener) {
        awaitZero(() -> tableExists() ? 0 : 1, left -> "the sink to create the table", listener);
    }

    @Override
    public void close() {
        try (cluster;
                topics) {
            database.close();
        } catch (SQLException e) {
            throw connections.databaseFailure(e);
        }
    }

    private static void awaitZero(LongSupplier left, LongFunction<String> describe, Consumer<String> listener) {
        for (long now = left.getAsLong(); now > 0; now = left.getAsLong()) {
            listener.accept(describe.apply(now));
            Utils.sleep(POLL_MILLIS);
        }
    }

    private long unread(Map<TopicPartition, ConsumerRecord<byte[], byte[]>> lastRecords) {
        Map<TopicPartition, Long> committed = cluster.committedOffsets(names.applicationId());
        Map<TopicPartition, Long> starts = cluster.offsets(List.copyOf(lastRecords.keySet()), OffsetSpec.earliest());
        long unread = 0;
        for (Map.Entry<TopicPartition, ConsumerRecord<byte[], byte[]>> last : lastRecords.entrySet()) {
            long next = Math.max(committed.getOrDefault(last.getKey(), 0L), starts.getOrDefault(last.getKey(), 0L));
            unread += Math.max(0, last.getValue().offset() + 1 - next);
        }
        return unread;
    }

    private Map<Integer, Progress> progress(Runnable whileWaiting) {
        return topics.lastRecords(List.of(names.progressTopic()), whileWaiting).values().stream()
                .collect(toMap(ConsumerRecord::partition, record -> Progress.read(record.value())));
    }

    private static long unrepaired(Map<Integer, Progress> goal, Map<Integer, Progress> now) {
        return goal.entrySet().stream()
                .mapToLong(entry -> Math.max(
                        0,
                        entry.getValue().queued()
                                - now.getOrDefault(entry.getKey(), entry.getValue())
                                        .repaired()))
                .sum();
    }

    private long unwritten(Map<Integer, Progress> goal) {
        String generation = cluster.describe(names.versionTopic())
                .map(TopicSetup::generation)
                .orElse("");
        Map<TopicPartition, Position> positions =
                query(connection -> new OffsetTable(definition.layout()).read(connection));
        long unwritten = 0;
        for (Map.Entry<Integer, Progress> partition : goal.entrySet()) {
            Position position = positions.get(new TopicPartition(names.versionTopic(), partition.getKey()));
            long written = position != null && position.generation().equals(generation) ? position.sequence() : 0;
            unwritten += Math.max(0, partition.getValue().events() - written);
        }
        return unwritten;
    }

    private interface Query<T> {
        T run(Connection connection) throws SQLException;
    }

    private <T> T query(Query<T> query) {
        try {
            T result = query.run(database);
            database.rollback();
            return result;
        } catch (SQLException e) {
            throw connections.databaseFailure(e);
        }
    }
}
