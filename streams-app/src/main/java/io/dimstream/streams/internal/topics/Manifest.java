package io.dimstream.streams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Meaning;
import io.dimstream.streams.internal.state.UnusableStateException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * What the application's state was built with, kept in the control topic. It is compared before Streams starts: later
 * would be too late, as the tasks that decode commit their work whether or not those with state can use it.
 */
public final class Manifest {
    private static final int FORMAT = 1;
    private static final byte[] KEY = "manifest".getBytes(UTF_8);

    private final Definition definition;
    private final Properties config;
    private final Cluster cluster;
    private final Names names;

    public Manifest(Definition definition, Properties config, Cluster cluster) {
        this.definition = definition;
        this.config = config;
        this.cluster = cluster;
        this.names = Names.of(definition, config);
    }

    /** Throws {@link UnusableStateException} unless the definition, the state and the version topic belong together. */
    public void requireMatch() {
        Optional<JsonNode> stored = read();
        if (stored.isEmpty()) {
            return;
        }
        if (stored.get().path("format").asInt() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        if (!hasRecords(names.stateTopics())) {
            if (hasRecords(List.of(names.versionTopic()))) {
                throw UnusableStateException.withoutState(names.versionTopic());
            }
            return;
        }
        if (stored.get().path("meaning").asLong() != Meaning.of(definition)) {
            throw UnusableStateException.otherDefinition();
        }
        if (!stored.get()
                .path("generation")
                .asText()
                .equals(cluster.describe(names.versionTopic())
                        .map(TopicSetup::generation)
                        .orElse(""))) {
            throw UnusableStateException.withoutEvents(names.versionTopic());
        }
    }

    void write(String generation) {
        ObjectNode manifest = Json.MAPPER
                .createObjectNode()
                .put("format", FORMAT)
                .put("meaning", Meaning.of(definition))
                .put("generation", generation);
        if (read().map(JsonNode::toString).equals(Optional.of(manifest.toString()))) {
            return;
        }
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
            Cluster.get(producer.send(new ProducerRecord<>(
                    names.controlTopic(), KEY, manifest.toString().getBytes(UTF_8))));
        }
    }

    private Optional<JsonNode> read() {
        try (TopicReader reader = new TopicReader(config, cluster)) {
            return reader.lastRecords(List.of(names.controlTopic()), () -> {}).values().stream()
                    .findFirst()
                    .map(record -> Json.parse(record.value()));
        }
    }

    private boolean hasRecords(List<String> topics) {
        List<TopicPartition> partitions = topics.stream()
                .flatMap(topic -> cluster.partitions(topic).stream())
                .toList();
        return cluster.offsets(partitions, OffsetSpec.latest()).values().stream()
                .anyMatch(end -> end > 0);
    }
}
