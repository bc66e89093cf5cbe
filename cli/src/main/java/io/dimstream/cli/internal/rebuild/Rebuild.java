package io.dimstream.cli.internal.rebuild;

import static java.util.stream.Collectors.toMap;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.UncheckedSqlException;
import io.dimstream.cli.internal.pipeline.Handover;
import io.dimstream.cli.internal.pipeline.TableQueries;
import io.dimstream.connect.internal.sql.Difference;
import io.dimstream.connect.internal.sql.Position;
import io.dimstream.connect.internal.sql.Reload;
import io.dimstream.connect.internal.sql.TableReader;
import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.replay.GenerationWriter;
import io.dimstream.streams.internal.replay.Replay;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.sort.SortedPass;
import io.dimstream.streams.internal.state.Meaning;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Generation;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Builds a new generation beside the live one, and switches to it. The database's commit is the one step that decides:
 * before it the old generation is whole, and after it the new one is.
 */
public final class Rebuild {
    public enum Phase {
        READING,
        WRITING,
        MERGING,
        COMMITTING,
        COMMITTED,
        CLEANING
    }

    /** The changes that stand for the rows of an adopted table. */
    public interface Adopted {
        void addTo(Replay replay) throws SQLException;
    }

    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);
    private static final int ROWS_PER_PROGRESS = 1 << 14;

    private final Definition definition;
    private final Connections connections;
    private final Terminal terminal;
    private final Cluster cluster;
    private final Names names;
    private final Generations generations;
    private final boolean dryRun;
    private final boolean mayDiscard;
    private Consumer<Phase> phases = phase -> {};
    private @Nullable Adopted adopted;
    private long keys;
    private long rows;

    public Rebuild(
            Definition definition,
            Connections connections,
            Cluster cluster,
            Terminal terminal,
            boolean dryRun,
            boolean mayDiscard) {
        this.definition = definition;
        this.connections = connections;
        this.terminal = terminal;
        this.cluster = cluster;
        this.names = Names.of(definition, cluster.config());
        this.generations = new Generations(names, cluster);
        this.dryRun = dryRun;
        this.mayDiscard = mayDiscard;
    }

    public Rebuild adopting(Adopted table) {
        adopted = table;
        return this;
    }

    /** The listener hears of each phase as it begins. */
    public Rebuild watchedBy(Consumer<Phase> listener) {
        phases = listener;
        return this;
    }

    /** Returns the number of records that were rejected for the first time. */
    public long run() throws IOException, SQLException {
        TopicSetup topics = new TopicSetup(definition, cluster.config(), cluster);
        int partitions = topics.wantedPartitions();
        try (Reload reload = new Reload(connections.openDatabase(), definition.layout(), names.stream());
                NewDeadLetters letters = new NewDeadLetters(definition, cluster, dryRun)) {
            lock(reload);
            Manifest manifest = Handover.settle(definition, connections, cluster);
            Names live = manifest.liveNames(names);
            if (!dryRun) {
                generations.requireStopped(live, terminal);
                topics.ensureSharedTopics(partitions);
            }
            if (adopted == null) {
                reload.requireFit();
            }
            try (Replay replay = new Replay(
                    definition,
                    cluster,
                    manifest.withState(names, cluster),
                    letters,
                    count -> terminal.progress(() -> "Read " + Terminal.count(count, "record")))) {
                Map<TopicPartition, Long> offsets = read(replay, live);
                int inDatabase = new TableQueries(definition, connections)
                        .read(TableReader::topic)
                        .map(VersionTopic::generation)
                        .orElse(1);
                boolean stateIsLost = manifest.withState(names, cluster).isEmpty()
                        || manifest.hasLostState(names, cluster)
                        || inDatabase > live.versions().generation();
                Losses losses = new Losses(
                        replay.losses(),
                        stateIsLost && adopted == null && (replay.topicsHaveExpired() || reload.wasAdopted()),
                        mayDiscard || dryRun,
                        terminal);
                losses.requireConsent();
                if (dryRun) {
                    load(replay, reload, null);
                    report(replay, reload.compare());
                } else {
                    SortedSet<Integer> numbers = generations.existing();
                    Names next = names.ofGeneration(1
                            + Math.max(
                                    Math.max(inDatabase, live.versions().generation()),
                                    numbers.isEmpty() ? 1 : numbers.last()));
                    Generation built = new Generation(
                            next.versions().generation(),
                            topics.createGeneration(next, partitions),
                            Meaning.of(definition),
                            Generation.topicIds(definition, manifest.withState(names, cluster), cluster),
                            adopted != null
                                    || manifest.withState(names, cluster)
                                            .map(Generation::adopted)
                                            .orElse(false));
                    letters.finish();
                    List<Difference> differences = build(built, partitions, replay, reload, offsets, losses, live);
                    switchOver(manifest, built, reload, numbers, offsets);
                    report(replay, differences);
                }
            }
            return letters.finish();
        }
    }

    private void lock(Reload reload) {
        // The database notices within a second that an earlier rebuild was killed.
        if (!Generations.within(LOCK_PATIENCE, () -> {
            try {
                return reload.tryLock();
            } catch (SQLException e) {
                throw new UncheckedSqlException(e);
            }
        })) {
            throw new Failure(Failure.FAILED, "another rebuild of " + definition.name() + " is running; wait for it");
        }
    }

    /** Returns the offsets from which the application is to go on. */
    private Map<TopicPartition, Long> read(Replay replay, Names live) throws IOException, SQLException {
        begin(Phase.READING, "Reading the source topics.");
        Map<TopicPartition, TopicReader.Range> inputs;
        try (TopicReader reader = cluster.reader()) {
            inputs = reader.extents(cluster.partitions(names.inputTopics(definition)));
        }
        if (adopted != null) {
            adopted.addTo(replay);
        }
        // A correction is in the control topic before it is in the retry topic.
        replay.read(TopicReader.ends(inputs), Correction.readAll(names, cluster));
        Map<TopicPartition, Long> committed = cluster.committedOffsets(live.applicationId());
        replay.readRetries(inputs.entrySet().stream()
                .filter(input -> input.getKey().topic().equals(names.retryTopic()))
                .collect(toMap(
                        Map.Entry::getKey,
                        input -> new TopicReader.Range(
                                Math.max(input.getValue().from(), committed.getOrDefault(input.getKey(), 0L)),
                                input.getValue().to()))));
        return TopicReader.ends(inputs);
    }

    /** Everything but the commit. After a failure, the new generation's topics are removed. */
    private List<Difference> build(
            Generation built,
            int partitions,
            Replay replay,
            Reload reload,
            Map<TopicPartition, Long> offsets,
            Losses losses,
            Names live)
            throws IOException, SQLException {
        Names next = names.ofGeneration(built.number());
        try (GenerationWriter writer = new GenerationWriter(definition, next, built.id(), partitions, cluster)) {
            begin(
                    Phase.WRITING,
                    "Writing generation " + built.number() + " from " + Terminal.count(replay.changes(), "change")
                            + ".");
            load(replay, reload, writer);
            long[] events = writer.finish(replay.forgotten());
            Cluster.get(cluster.admin()
                    .alterConsumerGroupOffsets(
                            next.applicationId(),
                            offsets.entrySet().stream()
                                    .collect(toMap(
                                            Map.Entry::getKey, offset -> new OffsetAndMetadata(offset.getValue()))))
                    .all());
            begin(Phase.MERGING, "Bringing the tables into line.");
            List<Difference> differences = reload.compare();
            losses.requireConsent(
                    differences,
                    table -> reload.isOurs(table)
                            || (adopted != null
                                    && table.equals(
                                            definition.layout().firstHistory().name())));
            Map<Integer, Position> ends = new HashMap<>();
            cluster.offsets(cluster.partitions(next.versionTopic()), OffsetSpec.latest())
                    .forEach((partition, end) -> ends.put(
                            partition.partition(),
                            new Position(
                                    built.id(), end, events[partition.partition()], System.currentTimeMillis(), 0)));
            reload.merge(next.versions(), ends);
            generations.requireStopped(live, terminal);
            return differences;
        } catch (IOException | SQLException | RuntimeException e) {
            abandon(next, reload, e);
            throw e;
        }
    }

    private void abandon(Names next, Reload reload, Exception cause) {
        try {
            reload.close();
            generations.awaitSink(next);
            generations.delete(List.of(next.versions().generation()));
        } catch (SQLException | KafkaException e) {
            // The next rebuild removes them.
            cause.addSuppressed(e);
        }
    }

    private void load(Replay replay, Reload reload, @Nullable GenerationWriter writer)
            throws IOException, SQLException {
        reload.begin(adopted != null, dryRun);
        replay.run(new SortedPass.Listener() {
            @Override
            public void row(BusinessKey row, List<Decoded.OfRow> changes, RowTrack track) {
                if (writer != null) {
                    writer.writeRow(row, changes, track);
                }
            }

            @Override
            public void key(BusinessKey key, List<Change> changes, Timeline.Folded history) {
                List<Values> wholeRows = new ArrayList<>(history.rows().size());
                try {
                    for (Version version : history.rows()) {
                        Values row = definition.layout().row(key, version);
                        wholeRows.add(row);
                        reload.add(row);
                        if (++rows % ROWS_PER_PROGRESS == 0) {
                            terminal.progress(() -> "Wrote " + Terminal.count(rows, "row"));
                        }
                    }
                } catch (SQLException e) {
                    throw new UncheckedSqlException(e);
                }
                keys += wholeRows.isEmpty() ? 0 : 1;
                if (writer != null) {
                    writer.writeKey(key, changes, history.timeline(), wholeRows);
                }
            }
        });
    }

    private void switchOver(
            Manifest before, Generation built, Reload reload, Set<Integer> older, Map<TopicPartition, Long> offsets)
            throws SQLException {
        Names next = names.ofGeneration(built.number());
        new Manifest(before.live(), built).write(names, cluster);
        phases.accept(Phase.COMMITTING);
        reload.commit();
        phases.accept(Phase.COMMITTED);
        new Manifest(built, null).write(names, cluster);
        phases.accept(Phase.CLEANING);
        if (!older.isEmpty()) {
            generations.awaitSink(next);
            generations.delete(older);
        }
        Handover.updateSink(definition, connections, terminal, Optional.of(next));
        cluster.deleteBefore(offsets.entrySet().stream()
                .filter(offset -> offset.getKey().topic().equals(names.retryTopic()))
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    private void begin(Phase phase, String message) {
        terminal.say(message);
        phases.accept(phase);
    }

    private void report(Replay replay, List<Difference> differences) {
        terminal.print((dryRun ? "A rebuild would give " : "Rebuilt ") + Terminal.count(rows, "version") + " of "
                + Terminal.count(keys, "key") + " from " + Terminal.count(replay.changes(), "change")
                + (replay.expired() == 0
                        ? "."
                        : ", " + String.format(Locale.ROOT, "%,d", replay.expired())
                                + " of them known only to the state."));
        for (Table table :
                dryRun || !differences.isEmpty() ? definition.layout().tables() : List.<Table>of()) {
            ToLongFunction<Difference.Kind> count = kind -> differences.stream()
                    .filter(found -> found.table().equals(table.name()) && found.kind() == kind)
                    .mapToLong(Difference::rows)
                    .sum();
            terminal.print(String.format(
                    Locale.ROOT,
                    dryRun
                            ? "%s: %,d to add, %,d to change, %,d to remove."
                            : "%s: %,d added, %,d changed, %,d removed.",
                    table.name(),
                    count.applyAsLong(Difference.Kind.MISSING),
                    count.applyAsLong(Difference.Kind.DIFFERING),
                    count.applyAsLong(Difference.Kind.EXTRA)));
        }
    }
}
