package io.dimstream.cli.internal.rebuild;

import static java.util.stream.Collectors.toMap;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.Handover;
import io.dimstream.connect.internal.sql.Difference;
import io.dimstream.connect.internal.sql.Position;
import io.dimstream.connect.internal.sql.Reload;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.replay.GenerationWriter;
import io.dimstream.streams.internal.replay.Replay;
import io.dimstream.streams.internal.state.Meaning;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Generation;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.io.Closeable;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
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

    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    private final Definition definition;
    private final Connections connections;
    private final Terminal terminal;
    private final Cluster cluster;
    private final Names names;
    private final TopicSetup topics;
    private final Generations generations;
    private final boolean dryRun;
    private final boolean mayDiscard;
    private Consumer<Phase> phases = phase -> {};
    private @Nullable TableAdoption adoption;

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
        this.topics = new TopicSetup(definition, cluster.config(), cluster);
        this.generations = new Generations(names, cluster);
        this.dryRun = dryRun;
        this.mayDiscard = mayDiscard;
    }

    public Rebuild adopting(TableAdoption table) {
        adoption = table;
        return this;
    }

    /** The listener hears of each phase as it begins. */
    public Rebuild watchedBy(Consumer<Phase> listener) {
        phases = listener;
        return this;
    }

    /** Returns the number of records that were rejected for the first time. */
    public long run() throws IOException, SQLException {
        try (Reload reload =
                new Reload(connections.openDatabase(), definition.layout(), names.stream(), adoption != null)) {
            lock(reload);
            Manifest manifest = Handover.settle(definition, connections, cluster);
            if (!dryRun) {
                generations.requireStopped(manifest.liveNames(names), terminal);
                topics.ensureSharedTopics(topics.wantedPartitions());
            }
            reload.requireFit();
            try (Attempt attempt = new Attempt(reload, manifest)) {
                return attempt.run();
            }
        }
    }

    private void lock(Reload reload) throws SQLException {
        // The database notices within a second that an earlier rebuild was killed.
        long deadline = System.nanoTime() + LOCK_PATIENCE.toNanos();
        while (!reload.tryLock()) {
            if (System.nanoTime() - deadline > 0) {
                throw new Failure(
                        Failure.FAILED, "another rebuild of " + definition.name() + " is running; wait for it");
            }
            Utils.sleep(100);
        }
    }

    private void begin(Phase phase, String message) {
        terminal.say(message);
        phases.accept(phase);
    }

    /** What a rebuild works with once it has the dimension to itself. */
    private final class Attempt implements Closeable {
        private final Reload reload;
        private final Manifest manifest;
        private final Names live;
        private final Optional<Generation> state;
        private final NewDeadLetters letters;
        private final Replay replay;
        private final Map<TopicPartition, TopicReader.Range> inputs;
        private final int inDatabase;
        private final boolean adopted;

        Attempt(Reload reload, Manifest manifest) throws SQLException {
            this.reload = reload;
            this.manifest = manifest;
            live = manifest.liveNames(names);
            state = manifest.withState(names, cluster);
            letters = new NewDeadLetters(definition, cluster, live);
            replay = new Replay(
                    definition,
                    cluster,
                    state,
                    letters,
                    count -> terminal.progress(() -> "Read " + Terminal.count(count, "record")));
            try (TopicReader reader = cluster.reader()) {
                inputs = reader.extents(cluster.partitions(names.inputTopics(definition)));
            }
            inDatabase = reload.generation();
            adopted = adoption != null || state.map(Generation::adopted).orElse(false);
        }

        long run() throws IOException, SQLException {
            read();
            Losses losses = foreseeLosses();
            if (dryRun) {
                load(null).report(replay, reload.compare());
                return letters.count();
            }
            SortedSet<Integer> older = generations.existing();
            Names next = names.ofGeneration(1
                    + Math.max(Math.max(inDatabase, live.versions().generation()), older.isEmpty() ? 1 : older.last()));
            int partitions = topics.wantedPartitions();
            Generation built = new Generation(
                    next.versions().generation(),
                    topics.createGeneration(next, partitions),
                    Meaning.of(definition),
                    Generation.topicIds(definition, state, cluster),
                    adopted);
            Load load;
            List<Difference> differences;
            try (GenerationWriter writer = new GenerationWriter(definition, next, built.id(), partitions, cluster)) {
                begin(
                        Phase.WRITING,
                        "Writing generation " + built.number() + " from " + Terminal.count(replay.changes(), "change")
                                + ".");
                load = load(writer);
                long[] events = writer.finish(replay.forgotten(), TopicReader.ends(inputs));
                begin(Phase.MERGING, "Bringing the tables into line.");
                differences = merge(next, built.id(), events, losses);
            } catch (IOException | SQLException | RuntimeException e) {
                abandon(next, e);
                throw e;
            }
            switchTo(built);
            tidyUp(next, older);
            load.report(replay, differences);
            return letters.count();
        }

        private void read() throws IOException, SQLException {
            begin(Phase.READING, "Reading the source topics.");
            if (adoption != null) {
                adoption.addTo(replay);
            }
            // A correction is in the control topic before it is in the retry topic, whose end is noted already.
            replay.read(TopicReader.ends(inputs), Correction.readAll(names, cluster));
            Map<TopicPartition, Long> committed = cluster.committedOffsets(live.applicationId());
            replay.readRetries(retries().entrySet().stream()
                    .collect(toMap(
                            Map.Entry::getKey,
                            input -> new TopicReader.Range(
                                    Math.max(input.getValue().from(), committed.getOrDefault(input.getKey(), 0L)),
                                    input.getValue().to()))));
        }

        private Losses foreseeLosses() throws SQLException {
            boolean stateIsLost = state.isEmpty()
                    || manifest.hasLostState(names, cluster)
                    || inDatabase > live.versions().generation();
            boolean sameTopics = manifest.live() != null
                    && Generation.topicIds(definition, Optional.of(manifest.live()), cluster).values().stream()
                            .allMatch(ids -> ids.size() == 1);
            boolean tablesKnowMore =
                    stateIsLost && adoption == null && (!replay.topicsAreWhole() || !sameTopics || reload.wasAdopted());
            List<String> lost = new ArrayList<>();
            replay.losses()
                    .forEach((reason, count) -> lost.add(Terminal.count(count, "stored change") + ", as " + reason));
            letters.loss().ifPresent(lost::add);
            if (tablesKnowMore && cluster.hasRecords(List.of(live.versionTopic())) && reload.isEmpty()) {
                lost.add("the versions in " + live.versionTopic() + ", as " + Losses.STATE_IS_LOST
                        + " (the sink can fill the table from that topic, and `dimstream adopt` would then keep them)");
            }
            Losses losses = new Losses(tablesKnowMore, mayDiscard || dryRun, terminal);
            losses.requireConsent(lost);
            return losses;
        }

        private Load load(@Nullable GenerationWriter writer) throws IOException, SQLException {
            Load load = new Load(definition.layout(), reload, writer, terminal);
            reload.begin(adopted, dryRun);
            replay.run(load);
            return load;
        }

        private List<Difference> merge(Names next, String id, long[] events, Losses losses)
                throws IOException, SQLException {
            List<Difference> differences = reload.compare();
            losses.requireConsent(
                    differences,
                    table -> reload.isOurs(table)
                            || (adoption != null
                                    && table.equals(
                                            definition.layout().firstHistory().name())));
            Map<Integer, Position> ends = new HashMap<>();
            cluster.offsets(cluster.partitions(next.versionTopic()), OffsetSpec.latest())
                    .forEach((partition, end) -> ends.put(
                            partition.partition(),
                            new Position(id, end, events[partition.partition()], System.currentTimeMillis(), 0)));
            reload.merge(next.versions(), ends);
            generations.requireStopped(live, terminal);
            letters.send();
            return differences;
        }

        private void abandon(Names next, Exception cause) {
            try {
                reload.close();
                generations.awaitSink(next);
                generations.delete(List.of(next.versions().generation()));
            } catch (SQLException | KafkaException e) {
                // The next rebuild removes them.
                cause.addSuppressed(e);
            }
        }

        private void switchTo(Generation built) throws SQLException {
            new Manifest(manifest.live(), built).write(names, cluster);
            phases.accept(Phase.COMMITTING);
            reload.commit();
            phases.accept(Phase.COMMITTED);
            Correction.revoke(replay.voidCorrections(), names, cluster);
            new Manifest(built, null).write(names, cluster);
        }

        private void tidyUp(Names next, Set<Integer> older) {
            phases.accept(Phase.CLEANING);
            if (!older.isEmpty()) {
                generations.awaitSink(next);
                generations.delete(older);
            }
            Handover.updateSink(definition, connections, terminal, Optional.of(next));
            cluster.deleteBefore(TopicReader.ends(retries()));
        }

        private Map<TopicPartition, TopicReader.Range> retries() {
            return inputs.entrySet().stream()
                    .filter(input -> input.getKey().topic().equals(names.retryTopic()))
                    .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
        }

        @Override
        public void close() throws IOException {
            try (letters) {
                replay.close();
            }
        }
    }
}
