package io.dimstream.streams.internal.topics;

import io.dimstream.streams.internal.definition.Definition;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.streams.StreamsConfig;

/** The names that a dimension uses in Kafka. They all follow from the application id. */
public record Names(String applicationId) {
    // The repartitions.
    public static final String CHANGES = "changes";
    public static final String ROWS = "rows";
    public static final String ROW_CHANGES = "row-changes";

    public static final String ROW_STORE = "rows";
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

    /** Dead letters that are sent again. The source topics are the user's, and are never written for this. */
    public String retryTopic() {
        return applicationId + "-retries";
    }

    /** Also the consumer group whose offsets mark the dead letters that have been sent again. */
    public String retryGroup() {
        return deadLetterTopic();
    }

    public List<String> inputTopics(Definition definition) {
        return Stream.concat(definition.topics().stream(), Stream.of(retryTopic()))
                .toList();
    }

    /** In the order in which a change passes them. */
    public List<String> repartitionTopics(Definition definition) {
        List<String> hops = definition.tracksRows()
                ? List.of(ROWS, ROW_CHANGES, CHANGES)
                : definition.coPartitioned() ? List.of() : List.of(CHANGES);
        return hops.stream().map(this::repartitionTopic).toList();
    }

    public String controlTopic() {
        return applicationId + "-control";
    }

    /** Every topic that may hold changes or state under some definition. */
    List<String> stateTopics() {
        return Stream.concat(
                        Stream.of(CHANGES, ROWS, ROW_CHANGES).map(this::repartitionTopic), Stream.of(progressTopic()))
                .toList();
    }

    private String repartitionTopic(String hop) {
        return applicationId + "-" + hop + "-repartition";
    }

    public String progressTopic() {
        return applicationId + "-" + PROGRESS_STORE + "-changelog";
    }

    public String connector() {
        return applicationId + "-sink";
    }
}
