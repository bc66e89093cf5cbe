package io.dimstream.cli.internal.rebuild;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.pipeline.DeadLetters;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topology.DeadLetter;
import io.dimstream.streams.internal.topology.TopicRecord;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Sends the records that a rebuild rejects to the dead-letter topic, unless they are waiting there already. */
final class NewDeadLetters implements BiConsumer<TopicRecord, DeadLetter>, AutoCloseable {
    private record Place(String source, int partition, long offset) {
        Place(DeadLetter letter) {
            this(letter.source(), letter.origin().partition(), letter.origin().offset());
        }
    }

    private final Set<Place> known = new HashSet<>();
    private final String topic;
    private final @Nullable KafkaProducer<byte[], byte[]> producer;
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private long fresh;

    NewDeadLetters(Definition definition, Cluster cluster, boolean dryRun) {
        new DeadLetters(definition, cluster).forEach(entry -> known.add(new Place(entry.letter())));
        topic = Names.of(definition, cluster.config()).deadLetterTopic();
        producer = dryRun ? null : cluster.producer();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the result.
    public void accept(TopicRecord record, DeadLetter letter) {
        if (!known.contains(new Place(letter))) {
            fresh++;
            if (producer != null) {
                producer.send(
                        new ProducerRecord<>(
                                topic,
                                null,
                                DeadLetter.fitting(record.keyBytes()),
                                DeadLetter.fitting(record.valueBytes()),
                                letter.addedTo(record.headers())),
                        (sent, e) -> failure.compareAndSet(null, e));
            }
        }
    }

    /** Returns how many were new. */
    long finish() {
        if (producer != null) {
            producer.flush();
        }
        Exception e = failure.get();
        if (e != null) {
            throw Failure.of(e);
        }
        return fresh;
    }

    @Override
    public void close() {
        if (producer != null) {
            producer.close(Duration.ZERO);
        }
    }
}
