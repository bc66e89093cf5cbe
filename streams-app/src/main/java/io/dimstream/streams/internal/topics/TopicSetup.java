package io.dimstream.streams.internal.topics;

import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.registry.SchemaRegistry;
import io.dimstream.streams.internal.definition.Definition;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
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

    private TopicSetup() {}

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

    /** Returns the configuration for Kafka Streams, completed with what the topics say. */
    public static Properties prepare(Definition definition, Properties user, Cluster cluster) {
        Properties config = AppSettings.forStreams(definition, user);
        List<String> missing = missingSources(definition, cluster);
        if (!missing.isEmpty()) {
            throw new UnknownTopicOrPartitionException(
                    "no source topic " + String.join(", ", missing) + "; create it, or mend the definition");
        }
        Manifest manifest = new Manifest(definition, user, cluster);
        manifest.requireMatch();
        OptionalInt wanted = new AppSettings(config).partitions();
        int partitions = wanted.orElseGet(() -> definition.topics().stream()
                .mapToInt(topic -> cluster.partitions(topic).size())
                .max()
                .orElseThrow());
        requireCoPartitioned(definition, cluster, partitions);
        if (new AppSettings(config).usesRegistry(definition)) {
            // Wrong settings should show now, and not with the first record.
            new SchemaRegistry(config).ping();
        }
        Names names = Names.of(definition, config);
        TopicDescription versions = cluster.ensure(topic(
                names.versionTopic(),
                partitions,
                config,
                Map.of(
                        TopicConfig.CLEANUP_POLICY_CONFIG,
                        TopicConfig.CLEANUP_POLICY_COMPACT,
                        TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG,
                        Long.toString(VersionEvent.COMPACTION_LAG.toMillis()))));
        cluster.ensure(topic(names.deadLetterTopic(), 1, config, KEPT_FOR_EVER));

        int actual = versions.partitions().size();
        requireCoPartitioned(definition, cluster, actual);
        cluster.ensure(topic(names.retryTopic(), definition.coPartitioned() ? actual : 1, config, KEPT_FOR_EVER));
        if (wanted.isPresent() && actual != partitions) {
            throw new ConfigException(
                    AppSettings.PARTITIONS,
                    partitions,
                    names.versionTopic() + " has " + actual + " partitions, and the state is divided alike; set it to "
                            + actual + ", or remove it");
        }
        cluster.ensure(topic(
                names.controlTopic(),
                1,
                config,
                Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT)));
        manifest.write(generation(versions));
        config.put(AppSettings.PARTITIONS, Integer.toString(actual));
        config.put(AppSettings.GENERATION, generation(versions));
        // Local state is worth keeping only beside the topics that it was written with.
        Object stateDirectory = config.getOrDefault(
                StreamsConfig.STATE_DIR_CONFIG,
                StreamsConfig.configDef().defaultValues().get(StreamsConfig.STATE_DIR_CONFIG));
        config.put(
                StreamsConfig.STATE_DIR_CONFIG,
                Path.of(String.valueOf(stateDirectory), generation(versions)).toString());
        return config;
    }

    /** A topic that is deleted and created again has a new id. */
    public static String generation(TopicDescription versionTopic) {
        return versionTopic.topicId().toString().substring(0, GENERATION_LENGTH);
    }

    private static void requireCoPartitioned(Definition definition, Cluster cluster, int partitions) {
        Optional<String> problem =
                definition.coPartitioned() ? unequalPartitions(definition, cluster, partitions) : Optional.empty();
        if (problem.isPresent()) {
            throw new ConfigException(problem.get());
        }
    }

    private static NewTopic topic(String name, int partitions, Properties config, Map<String, String> own) {
        Map<String, String> settings = new HashMap<>(own);
        settings.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(AppSettings.MAX_MESSAGE_BYTES));
        String setting = StreamsConfig.REPLICATION_FACTOR_CONFIG;
        int replicas = (int) ConfigDef.parseType(setting, config.getOrDefault(setting, -1), ConfigDef.Type.INT);
        return new NewTopic(name, partitions, (short) replicas).configs(settings);
    }
}
