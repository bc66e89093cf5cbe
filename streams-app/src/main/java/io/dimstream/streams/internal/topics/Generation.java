package io.dimstream.streams.internal.topics;

import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.state.Meaning;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * One build of a dimension's state and events.
 *
 * @param id the start of its version topic's id
 * @param topicIds by source name in lower case, each topic that the source has read, oldest first
 * @param adopted whether its state holds the rows of an adopted table
 */
public record Generation(
        int number, String id, Meaning meaning, SortedMap<String, List<String>> topicIds, boolean adopted) {
    /** The topics that each source has read, with those that it reads now at the end. */
    public static SortedMap<String, List<String>> topicIds(
            Definition definition, Optional<Generation> before, Cluster cluster) {
        SortedMap<String, List<String>> all = new TreeMap<>();
        for (Source source : definition.sources()) {
            List<String> ids =
                    new ArrayList<>(before.map(generation -> generation.topicIds.getOrDefault(key(source), List.of()))
                            .orElse(List.of()));
            cluster.describe(source.topic())
                    .map(topic -> topic.topicId().toString())
                    .filter(id -> ids.isEmpty() || !ids.get(ids.size() - 1).equals(id))
                    .ifPresent(ids::add);
            all.put(key(source), ids);
        }
        return all;
    }

    /** By source, what its changes add to the number of their partition. */
    public static List<Integer> partitionBases(Definition definition, Map<String, List<String>> topicIds) {
        return definition.sources().stream()
                .map(source -> Math.max(
                                0, topicIds.getOrDefault(key(source), List.of()).size() - 1)
                        * Order.PARTITIONS_PER_TOPIC)
                .toList();
    }

    private static String key(Source source) {
        return source.name().toLowerCase(Locale.ROOT);
    }
}
