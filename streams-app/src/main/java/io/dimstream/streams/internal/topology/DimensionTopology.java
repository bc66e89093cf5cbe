package io.dimstream.streams.internal.topology;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Counters;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Names;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.TimestampExtractor;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.Stores;

/** Sources, decoding, a repartition by canonical key, history, and the version topic. */
public final class DimensionTopology {
    private static final Serde<byte[]> BYTES = Serdes.ByteArray();

    private final Definition definition;
    private final Names names;
    private final OptionalInt partitions;
    private final Counters counters;
    private final BooleanSupplier isPrompt;
    private final StreamsBuilder builder = new StreamsBuilder();

    private DimensionTopology(Definition definition, Properties config, Counters counters, BooleanSupplier isPrompt) {
        this.counters = counters;
        this.isPrompt = isPrompt;
        this.definition = definition;
        this.names = Names.of(definition, config);
        this.partitions = new AppSettings(config).partitions();
    }

    public static Topology build(Definition definition, Properties config) {
        return build(definition, config, new Counters(definition), () -> false);
    }

    /** While {@code isPrompt} is true, the topology asks for commits without waiting for the commit interval. */
    public static Topology build(
            Definition definition, Properties config, Counters counters, BooleanSupplier isPrompt) {
        return new DimensionTopology(definition, config, counters, isPrompt).assemble(Stores::persistentKeyValueStore);
    }

    public static boolean canPaceCommits() {
        return BeforeCommit.IS_SUPPORTED;
    }

    static Topology build(
            Definition definition, Properties config, Function<String, KeyValueBytesStoreSupplier> stores) {
        return new DimensionTopology(definition, config, new Counters(definition), () -> false).assemble(stores);
    }

    private Topology assemble(Function<String, KeyValueBytesStoreSupplier> stores) {
        // Uncached: with many keys, the cache's tree costs more than the writes that it saves.
        builder.addStateStore(Stores.keyValueStoreBuilder(stores.apply(Names.HISTORY_STORE), Serdes.Bytes(), BYTES));
        builder.addStateStore(
                Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(Names.PROGRESS_STORE), Serdes.Bytes(), BYTES));

        KStream<byte[], Routed> routed = decode();
        going(Routed.Way.TO_DEAD_LETTERS, routed)
                .to(names.deadLetterTopic(), Produced.with(BYTES, BYTES).withName("dead-letters"));
        KStream<byte[], byte[]> changes = going(Routed.Way.TO_KEY, routed);
        if (!definition.coPartitioned()) {
            changes = repartition(changes, Names.CHANGES);
        }
        if (definition.tracksRows()) {
            builder.addStateStore(Stores.keyValueStoreBuilder(stores.apply(Names.ROW_STORE), Serdes.Bytes(), BYTES));
            KStream<byte[], byte[]> ofRows = repartition(going(Routed.Way.TO_ROW, routed), Names.ROWS)
                    .process(
                            () -> new RowProcessor(definition.rules()),
                            Named.as(RowProcessor.NAME),
                            Names.ROW_STORE,
                            beforeCommit(RowProcessor.NAME));
            changes = changes.merge(repartition(ofRows, Names.ROW_CHANGES), Named.as("all-changes"));
        }
        changes.process(
                        () -> new HistoryProcessor(definition, names, counters),
                        Named.as(HistoryProcessor.NAME),
                        Names.HISTORY_STORE,
                        Names.PROGRESS_STORE,
                        beforeCommit(HistoryProcessor.NAME))
                .to((key, outgoing, context) -> outgoing.topic(), toOwnPartition());
        return builder.build();
    }

    private KStream<byte[], Routed> decode() {
        // Streams would drop a record whose timestamp is negative.
        TimestampExtractor timestamps = (record, partitionTime) -> Math.max(0, record.timestamp());
        AtomicReference<String> keySpelling = new AtomicReference<>();
        String hook = beforeCommit(DecodeProcessor.NAME);
        String[] stores = definition.coPartitioned() ? new String[] {hook, Names.HISTORY_STORE} : new String[] {hook};
        return builder.stream(
                        names.inputTopics(definition),
                        Consumed.with(BYTES, BYTES)
                                .withTimestampExtractor(timestamps)
                                .withName("sources"))
                .process(
                        () -> new DecodeProcessor(definition, names.retryTopic(), keySpelling, counters),
                        Named.as(DecodeProcessor.NAME),
                        stores);
    }

    private String beforeCommit(String processor) {
        builder.addStateStore(BeforeCommit.builder(processor, isPrompt));
        return BeforeCommit.nameFor(processor);
    }

    private static KStream<byte[], byte[]> going(Routed.Way way, KStream<byte[], Routed> routed) {
        return routed.processValues(
                () -> new ContextualFixedKeyProcessor<byte[], Routed, byte[]>() {
                    @Override
                    public void process(FixedKeyRecord<byte[], Routed> record) {
                        Bytes value = record.value().value();
                        if (record.value().way() == way) {
                            context().forward(record.withValue(value == null ? null : value.get()));
                        }
                    }
                },
                Named.as(way.name().toLowerCase(Locale.ROOT)));
    }

    /** With a partitioner of its own, as packs and rebuilds count on it whatever the producer's settings. */
    @SuppressWarnings("removal")
    private KStream<byte[], byte[]> repartition(KStream<byte[], byte[]> stream, String name) {
        Repartitioned<byte[], byte[]> byKey = Repartitioned.with(BYTES, BYTES)
                .withName(name)
                .withStreamPartitioner((topic, key, value, count) ->
                        Optional.of(Set.of(Packs.partitionOf(new BusinessKey(key), count))));
        return stream.repartition(partitions.isPresent() ? byKey.withNumberOfPartitions(partitions.getAsInt()) : byKey);
    }

    @SuppressWarnings("removal") // Kafka 4.4 deprecates the one method that a partitioner must implement.
    private static Produced<byte[], HistoryProcessor.Outgoing> toOwnPartition() {
        Serde<HistoryProcessor.Outgoing> writeOnly = Serdes.serdeFrom(
                (topic, event) -> event.value() == null ? null : event.value().get(), (topic, bytes) -> {
                    throw new UnsupportedOperationException("the topology does not read its own events");
                });
        return Produced.with(BYTES, writeOnly, (topic, key, event, count) -> Optional.of(Set.of(event.partition())))
                .withName("version-events");
    }
}
