package io.dimstream.cli.internal.rebuild;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.DeadLetters;
import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.sort.Grouper;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topology.DeadLetter;
import io.dimstream.streams.internal.topology.TopicRecord;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/** The records that a rebuild rejects and that are not dead letters yet. They are kept back until it is sure to go ahead. */
final class NewDeadLetters implements BiConsumer<TopicRecord, DeadLetter>, Closeable {
    private static final long MEMORY_BUDGET = 16L << 20;

    private record Place(String source, int partition, long offset) {
        Place(DeadLetter letter) {
            this(letter.source(), letter.origin().partition(), letter.origin().offset());
        }
    }

    private final Cluster cluster;
    private final String topic;
    private final Map<TopicPartition, Long> alreadyRead;
    private final Set<Place> known = new HashSet<>();
    private final Grouper waiting = new Grouper(MEMORY_BUDGET);
    private long count;
    private long onceAccepted;
    private String example = "";

    /** The names are those of the live generation. */
    NewDeadLetters(Definition definition, Cluster cluster, Names live) {
        this.cluster = cluster;
        this.topic = live.deadLetterTopic();
        this.alreadyRead = cluster.committedOffsets(live.applicationId());
        new DeadLetters(definition, cluster).forEach(entry -> known.add(new Place(entry.letter())));
    }

    @Override
    public void accept(TopicRecord record, DeadLetter letter) {
        if (known.contains(new Place(letter))) {
            return;
        }
        Origin origin = letter.origin();
        if ((origin.partition() == Order.CORRECTED
                        || origin.offset()
                                < alreadyRead.getOrDefault(
                                        new TopicPartition(letter.topic(), origin.topicPartition()), 0L))
                && onceAccepted++ == 0) {
            example = letter.describe();
        }
        ByteWriter out = new ByteWriter(256);
        out.writeNullable(DeadLetter.fitting(record.keyBytes()));
        out.writeNullable(DeadLetter.fitting(record.valueBytes()));
        for (Header header : letter.addedTo(record.headers())) {
            out.writeSized(header.key().getBytes(UTF_8));
            out.writeNullable(header.value());
        }
        try {
            waiting.add(new BusinessKey(BigEndian.ofLong(count++)), out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    long count() {
        return count;
    }

    /** Records that were part of the history, and would not be any more. */
    Optional<String> loss() {
        return onceAccepted == 0
                ? Optional.empty()
                : Optional.of(Terminal.count(onceAccepted, "record")
                        + " that the definition rejects and an earlier one accepted, such as " + example);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the result.
    void send() throws IOException {
        if (count == 0) {
            return;
        }
        AtomicReference<Exception> failure = new AtomicReference<>();
        try (KafkaProducer<byte[], byte[]> producer = cluster.producer()) {
            waiting.forEachGroup((number, parts) -> {
                ByteReader in = parts.get(0);
                ProducerRecord<byte[], byte[]> record =
                        new ProducerRecord<>(topic, in.readNullable(), in.readNullable());
                while (in.hasMore()) {
                    record.headers().add(new String(in.readSized(), UTF_8), in.readNullable());
                }
                producer.send(record, (sent, e) -> failure.compareAndSet(null, e));
            });
        }
        Exception e = failure.get();
        if (e != null) {
            throw Failure.of(e);
        }
    }

    @Override
    public void close() throws IOException {
        waiting.close();
    }
}
