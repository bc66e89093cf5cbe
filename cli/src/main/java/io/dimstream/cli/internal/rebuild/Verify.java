package io.dimstream.cli.internal.rebuild;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.UncheckedSqlException;
import io.dimstream.cli.internal.pipeline.Handover;
import io.dimstream.cli.internal.pipeline.Stages;
import io.dimstream.cli.internal.pipeline.Waiting;
import io.dimstream.connect.internal.sql.Difference;
import io.dimstream.connect.internal.sql.Verification;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.replay.Replay;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.sort.SortedPass;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/**
 * Compares the tables with a replay of what the application has read. It notes the application's offsets before and
 * after taking its view of the tables; a change between the two may or may not be in that view, so the rows that it
 * can affect are left out.
 */
public final class Verify {
    /**
     * What was found.
     *
     * @param unsettledKeys keys that were compared only in part
     * @param unread source records that the application has yet to read
     */
    public record Result(List<Difference> differences, long versions, long keys, long unsettledKeys, long unread) {}

    private final Definition definition;
    private final Connections connections;
    private final Terminal terminal;

    public Verify(Definition definition, Connections connections, Terminal terminal) {
        this.definition = definition;
        this.connections = connections;
        this.terminal = terminal;
    }

    public Result run(Duration patience) throws IOException, SQLException {
        while (true) {
            Manifest manifest;
            try (Cluster cluster = connections.openKafka()) {
                manifest = Handover.settle(definition, connections, cluster);
            }
            try (Stages stages = new Stages(definition, connections)) {
                Cluster cluster = stages.cluster();
                Names names = stages.names();
                TopicSetup.requireSources(definition, cluster);
                manifest.requireMatch(definition, names, cluster);
                List<Correction> corrections = Correction.readAll(names, cluster);
                Map<TopicPartition, Long> settled = cluster.committedOffsets(names.applicationId());
                awaitApplied(stages, patience);
                Result result = compare(stages, manifest, settled, corrections);
                if (corrections.equals(Correction.readAll(names, cluster))
                        && manifest.equals(Manifest.read(names, cluster))) {
                    return result;
                }
                terminal.say("The dimension was corrected or rebuilt meanwhile; starting again.");
            }
        }
    }

    private void awaitApplied(Stages stages, Duration patience) {
        if (!stages.hasStarted()) {
            throw new Failure(
                    Failure.FAILED, "nothing has been loaded; start `dimstream run`, or run `dimstream rebuild`");
        }
        Stages.Lag lag = stages.lag();
        if (stages.instances() == 0 && lag.batches() + lag.keysAwaitingRepair() + stages.unreadRetries() > 0) {
            throw new Failure(
                    Failure.FAILED,
                    "`dimstream run` is stopped with changes half applied; start it, or run `dimstream rebuild`");
        }
        Waiting waiting = new Waiting(definition, connections, terminal, patience);
        // With no sink at work, what the tables lack is the finding.
        if (!stages.cluster().members("connect-" + stages.names().connector()).isEmpty() || waiting.sinkIsRunning()) {
            stages.awaitApplied(waiting);
        }
    }

    private Result compare(
            Stages stages, Manifest manifest, Map<TopicPartition, Long> settled, List<Correction> corrections)
            throws IOException, SQLException {
        Cluster cluster = stages.cluster();
        try (Verification tables =
                        new Verification(connections.openDatabase(), definition.layout(), stages.names().stream());
                Replay replay = new Replay(
                        definition,
                        cluster,
                        Optional.ofNullable(manifest.live()),
                        (record, letter) -> {},
                        count -> terminal.progress(() -> "Read " + Terminal.count(count, "record")))) {
            Map<TopicPartition, Long> read =
                    cluster.committedOffsets(stages.names().applicationId());
            // Kafka drops the offsets of a group that has been idle for a week.
            boolean offsetsAreGone = read.isEmpty() && stages.instances() == 0;
            Map<TopicPartition, Long> ends = offsetsAreGone
                    ? cluster.offsets(cluster.partitions(definition.topics()), OffsetSpec.latest())
                    : read;
            Map<TopicPartition, Long> before = offsetsAreGone ? ends : settled;
            replay.read(ends, corrections);
            Expectation expectation = new Expectation(
                    tables,
                    change -> replay.partitionOf(change)
                            .filter(partition -> change.order().offset() >= before.getOrDefault(partition, 0L))
                            .isPresent());
            replay.run(expectation);
            terminal.progress(() -> "Comparing");
            return new Result(
                    tables.differences(),
                    expectation.versions,
                    expectation.keys,
                    expectation.unsettledKeys,
                    stages.lag().sourceRecords());
        }
    }

    private final class Expectation implements SortedPass.Listener {
        private final Verification tables;
        private final Predicate<Change> isUnsettled;
        private final Set<BusinessKey> byRows = new HashSet<>();
        private long versions;
        private long keys;
        private long unsettledKeys;

        Expectation(Verification tables, Predicate<Change> isUnsettled) {
            this.tables = tables;
            this.isUnsettled = isUnsettled;
        }

        /** A row's late change can alter what the row did to any of its keys. */
        @Override
        public void row(BusinessKey row, List<Decoded.OfRow> changes, RowTrack track) {
            if (changes.stream().map(Decoded.OfRow::change).anyMatch(isUnsettled)) {
                changes.stream()
                        .map(Decoded.OfRow::key)
                        .filter(Objects::nonNull)
                        .forEach(byRows::add);
            }
        }

        @Override
        public void key(BusinessKey key, List<Change> changes, Timeline.Folded history) {
            try {
                for (Version version : history.rows()) {
                    tables.expect(definition.layout().row(key, version));
                }
            } catch (SQLException e) {
                throw new UncheckedSqlException(e);
            }
            versions += history.rows().size();
            keys += history.rows().isEmpty() ? 0 : 1;
            OptionalLong earliest = byRows.contains(key) ? OptionalLong.of(Long.MIN_VALUE) : earliest(changes.stream());
            if (earliest.isPresent()) {
                unsettledKeys++;
                tables.leaveOut(key, settledUntil(changes, history.rows(), earliest.getAsLong()));
            }
        }

        /** The end of the rows that are the same with and without the unsettled changes, and end before the first of them. */
        private long settledUntil(List<Change> changes, List<Version> rows, long earliest) {
            Rules rules = definition.rules();
            long until = rules.options().start();
            if (!rules.sharesValues() && earliest > until) {
                List<Version> without = Timeline.fold(
                                rules,
                                changes.stream().filter(isUnsettled.negate()).toList())
                        .rows();
                for (int i = 0;
                        i < Math.min(rows.size(), without.size())
                                && rows.get(i).equals(without.get(i))
                                && rows.get(i).to() < rules.options().round(earliest);
                        i++) {
                    until = rows.get(i).to();
                }
            }
            return until;
        }

        private OptionalLong earliest(Stream<Change> changes) {
            return changes.filter(isUnsettled)
                    .mapToLong(change -> Math.min(
                            change.order().instant(),
                            change.capture() == null
                                    ? Long.MAX_VALUE
                                    : change.capture().at()))
                    .min();
        }
    }
}
