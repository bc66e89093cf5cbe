package io.dimstream.streams.internal.replay;

import static java.util.stream.Collectors.toMap;

import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.state.PackedState;
import io.dimstream.streams.internal.state.Progress;
import io.dimstream.streams.internal.state.RowHistory;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topology.EventEncoder;
import io.dimstream.streams.internal.topology.Packs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;

/** Writes a new generation's events and state, as the application would have left them. */
public final class GenerationWriter implements AutoCloseable {
    private final Definition definition;
    private final Names names;
    private final String id;
    private final Cluster cluster;
    private final String versionTopic;
    private final String historyTopic;
    private final KafkaProducer<byte[], byte[]> producer;
    private final EventEncoder encoder;
    private final PackedState state;
    private final ChangeCodec codec;
    private final long[] events;
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private final Callback keepFailure = (sent, e) -> failure.compareAndSet(null, e);
    private final long nowMillis = System.currentTimeMillis();

    public GenerationWriter(Definition definition, Names names, String id, int partitions, Cluster cluster) {
        this.definition = definition;
        this.names = names;
        this.id = id;
        this.cluster = cluster;
        this.versionTopic = names.versionTopic();
        this.historyTopic = names.changelog(Names.HISTORY_STORE);
        this.producer = cluster.producer();
        this.encoder = EventEncoder.of(definition.layout(), versionTopic, Utils.propsToMap(cluster.config()));
        this.state = new PackedState(definition);
        this.codec = new ChangeCodec(definition.rules());
        this.events = new long[partitions];
    }

    public void writeRow(BusinessKey row, List<Decoded.OfRow> changes, RowTrack track) {
        RowHistory.pack(
                codec,
                row.bytes(),
                changes,
                track,
                to(names.changelog(Names.ROW_STORE), Packs.partitionOf(row, events.length)));
    }

    /** The rows are the whole rows of the history's versions. */
    public void writeKey(BusinessKey key, List<Change> changes, Timeline timeline, List<Values> rows) {
        int partition =
                definition.coPartitioned() ? sourcePartition(key, changes) : Packs.partitionOf(key, events.length);
        state.write(key, changes, timeline, to(historyTopic, partition));
        for (int i = 0; i < rows.size(); i++) {
            Headers headers = new RecordHeaders();
            VersionEvent event =
                    new VersionEvent(Operation.OPEN, id, events[partition]++, i == rows.size() - 1, rows.get(i));
            send(new ProducerRecord<>(
                    versionTopic,
                    partition,
                    nowMillis,
                    encoder.key(event.row(), headers),
                    encoder.value(event, headers),
                    headers));
        }
    }

    /** Returns once the brokers have it all, with the number of events in each partition. */
    public long[] finish(Set<String> forgotten, Map<TopicPartition, Long> inputOffsets) {
        for (int partition = 0; partition < events.length; partition++) {
            // A digest does not say which partition its key would go to.
            for (String digest : forgotten) {
                state.writeForgotten(digest, to(historyTopic, partition));
            }
            to(names.progressTopic(), partition).accept(Progress.KEY, new Progress(events[partition], 0, 0).toBytes());
        }
        producer.flush();
        throwIfFailed();
        Cluster.get(cluster.admin()
                .alterConsumerGroupOffsets(
                        names.applicationId(),
                        inputOffsets.entrySet().stream()
                                .collect(toMap(Map.Entry::getKey, offset -> new OffsetAndMetadata(offset.getValue()))))
                .all());
        return events.clone();
    }

    @Override
    public void close() {
        try (encoder) {
            producer.close(Duration.ZERO);
        }
    }

    private int sourcePartition(BusinessKey key, List<Change> changes) {
        int[] found = changes.stream()
                .map(Change::order)
                .filter(Order::isFromATopic)
                .mapToInt(order -> order.partition() % Order.PARTITIONS_PER_TOPIC)
                .distinct()
                .toArray();
        if (found.length != 1 || found[0] >= events.length) {
            throw new StopException("co_partitioned is true, but the records of "
                    + key.describe(definition.layout().key()) + " are not all in one partition; remove co_partitioned");
        }
        return found[0];
    }

    private BiConsumer<Bytes, byte[]> to(String topic, int partition) {
        return (key, value) -> send(new ProducerRecord<>(topic, partition, nowMillis, key.get(), value));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the result.
    private void send(ProducerRecord<byte[], byte[]> record) {
        throwIfFailed();
        producer.send(record, keepFailure);
    }

    private void throwIfFailed() {
        Exception e = failure.get();
        if (e != null) {
            throw e instanceof KafkaException kafka ? kafka : new KafkaException(e);
        }
    }
}
