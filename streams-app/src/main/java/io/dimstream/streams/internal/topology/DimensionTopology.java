package io.dimstream.streams.internal.topology;

import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Names;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.TimestampExtractor;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.Stores;

/** Sources, decoding, a repartition by canonical key, history, and the version topic. */
public final class DimensionTopology {
    private static final Serde<byte[]> BYTES = Serdes.ByteArray();

    private DimensionTopology() {}

    public static Topology build(Definition definition, Properties config) {
        return build(definition, config, Stores.persistentKeyValueStore(Names.HISTORY_STORE));
    }

    static Topology build(Definition definition, Properties config, KeyValueBytesStoreSupplier historyStore) {
        Names names = Names.of(definition, config);
        StreamsBuilder builder = new StreamsBuilder();
        // Uncached: with many keys, the cache's tree costs more than the writes that it saves.
        builder.addStateStore(Stores.keyValueStoreBuilder(historyStore, Serdes.Bytes(), BYTES));
        builder.addStateStore(
                Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(Names.PROGRESS_STORE), Serdes.Bytes(), BYTES)
                        .withCachingEnabled());

        // Streams would drop a record whose timestamp is negative.
        TimestampExtractor timestamps = (record, partitionTime) -> Math.max(0, record.timestamp());
        KStream<byte[], Decoded> decoded = builder.stream(
                        definition.topics(),
                        Consumed.with(BYTES, BYTES)
                                .withTimestampExtractor(timestamps)
                                .withName("sources"))
                .process(() -> new DecodeProcessor(definition), Named.as("decode"));

        decoded.filter((key, value) -> value instanceof Decoded.Rejected, Named.as("rejected"))
                .mapValues(value -> ((Decoded.Rejected) value).value(), Named.as("original-bytes"))
                .to(
                        names.deadLetterTopic(),
                        Produced.with(BYTES, Serdes.Bytes()).withName("dead-letters"));

        ChangeCodec codec = new ChangeCodec(definition.rules());
        decoded.filter((key, value) -> value instanceof Decoded.Accepted, Named.as("accepted"))
                .mapValues(value -> codec.toBytes(((Decoded.Accepted) value).change()), Named.as("encode"))
                .repartition(byKey(new AppSettings(config).partitions()))
                .process(
                        () -> new HistoryProcessor(definition),
                        Named.as("versions"),
                        Names.HISTORY_STORE,
                        Names.PROGRESS_STORE)
                .to(names.versionTopic(), toOwnPartition());
        return builder.build();
    }

    private static Repartitioned<byte[], byte[]> byKey(OptionalInt partitions) {
        Repartitioned<byte[], byte[]> byKey = Repartitioned.with(BYTES, BYTES).withName(Names.REPARTITION);
        return partitions.isPresent() ? byKey.withNumberOfPartitions(partitions.getAsInt()) : byKey;
    }

    @SuppressWarnings("removal") // Kafka 4.4 deprecates the one method that a partitioner must implement.
    private static Produced<byte[], HistoryProcessor.Outgoing> toOwnPartition() {
        Serde<HistoryProcessor.Outgoing> writeOnly =
                Serdes.serdeFrom((topic, event) -> event.json().get(), (topic, json) -> {
                    throw new UnsupportedOperationException("the topology does not read its own events");
                });
        return Produced.with(BYTES, writeOnly, (topic, key, event, count) -> Optional.of(Set.of(event.partition())))
                .withName("version-events");
    }
}
