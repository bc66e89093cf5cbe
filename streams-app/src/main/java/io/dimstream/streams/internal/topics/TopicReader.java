package io.dimstream.streams.internal.topics;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Reads committed records, outside any consumer group. Transaction markers and aborted records take up offsets too, so
 * a consumer that has read everything need not be at the end offset.
 */
public final class TopicReader implements AutoCloseable {
    private static final int FIRST_WINDOW = 8;

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Cluster cluster;

    public TopicReader(Properties kafka, Cluster cluster) {
        Properties config = Cluster.impatient(kafka);
        config.remove(ConsumerConfig.GROUP_ID_CONFIG);
        config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        config.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        // A fetch that waits at the end of one partition would hold up the next partition's.
        config.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10);
        this.consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        this.cluster = cluster;
    }

    /**
     * Looks at what the topics hold now; a partition with no committed record is left out.
     *
     * @param whileWaiting runs while an open transaction hides part of that
     */
    public Map<TopicPartition, ConsumerRecord<byte[], byte[]>> lastRecords(List<String> topics, Runnable whileWaiting) {
        List<TopicPartition> partitions = topics.stream()
                .flatMap(topic -> cluster.partitions(topic).stream())
                .toList();
        Map<TopicPartition, Long> ends = cluster.offsets(partitions, OffsetSpec.latest());
        Map<TopicPartition, Long> starts = cluster.offsets(partitions, OffsetSpec.earliest());
        Map<TopicPartition, ConsumerRecord<byte[], byte[]>> found = new HashMap<>();
        ends.forEach((partition, end) -> {
            long start = starts.getOrDefault(partition, 0L);
            long to = end;
            for (long window = FIRST_WINDOW; to > start && !found.containsKey(partition); window *= 8) {
                long from = Math.max(start, to - window);
                read(partition, from, to, record -> found.put(partition, record), whileWaiting);
                to = from;
            }
        });
        return found;
    }

    /** The committed records between two offsets. */
    public void read(
            TopicPartition partition,
            long from,
            long to,
            Consumer<ConsumerRecord<byte[], byte[]>> action,
            Runnable whileWaiting) {
        consumer.assign(List.of(partition));
        consumer.seek(partition, from);
        for (int polls = 1; consumer.position(partition) < to; polls++) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(50))) {
                if (record.offset() < to) {
                    action.accept(record);
                }
            }
            if (polls % 20 == 0) {
                whileWaiting.run();
            }
        }
    }

    /** Where a reader of committed records can get to without waiting. */
    public long stableEnd(TopicPartition partition) {
        return requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
    }

    public long start(TopicPartition partition) {
        return requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
    }

    @Override
    public void close() {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
}
