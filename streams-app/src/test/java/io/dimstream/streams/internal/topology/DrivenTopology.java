package io.dimstream.streams.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.event.JsonEventReader;
import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Progress;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.testing.SourceRecord;
import io.dimstream.streams.testing.Tables;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.test.TestRecord;

/** The topology under a {@link TopologyTestDriver}, and the table that its events describe. */
public final class DrivenTopology implements AutoCloseable {
    private static final Serde<byte[]> BYTES = Serdes.ByteArray();

    private final Definition definition;
    private final Names names;
    private final TopologyTestDriver driver;
    private final TreeMap<BusinessKey, TreeMap<Long, Values>> rows = new TreeMap<>();
    private final List<TestRecord<byte[], byte[]>> written = new ArrayList<>();

    /** On RocksDB, as in production. */
    public static DrivenTopology onDisk(Definition definition, Path stateDirectory) {
        Properties config = new Properties();
        config.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory.toString());
        return new DrivenTopology(definition, DimensionTopology.build(definition, config), config);
    }

    /** Much quicker, as the driver commits after every record. */
    public static DrivenTopology inMemory(Definition definition) {
        Properties config = new Properties();
        return new DrivenTopology(
                definition, DimensionTopology.build(definition, config, Stores::inMemoryKeyValueStore), config);
    }

    private DrivenTopology(Definition definition, Topology topology, Properties config) {
        this.definition = definition;
        this.names = Names.of(definition, config);
        this.driver = new TopologyTestDriver(topology, AppSettings.forStreams(definition, config));
    }

    public void send(SourceRecord record) {
        send(definition.source(record.source()).orElseThrow().topic(), null, record.json(), Instant.now());
    }

    public void send(String topic, String key, String value, Instant timestamp) {
        driver.createInputTopic(topic, new StringSerializer(), new StringSerializer())
                .pipeInput(key, value, timestamp);
    }

    void retry(DeadLetter letter, String value) {
        driver.createInputTopic(names.retryTopic(), new StringSerializer(), new StringSerializer())
                .pipeInput(new TestRecord<>(null, value, letter.addedTo(new RecordHeaders()), Instant.now()));
    }

    public void advance(Duration time) {
        driver.advanceWallClockTime(time);
    }

    /** A sweep has a time budget, so on a slow machine it takes several. */
    public void finishRepairs() {
        KeyValueStore<Bytes, byte[]> progress = driver.getKeyValueStore(Names.PROGRESS_STORE);
        byte[] stored;
        do {
            advance(Duration.ofSeconds(1));
            stored = progress.get(Bytes.wrap(new byte[] {'P'}));
        } while (stored != null && Progress.read(stored).awaitingRepair() > 0);
    }

    public List<TestRecord<byte[], byte[]>> deadLetters() {
        return read(names.deadLetterTopic());
    }

    /** The events since the last call. Each is checked against what a reader of the table is promised. */
    public List<VersionEvent> newEvents() {
        JsonEventReader reader = new JsonEventReader(definition.layout());
        List<VersionEvent> events = new ArrayList<>();
        for (TestRecord<byte[], byte[]> record : read(names.versionTopic())) {
            VersionEvent event = reader.read(record.value());
            assertThat(event.sequence()).isEqualTo(written.size());
            written.add(record);
            apply(event);
            events.add(event);
        }
        assertThat(events.isEmpty() || events.get(events.size() - 1).last()).isTrue();
        return events;
    }

    /** Everything in the version topic. */
    public List<TestRecord<byte[], byte[]>> written() {
        newEvents();
        return written;
    }

    public String table() throws IOException {
        newEvents();
        return Tables.csv(
                definition.layout(),
                rows.values().stream()
                        .flatMap(history -> history.values().stream())
                        .toList());
    }

    /** The driver commits after each record. This gives the changes so far to a new topology, several to a commit. */
    public String tableInBatches(Random random) throws IOException {
        List<byte[]> packs = Stream.of(Names.ROW_CHANGES, Names.CHANGES)
                .map(names::repartitionTopic)
                .filter(driver.producedTopicNames()::contains)
                .flatMap(topic -> read(topic).stream())
                .map(TestRecord::value)
                .toList();
        int changesPerBatch = 1 + random.nextInt(12);
        try (DrivenTopology batched = inMemory(definition)) {
            Packs joined = new Packs(
                    OptionalInt.of(1),
                    batched.driver.createInputTopic(
                            names.repartitionTopic(Names.CHANGES), BYTES.serializer(), BYTES.serializer())::pipeInput);
            for (byte[] pack : packs) {
                Packs.forEach(pack, joined::add);
                if (random.nextInt(changesPerBatch) == 0) {
                    joined.sendAll();
                    batched.advance(Duration.ofMillis(random.nextInt(600)));
                }
            }
            joined.sendAll();
            batched.finishRepairs();
            return batched.table();
        }
    }

    @Override
    public void close() {
        driver.close();
    }

    private void apply(VersionEvent event) {
        Layout layout = definition.layout();
        Values key = new Values(layout.key().size());
        IntStream.range(0, key.size()).forEach(i -> key.set(i, event.row().get(1 + i)));
        TreeMap<Long, Values> history = rows.computeIfAbsent(BusinessKey.of(layout.key(), key), k -> new TreeMap<>());
        long from = BigEndian.toLong(event.row().get(layout.fromIndex()));
        Values old = event.operation() == Operation.RETRACT ? history.remove(from) : history.put(from, event.row());
        assertThat(old == null).as("only an open is for a new version").isEqualTo(event.operation() == Operation.OPEN);
        assertThat(old).as("no event is idle").isNotEqualTo(event.row());
        if (event.operation() == Operation.CLOSE) {
            Values closed = old.copy();
            closed.set(layout.toIndex(), event.row().get(layout.toIndex()));
            closed.set(layout.isCurrentIndex(), ColumnTypes.BOOLEAN.of(false));
            assertThat(event.row()).as("a close changes only the end").isEqualTo(closed);
        }
        if (event.last()) {
            long end = Long.MIN_VALUE;
            for (Map.Entry<Long, Values> row : history.entrySet()) {
                assertThat(row.getKey()).as("no overlap after a group").isGreaterThanOrEqualTo(end);
                end = BigEndian.toLong(row.getValue().get(layout.toIndex()));
            }
        }
    }

    private List<TestRecord<byte[], byte[]>> read(String topic) {
        return driver.createOutputTopic(topic, BYTES.deserializer(), BYTES.deserializer())
                .readRecordsToList();
    }
}
