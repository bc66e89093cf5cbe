package io.dimstream.cli.internal.pipeline;

import static java.util.stream.Collectors.toMap;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.Position;
import io.dimstream.connect.internal.sql.TableReader;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Progress;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    private static final int POLLS_PER_LOOK_AT_MANIFEST = 10;

    /** What is left to do at each stage. The first two count offsets, which transaction markers inflate a little. */
    public record Lag(long sourceRecords, long batches, long keysAwaitingRepair, long events) {}

    /** The goals of a wait belong to a generation that is gone. */
    private static final class Rebuilt extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final Definition definition;
    private final Connections connections;
    private final Cluster cluster;
    private final Connection database;
    private final TopicReader topics;
    private Names names;

    public Stages(Definition definition, Connections connections) {
        this.definition = definition;
        this.connections = connections;
        connections.database();
        this.cluster = connections.openKafka();
        try {
            this.database = connections.openDatabase();
        } catch (Failure e) {
            cluster.close();
            throw e;
        }
        this.topics = cluster.reader();
        this.names = liveNames(definition, cluster);
    }

    /** Those of the live generation. */
    public Names names() {
        return names;
    }

    public Cluster cluster() {
        return cluster;
    }

    /** Whether the application or a rebuild has run. */
    public boolean hasStarted() {
        return cluster.describe(names.progressTopic()).isPresent()
                && (names.versions().generation() > 1
                        || names.repartitionTopics(definition).stream()
                                .allMatch(topic -> cluster.describe(topic).isPresent()));
    }

    /** The instances of the application that are in its group. */
    public long instances() {
        return cluster.members(names.applicationId()).stream()
                .map(member -> member.clientId().replaceFirst("-StreamThread-.*", ""))
                .distinct()
                .count();
    }

    public boolean tablesAreReady() {
        return query(TableReader::areInStep);
    }

    public TableReader.Written written() {
        return query(TableReader::written);
    }

    public Lag lag() {
        Runnable idle = () -> {};
        Map<Integer, Progress> progress = progress(idle);
        return new Lag(
                unread(topics.lastRecords(names.inputTopics(definition), idle)),
                unread(topics.lastRecords(names.repartitionTopics(definition), idle)),
                progress.values().stream().mapToLong(Progress::awaitingRepair).sum(),
                unwritten(progress, topics.lastRecords(List.of(names.versionTopic()), idle)));
    }

    /** Corrections and dead letters that the application has yet to read. */
    public long unreadRetries() {
        return unread(topics.lastRecords(List.of(names.retryTopic()), () -> {}));
    }

    /** The listener hears what is being waited for, several times a second, and may throw to give up. */
    public void awaitCaughtUp(Consumer<String> listener) {
        await(names.inputTopics(definition), listener);
    }

    /** Waits only for what the application has read already, and for corrections. */
    public void awaitApplied(Consumer<String> listener) {
        await(List.of(names.retryTopic()), listener);
    }

    public void awaitTable(Consumer<String> listener) {
        awaitZero(() -> tablesAreReady() ? 0 : 1, left -> "the sink to prepare the tables", listener);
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

    private void await(List<String> inputs, Consumer<String> listener) {
        Runnable inTransaction = () -> listener.accept("an open transaction in Kafka");
        Map<TopicPartition, ConsumerRecord<byte[], byte[]>> sources = topics.lastRecords(inputs, inTransaction);
        while (true) {
            try {
                awaitZero(() -> hasStarted() ? 0 : 1, left -> "`dimstream run` to start", listener);
                awaitZero(
                        () -> unread(sources),
                        left -> "`dimstream run` to read " + Terminal.count(left, "source record"),
                        listener);
                awaitLaterStages(listener, inTransaction);
                return;
            } catch (Rebuilt e) {
                listener.accept("a new generation");
            }
        }
    }

    private void awaitLaterStages(Consumer<String> listener, Runnable inTransaction) {
        for (String hop : names.repartitionTopics(definition)) {
            Map<TopicPartition, ConsumerRecord<byte[], byte[]>> changes =
                    topics.lastRecords(List.of(hop), inTransaction);
            awaitZero(
                    () -> unread(changes),
                    left -> "`dimstream run` to apply " + Terminal.count(left, "record") + " of changes",
                    listener);
        }
        Map<Integer, Progress> applied = progress(inTransaction);
        Map<Integer, Progress> repaired = new HashMap<>(applied);
        awaitZero(
                () -> {
                    repaired.putAll(unrepaired(applied, repaired) > 0 ? progress(inTransaction) : Map.of());
                    return unrepaired(applied, repaired);
                },
                left -> "`dimstream run` to repair " + Terminal.count(left, "key"),
                listener);
        awaitTable(listener);
        Map<TopicPartition, ConsumerRecord<byte[], byte[]>> last =
                topics.lastRecords(List.of(names.versionTopic()), inTransaction);
        awaitZero(
                () -> unwritten(repaired, last),
                left -> "the sink to write " + Terminal.count(left, "event"),
                listener);
    }

    private void awaitZero(LongSupplier left, LongFunction<String> describe, Consumer<String> listener) {
        int polls = 0;
        for (long now = left.getAsLong(); now > 0; now = left.getAsLong()) {
            listener.accept(describe.apply(now));
            Utils.sleep(POLL_MILLIS);
            Names before = names;
            names = ++polls % POLLS_PER_LOOK_AT_MANIFEST == 0 && instances() == 0
                    ? liveNames(definition, cluster)
                    : names;
            if (!names.equals(before)) {
                throw new Rebuilt();
            }
        }
    }

    private static Names liveNames(Definition definition, Cluster cluster) {
        Names first = Names.of(definition, cluster.config());
        return Manifest.read(first, cluster).liveNames(first);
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

    /** The last events may have been erased, so a sink that has passed the last record is done whatever their count. */
    private long unwritten(
            Map<Integer, Progress> goal, Map<TopicPartition, ConsumerRecord<byte[], byte[]>> lastRecords) {
        Optional<String> generation = cluster.describe(names.versionTopic()).map(TopicSetup::generation);
        Map<Integer, Position> positions = written().positions();
        long unwritten = 0;
        for (Map.Entry<Integer, Progress> partition : goal.entrySet()) {
            Position position = Optional.ofNullable(positions.get(partition.getKey()))
                    .filter(found -> generation.equals(Optional.of(found.generation())))
                    .orElse(Position.start(0, 0));
            ConsumerRecord<byte[], byte[]> last =
                    lastRecords.get(new TopicPartition(names.versionTopic(), partition.getKey()));
            if (generation.isEmpty() || (last != null && position.offset() <= last.offset())) {
                unwritten += Math.max(0, partition.getValue().events() - position.sequence());
            }
        }
        return unwritten;
    }

    private <T> T query(TableQueries.Query<T> query) {
        return new TableQueries(definition, connections).read(database, query);
    }
}
