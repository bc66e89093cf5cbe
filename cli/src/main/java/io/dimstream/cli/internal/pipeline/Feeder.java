package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.input.FileInput;
import io.dimstream.cli.internal.input.SourceFile;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.topics.Cluster;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Writes files to the source topics. A key's records share a partition, and so keep their order. An unusable record is
 * sent too where it can be, to end up among the dead letters like any other.
 */
public final class Feeder implements AutoCloseable {
    private final Definition definition;
    private final Connections connections;
    private final FileInput input;
    private final Map<String, SourceDecoder> decoders = new HashMap<>();
    private final KafkaProducer<byte[], byte[]> producer;
    private final AtomicReference<Exception> failure = new AtomicReference<>();

    public Feeder(Definition definition, Connections connections, Terminal terminal) {
        this.definition = definition;
        this.connections = connections;
        this.input = new FileInput(definition, terminal, true);
        createMissingTopics(definition, connections);
        try (Cluster cluster = connections.openKafka()) {
            this.producer = cluster.producer();
        }
    }

    /** With the broker's defaults, as a producer's first record would create them. */
    public static void createMissingTopics(Definition definition, Connections connections) {
        try (Cluster cluster = connections.openKafka()) {
            definition
                    .topics()
                    .forEach(topic -> cluster.ensure(new NewTopic(topic, Optional.empty(), Optional.empty())));
        }
    }

    /** Returns once the brokers have every record. */
    public void feed(SourceFile file) {
        input.read(file, this::send);
        producer.flush();
        throwIfFailed();
    }

    public FileInput input() {
        return input;
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the result.
    private void send(FileInput.Item item) {
        throwIfFailed();
        byte[] value = item.record().topicValue();
        if (value == null) {
            return;
        }
        SourceFile file = item.file();
        long line = item.record().line();
        Long timestamp = item.timestamp() < 0 ? null : item.timestamp();
        producer.send(new ProducerRecord<>(file.source().topic(), null, timestamp, key(item), value), (sent, e) -> {
            if (e instanceof RecordTooLargeException) {
                input.reject(file, line, "the record is too large for the topic; raise its max.message.bytes");
            } else if (e != null) {
                failure.compareAndSet(null, e);
            }
        });
    }

    private byte @Nullable [] key(FileInput.Item item) {
        try {
            Source source = item.changes().isEmpty()
                    ? item.file().source()
                    : definition.sources().get(item.changes().get(0).change().source());
            SourceDecoder decoder =
                    decoders.computeIfAbsent(source.name(), name -> new SourceDecoder(definition, source));
            return decoder.keys().recordKey(decoder.unwrap(item.record().fields()));
        } catch (RejectedException e) {
            return null;
        }
    }

    private void throwIfFailed() {
        Exception e = failure.get();
        if (e != null) {
            throw e instanceof RetriableException outage ? connections.kafkaUnreachable(outage) : Failure.of(e);
        }
    }
}
