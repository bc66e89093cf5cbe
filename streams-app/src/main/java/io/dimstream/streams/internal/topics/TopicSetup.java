package io.dimstream.streams.internal.topics;

import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.streams.internal.definition.Definition;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    private TopicSetup() {}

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
        OptionalInt wanted = new AppSettings(config).partitions();
        int partitions = wanted.orElseGet(() -> definition.topics().stream()
                .mapToInt(topic -> cluster.partitions(topic).size())
                .max()
                .orElseThrow());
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
        cluster.ensure(topic(
                names.deadLetterTopic(),
                1,
                config,
                Map.of(
                        TopicConfig.CLEANUP_POLICY_CONFIG,
                        TopicConfig.CLEANUP_POLICY_DELETE,
                        TopicConfig.RETENTION_MS_CONFIG,
                        "-1")));

        int actual = versions.partitions().size();
        if (wanted.isPresent() && actual != partitions) {
            throw new ConfigException(
                    AppSettings.PARTITIONS,
                    partitions,
                    names.versionTopic() + " has " + actual + " partitions, and the state is divided alike; set it to "
                            + actual + ", or remove it");
        }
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

    private static NewTopic topic(String name, int partitions, Properties config, Map<String, String> own) {
        Map<String, String> settings = new HashMap<>(own);
        settings.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(AppSettings.MAX_MESSAGE_BYTES));
        String setting = StreamsConfig.REPLICATION_FACTOR_CONFIG;
        int replicas = (int) ConfigDef.parseType(setting, config.getOrDefault(setting, -1), ConfigDef.Type.INT);
        return new NewTopic(name, partitions, (short) replicas).configs(settings);
    }
}
