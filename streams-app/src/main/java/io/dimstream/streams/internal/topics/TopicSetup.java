package io.dimstream.streams.internal.topics;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.registry.SchemaRegistry;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Meaning;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.streams.StreamsConfig;

/** Creates the topics that the application writes. Kafka Streams makes its internal ones itself. */
public final class TopicSetup {
    private static final int GENERATION_LENGTH = 8;
    private static final Map<String, String> KEPT_FOR_EVER = Map.of(
            TopicConfig.CLEANUP_POLICY_CONFIG,
            TopicConfig.CLEANUP_POLICY_DELETE,
            TopicConfig.RETENTION_MS_CONFIG,
            "-1");

    private final Definition definition;
    private final Properties config;
    private final Cluster cluster;
    private final Names names;

    /** The source topics must exist. */
    public TopicSetup(Definition definition, Properties user, Cluster cluster) {
        this.definition = definition;
        this.config = AppSettings.forStreams(definition, user);
        this.cluster = cluster;
        this.names = Names.of(definition, user);
        requireSources(definition, cluster);
    }

    public static void requireSources(Definition definition, Cluster cluster) {
        List<String> missing = missingSources(definition, cluster);
        if (!missing.isEmpty()) {
            throw new UnknownTopicOrPartitionException(
                    "no source topic " + String.join(", ", missing) + "; create it, or mend the definition");
        }
    }

    /** What is wrong with {@code co_partitioned: true}, if a source topic has another number of partitions. */
    public static Optional<String> unequalPartitions(Definition definition, Cluster cluster, int expected) {
        return definition.topics().stream()
                .filter(topic -> cluster.partitions(topic).size() != expected)
                .findFirst()
                .map(topic -> "co_partitioned is true, but " + topic + " has "
                        + cluster.partitions(topic).size() + " partitions and not " + expected
                        + "; remove co_partitioned");
    }

    public static List<String> missingSources(Definition definition, Cluster cluster) {
        return definition.topics().stream()
                .filter(topic -> cluster.describe(topic).isEmpty())
                .toList();
    }

    /** A topic that is deleted and created again has a new id. */
    public static String generation(TopicDescription versionTopic) {
        return versionTopic.topicId().toString().substring(0, GENERATION_LENGTH);
    }

    /** Returns the configuration for Kafka Streams, completed with what the topics say. */
    public static Properties prepare(Definition definition, Properties user, Cluster cluster) {
        return new TopicSetup(definition, user, cluster).forLiveGeneration();
    }

    /** For a new generation. */
    public int wantedPartitions() {
        int partitions = new AppSettings(config)
                .partitions()
                .orElseGet(() -> definition.topics().stream()
                        .mapToInt(topic -> cluster.partitions(topic).size())
                        .max()
                        .orElseThrow());
        requireCoPartitioned(partitions);
        return partitions;
    }

    /** Those that all generations share. */
    public void ensureSharedTopics(int partitions) {
        if (new AppSettings(config).usesRegistry(definition)) {
            // Wrong settings should show now, and not with the first record.
            new SchemaRegistry(config).ping();
        }
        int retryPartitions = definition.coPartitioned() ? partitions : 1;
        List<TopicDescription> topics = cluster.ensure(List.of(
                topic(names.retryTopic(), retryPartitions, KEPT_FOR_EVER),
                        topic(names.deadLetterTopic(), 1, KEPT_FOR_EVER),
                topic(names.controlTopic(), 1, compacted(Duration.ZERO)),
                        topic(names.manifestTopic(), 1, compacted(Duration.ZERO))));
        if (topics.get(0).partitions().size() < retryPartitions) {
            Cluster.get(cluster.admin()
                    .createPartitions(Map.of(names.retryTopic(), NewPartitions.increaseTo(retryPartitions)))
                    .all());
        }
    }

    /** The version topic and the changelogs, for a rebuild to fill. Returns the generation's id. */
    public String createGeneration(Names generation, int partitions) {
        List<NewTopic> topics = new ArrayList<>(List.of(versionTopic(generation, partitions)));
        Stream.of(Names.HISTORY_STORE, Names.PROGRESS_STORE, Names.ROW_STORE)
                .filter(store -> definition.tracksRows() || !store.equals(Names.ROW_STORE))
                .forEach(store -> topics.add(topic(generation.changelog(store), partitions, compacted(Duration.ZERO))));
        return generation(cluster.ensure(topics).get(0));
    }

    private Properties forLiveGeneration() {
        Manifest manifest = Manifest.read(names, cluster);
        manifest.requireMatch(definition, names, cluster);
        Names live = manifest.liveNames(names);
        int wanted = wantedPartitions();
        TopicDescription versions = cluster.ensure(versionTopic(live, wanted));
        int actual = versions.partitions().size();
        requireCoPartitioned(actual);
        if (new AppSettings(config).partitions().isPresent() && actual != wanted) {
            throw new ConfigException(
                    AppSettings.PARTITIONS,
                    wanted,
                    live.versionTopic() + " has " + actual
                            + " partitions, and the state is divided alike; `dimstream rebuild` changes that");
        }
        ensureSharedTopics(actual);
        Generation generation = new Generation(
                live.versions().generation(),
                generation(versions),
                Meaning.of(definition),
                Generation.topicIds(definition, Optional.ofNullable(manifest.live()), cluster),
                manifest.live() != null && manifest.live().adopted());
        if (!generation.equals(manifest.live())) {
            new Manifest(generation, null).write(names, cluster);
        }
        config.put(StreamsConfig.APPLICATION_ID_CONFIG, live.applicationId());
        config.put(AppSettings.PARTITIONS, Integer.toString(actual));
        config.put(AppSettings.GENERATION, generation.id());
        config.put(
                AppSettings.PARTITION_BASES,
                Generation.partitionBases(definition, generation.topicIds()).stream()
                        .map(String::valueOf)
                        .collect(joining(",")));
        config.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory(generation).toString());
        return config;
    }

    /** Local state is worth keeping only beside the topics that it was written with. */
    private Path stateDirectory(Generation generation) {
        Object given = config.getOrDefault(
                StreamsConfig.STATE_DIR_CONFIG,
                StreamsConfig.configDef().defaultValues().get(StreamsConfig.STATE_DIR_CONFIG));
        Path own = Path.of(
                String.valueOf(given),
                names.stream() + "@"
                        + Cluster.get(cluster.admin().describeCluster().clusterId()));
        for (File other : requireNonNullElse(
                own.toFile().listFiles(file -> !file.getName().equals(generation.id())), new File[0])) {
            FileUtils.deleteQuietly(other);
        }
        return own.resolve(generation.id());
    }

    private void requireCoPartitioned(int partitions) {
        Optional<String> problem =
                definition.coPartitioned() ? unequalPartitions(definition, cluster, partitions) : Optional.empty();
        if (problem.isPresent()) {
            throw new ConfigException(problem.get());
        }
    }

    private NewTopic versionTopic(Names generation, int partitions) {
        return topic(generation.versionTopic(), partitions, compacted(VersionEvent.COMPACTION_LAG));
    }

    private static Map<String, String> compacted(Duration lag) {
        return Map.of(
                TopicConfig.CLEANUP_POLICY_CONFIG,
                TopicConfig.CLEANUP_POLICY_COMPACT,
                TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG,
                Long.toString(lag.toMillis()),
                TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG,
                Long.toString(AppSettings.ERASURE_LAG.toMillis()));
    }

    private NewTopic topic(String name, int partitions, Map<String, String> own) {
        Map<String, String> settings = new HashMap<>(own);
        settings.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(AppSettings.MAX_MESSAGE_BYTES));
        String setting = StreamsConfig.REPLICATION_FACTOR_CONFIG;
        int replicas = (int) ConfigDef.parseType(setting, config.getOrDefault(setting, -1), ConfigDef.Type.INT);
        return new NewTopic(name, partitions, (short) replicas).configs(settings);
    }
}
