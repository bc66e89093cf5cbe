package io.dimstream.streams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Meaning;
import io.dimstream.streams.internal.state.UnusableStateException;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Which generation is live, and what it was built with. It is compared before Streams starts: later would be too late,
 * as the tasks that decode commit their work whether or not those with state can use it.
 *
 * @param live null before anything has run
 * @param next a rebuilt generation, only while the database commits to it
 */
public record Manifest(
        int format, @Nullable Generation live, @Nullable Generation next) {
    private static final int FORMAT = 1;
    private static final byte[] KEY = "manifest".getBytes(UTF_8);

    public Manifest(@Nullable Generation live, @Nullable Generation next) {
        this(FORMAT, live, next);
    }

    public static Manifest read(Names names, Cluster cluster) {
        try (TopicReader reader = cluster.reader()) {
            Optional<JsonNode> stored = reader.lastRecords(List.of(names.manifestTopic()), () -> {}).values().stream()
                    .findFirst()
                    .map(record -> Json.parse(record.value()));
            if (stored.isPresent() && stored.get().path("format").asInt() != FORMAT) {
                throw UnusableStateException.newerFormat();
            }
            return stored.map(json -> Json.bind(json, Manifest.class)).orElse(new Manifest(null, null));
        }
    }

    public void write(Names names, Cluster cluster) {
        cluster.send(new ProducerRecord<>(
                names.manifestTopic(),
                KEY,
                Json.MAPPER.valueToTree(this).toString().getBytes(UTF_8)));
    }

    public Names liveNames(Names names) {
        return names.ofGeneration(live == null ? 1 : live.number());
    }

    /** The live generation, if it holds any change. */
    public Optional<Generation> withState(Names names, Cluster cluster) {
        return Optional.ofNullable(live)
                .filter(generation -> cluster.hasRecords(liveNames(names).stateTopics()));
    }

    /** Whether the changelog lacks changes that events were written for. */
    public boolean hasLostState(Names names, Cluster cluster) {
        Names own = liveNames(names);
        return cluster.hasRecords(List.of(own.versionTopic()))
                && !cluster.hasRecords(List.of(own.changelog(Names.HISTORY_STORE)));
    }

    /** Throws {@link UnusableStateException} unless the definition, the state and the version topic belong together. */
    public void requireMatch(Definition definition, Names names, Cluster cluster) {
        Names own = liveNames(names);
        if (next != null) {
            throw UnusableStateException.halfSwitched();
        }
        if (hasLostState(names, cluster)
                || (cluster.hasRecords(List.of(own.versionTopic()))
                        && !cluster.hasRecords(List.of(own.progressTopic())))) {
            throw UnusableStateException.withoutState(own.versionTopic());
        }
        withState(names, cluster).ifPresent(generation -> {
            generation.meaning().requireContinuedBy(Meaning.of(definition));
            if (!cluster.describe(own.versionTopic())
                    .map(TopicSetup::generation)
                    .equals(Optional.of(generation.id()))) {
                throw UnusableStateException.withoutEvents(own.versionTopic());
            }
        });
    }
}
