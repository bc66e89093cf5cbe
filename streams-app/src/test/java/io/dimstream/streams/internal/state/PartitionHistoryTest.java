package io.dimstream.streams.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.streams.internal.decode.JsonFields;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import io.dimstream.streams.internal.rules.Decoded;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.MockProcessorContext;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Test;

class PartitionHistoryTest {
    private static final String YAML = """
            dimension: colours
            key: {id: int}
            sources:
              core: {topic: core, time: at, time_format: epoch_s, attributes: {colour: text}}
            """;

    private final Definition definition = DefinitionReader.parse("colours.yaml", YAML);
    private final KeyValueStore<Bytes, byte[]> store = openStore();
    private final KeyValueStore<Bytes, byte[]> progress = openStore();
    private final List<VersionEvent> events = new ArrayList<>();

    private static KeyValueStore<Bytes, byte[]> openStore() {
        KeyValueStore<Bytes, byte[]> opened =
                Stores.inMemoryKeyValueStore("store").get();
        opened.init(new MockProcessorContext<>().getStateStoreContext(), null);
        return opened;
    }

    private PartitionHistory start(Definition with) {
        return new PartitionHistory(with, store, progress, "g", new Counters(with), events::add);
    }

    private void add(PartitionHistory history, int second) {
        String json = "{\"id\": 1, \"at\": " + second + ", \"colour\": \"c" + second + "\"}";
        Decoded.Keyed keyed = (Decoded.Keyed) new SourceDecoder(
                        definition, definition.sources().get(0))
                .decode(JsonFields.parse(json.getBytes(UTF_8)), SourceDecoder.NO_KEY, new Origin(0, second, -1));
        history.add(keyed.key(), List.of(new ChangeCodec(definition.rules()).toBytes(keyed)), 0);
        history.saveProgress();
    }

    @Test
    void noStoredValueGrowsWithTheLengthOfAHistory() {
        PartitionHistory history = start(definition);
        IntStream.range(0, 10_000).forEach(second -> add(history, second));
        try (KeyValueIterator<Bytes, byte[]> all = store.all()) {
            assertThat(all).toIterable().isNotEmpty().allMatch(entry -> entry.value.length < 600);
        }
        assertThat(events).hasSize(19_999);
    }

    @Test
    void aRestartKeepsTheRepairQueueAndTheSequence() {
        PartitionHistory first = start(definition);
        add(first, 20);
        add(first, 10);
        PartitionHistory second = start(definition);
        assertThat(second.repairNext(since -> true)).isTrue();
        second.saveProgress();
        assertThat(events).extracting(VersionEvent::sequence).containsExactly(0L, 1L);
        assertThat(start(definition).repairNext(since -> true)).isFalse();
    }

    @Test
    void stateIsRefusedUnderADefinitionThatMeansSomethingElse() {
        add(start(definition), 1);
        start(DefinitionReader.parse("moved.yaml", YAML.replace("topic: core", "topic: moved")));
        assertThatThrownBy(() -> start(DefinitionReader.parse("retyped.yaml", YAML.replace("text", "int"))))
                .isInstanceOf(UnusableStateException.class);
    }
}
