package io.dimstream.streams.internal.topics;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Reads committed records, outside any consumer group. Transaction markers and aborted records take up offsets too, so
 * a consumer that has read everything need not be at the end offset.
 */
public final class TopicReader implements AutoCloseable {
    private static final int FIRST_WINDOW = 8;

    private static final long STALL_NANOS = Duration.ofSeconds(60).toNanos();

    /** The offsets from one up to, but without, another. */
    public record Range(long from, long to) {}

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
        config.putIfAbsent(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 2000);
        config.putIfAbsent(ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1);
        this.consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        this.cluster = cluster;
    }

    /**
     * Looks at what the topics hold now; a partition with no committed record is left out.
     *
     * @param whileWaiting runs while an open transaction hides part of that
     */
    public Map<TopicPartition, ConsumerRecord<byte[], byte[]>> lastRecords(List<String> topics, Runnable whileWaiting) {
        List<TopicPartition> partitions = cluster.partitions(topics);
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

    /** What can be read of each partition without waiting. */
    public Map<TopicPartition, Range> extents(List<TopicPartition> partitions) {
        Map<TopicPartition, Long> starts = consumer.beginningOffsets(partitions);
        return consumer.endOffsets(partitions).entrySet().stream()
                .collect(toMap(
                        Map.Entry::getKey, end -> new Range(starts.getOrDefault(end.getKey(), 0L), end.getValue())));
    }

    public static Map<TopicPartition, Long> ends(Map<TopicPartition, Range> ranges) {
        return ranges.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, range -> range.getValue().to()));
    }

    /** Nothing, for a topic that does not exist. */
    public void readAll(String topic, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        read(extents(cluster.partitions(topic)), action);
    }

    public void read(Map<TopicPartition, Range> ranges, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        readBatches(ranges, () -> false, (partition, batch) -> batch.forEach(action));
    }

    /** Reads the partitions side by side. Throws {@link TimeoutException} if the brokers stop answering. */
    public void readBatches(
            Map<TopicPartition, Range> ranges,
            BooleanSupplier giveUp,
            BiConsumer<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> action) {
        Map<TopicPartition, Range> left = new HashMap<>(ranges);
        left.values().removeIf(range -> range.from() >= range.to());
        consumer.assign(left.keySet());
        consumer.resume(left.keySet());
        left.forEach((partition, range) -> consumer.seek(partition, range.from()));
        long movedNanos = System.nanoTime();
        while (!left.isEmpty() && !giveUp.getAsBoolean()) {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(50));
            for (TopicPartition partition : records.partitions()) {
                long to = requireNonNull(ranges.get(partition)).to();
                List<ConsumerRecord<byte[], byte[]>> batch = records.records(partition);
                action.accept(
                        partition,
                        batch.get(batch.size() - 1).offset() < to
                                ? batch
                                : batch.stream()
                                        .filter(record -> record.offset() < to)
                                        .toList());
            }
            List<TopicPartition> done = left.entrySet().stream()
                    .filter(range -> consumer.position(range.getKey())
                            >= range.getValue().to())
                    .map(Map.Entry::getKey)
                    .toList();
            consumer.pause(done);
            done.forEach(left::remove);
            if (!records.isEmpty() || !records.nextOffsets().isEmpty()) {
                movedNanos = System.nanoTime();
            } else if (System.nanoTime() - movedNanos > STALL_NANOS) {
                throw new TimeoutException("no records from " + left.keySet());
            }
        }
        consumer.unsubscribe();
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
