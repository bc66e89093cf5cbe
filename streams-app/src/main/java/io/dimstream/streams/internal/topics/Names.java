package io.dimstream.streams.internal.topics;

import io.dimstream.streams.internal.definition.Definition;
import java.util.Properties;
import org.apache.kafka.streams.StreamsConfig;

/** The names that a dimension uses in Kafka. They all follow from the application id. */
public record Names(String applicationId) {
    public static final String REPARTITION = "changes";
    public static final String HISTORY_STORE = "history";
    public static final String PROGRESS_STORE = "progress";

    public static Names of(Definition definition, Properties config) {
        Object given = config.get(StreamsConfig.APPLICATION_ID_CONFIG);
        return new Names(given != null ? given.toString() : "dimstream-" + definition.name());
    }

    public String versionTopic() {
        return applicationId + "-versions";
    }

    public String deadLetterTopic() {
        return applicationId + "-dead-letters";
    }

    public String repartitionTopic() {
        return applicationId + "-" + REPARTITION + "-repartition";
    }

    public String progressTopic() {
        return applicationId + "-" + PROGRESS_STORE + "-changelog";
    }

    public String connector() {
        return applicationId + "-sink";
    }
}
