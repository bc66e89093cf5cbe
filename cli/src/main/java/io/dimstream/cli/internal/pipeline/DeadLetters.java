package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Failure;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topology.DeadLetter;
import io.dimstream.streams.internal.topology.RecordDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/** The dead letters that have not been sent again. */
public final class DeadLetters {
    /** A dead letter, and the record that carries it. */
    public record Entry(DeadLetter letter, ConsumerRecord<byte[], byte[]> record) {}

    private final Definition definition;

    private final Cluster cluster;
    private final Names names;
    private final Map<TopicPartition, OffsetAndMetadata> readUpTo = new HashMap<>();

    public DeadLetters(Definition definition, Cluster cluster) {
        this.definition = definition;

        this.cluster = cluster;
        this.names = Names.of(definition, cluster.config());
    }

    /** Oldest first. Returns their number. */
    public long forEach(Consumer<Entry> action) {
        AtomicLong count = new AtomicLong();
        Map<TopicPartition, Long> retried = cluster.committedOffsets(names.retryGroup());
        try (TopicReader reader = cluster.reader()) {
            for (TopicPartition partition : cluster.partitions(names.deadLetterTopic())) {
                long end = reader.stableEnd(partition);
                Consumer<ConsumerRecord<byte[], byte[]>> each =
                        record -> DeadLetter.of(record.headers()).ifPresent(letter -> {
                            count.incrementAndGet();
                            action.accept(new Entry(letter, record));
                        });
                reader.read(partition, retried.getOrDefault(partition, 0L), end, each, () -> {});
                readUpTo.put(partition, new OffsetAndMetadata(end));
            }
        }
        return count.get();
    }

    /** They are marked as sent only once Kafka has them all. Sending one twice does no harm, as it keeps its place. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the result.
    public long retry() {
        AtomicReference<Exception> failure = new AtomicReference<>();
        long count;
        try (KafkaProducer<byte[], byte[]> producer = cluster.producer()) {
            count = forEach(entry -> {
                ConsumerRecord<byte[], byte[]> record = entry.record();
                int partition =
                        definition.coPartitioned() ? entry.letter().origin().topicPartition() : 0;
                producer.send(
                        new ProducerRecord<>(
                                names.retryTopic(), partition, record.key(), record.value(), record.headers()),
                        (sent, e) -> failure.compareAndSet(null, e));
            });
        }
        Exception e = failure.get();
        if (e != null) {
            throw Failure.of(e);
        }
        if (count > 0) {
            Cluster.get(cluster.admin()
                    .alterConsumerGroupOffsets(names.retryGroup(), readUpTo)
                    .all());
        }
        return count;
    }

    /** Removes a key's dead letters, old ones too. A topic can lose only its beginning, so the others are written again. Returns how many went. */
    public long erase(BusinessKey key) {
        List<ProducerRecord<byte[], byte[]>> kept = new ArrayList<>();
        AtomicLong erased = new AtomicLong();
        Map<TopicPartition, Long> retried = cluster.committedOffsets(names.retryGroup());
        try (TopicReader reader = cluster.reader();
                RecordDecoder decoder = new RecordDecoder(
                        definition, Utils.propsToMap(cluster.config()), List.of(), RecordDecoder.Outcome.IGNORED)) {
            Map<TopicPartition, TopicReader.Range> all = reader.extents(cluster.partitions(names.deadLetterTopic()));
            reader.read(all, record -> {
                if (DeadLetter.of(record.headers())
                        .filter(letter ->
                                decoder.concerns(letter, record.headers(), record.key(), record.value(), key::equals))
                        .isPresent()) {
                    erased.incrementAndGet();
                } else if (record.offset()
                        >= retried.getOrDefault(new TopicPartition(record.topic(), record.partition()), 0L)) {
                    kept.add(new ProducerRecord<>(
                            record.topic(), record.partition(), record.key(), record.value(), record.headers()));
                }
            });
            if (erased.get() > 0) {
                cluster.send(kept);
                cluster.deleteBefore(TopicReader.ends(all));
            }
        }
        return erased.get();
    }
}
