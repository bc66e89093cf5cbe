package io.dimstream.streams.internal.replay;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.state.Meaning;
import io.dimstream.streams.internal.state.PackedState;
import io.dimstream.streams.internal.state.RowHistory;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Generation;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topology.Packs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;

/** The changes that a generation holds: in its changelogs, and on their way there. */
public final class StoredChanges {
    private final Names names;
    private final Meaning meaning;
    private final ChangeCodec codec;
    private final Cluster cluster;

    public StoredChanges(Names names, Generation generation, Cluster cluster) {
        this.names = names.ofGeneration(generation.number());
        this.meaning = generation.meaning();
        this.codec = meaning.codec();
        this.cluster = cluster;
    }

    /** A key's changes in order of arrival, and the partition that has them. */
    public record OfKey(List<Change> changes, OptionalInt partition) {}

    /** Under a definition that the generation's own can go on with. */
    public OfKey of(BusinessKey key, Definition definition) {
        List<TopicPartition> all = cluster.partitions(names.changelog(Names.HISTORY_STORE));
        List<TopicPartition> partitions = all.stream()
                .filter(partition ->
                        definition.coPartitioned() || partition.partition() == Packs.partitionOf(key, all.size()))
                .toList();
        // Blocks sort by their number, and before the head.
        SortedMap<Bytes, ConsumerRecord<byte[], byte[]>> latest = new TreeMap<>();
        try (TopicReader reader = cluster.reader()) {
            reader.read(reader.extents(partitions), record -> {
                byte[] storeKey = record.key();
                int end = 1 + key.bytes().length;
                if (storeKey.length >= end && Arrays.equals(storeKey, 1, end, key.bytes(), 0, end - 1)) {
                    latest.compute(Bytes.wrap(storeKey), (same, earlier) -> record.value() == null ? null : record);
                }
            });
        }
        List<Change> changes = new ArrayList<>();
        ChangeCodec own = new ChangeCodec(definition.rules());
        latest.values()
                .forEach(record -> PackedState.read(record.key(), record.value())
                        .filter(part -> part.key().equals(key))
                        .ifPresent(part -> own.readAll(part.changes(), changes)));
        return new OfKey(
                changes,
                latest.values().stream().mapToInt(ConsumerRecord::partition).findFirst());
    }

    /** Each change at least once, with its source's place in the generation's own definition. */
    void forEach(Consumer<Decoded> action, Runnable progress) {
        try (TopicReader reader = cluster.reader()) {
            // Streams purges a repartition topic once its changes are in a changelog, so these come first.
            for (String hop : List.of(Names.ROWS, Names.ROW_CHANGES, Names.CHANGES)) {
                read(reader, names.repartitionTopic(hop), progress, (key, value) -> {
                    if (!hop.equals(Names.ROWS)) {
                        Packs.forEach(value, (own, change) -> keyed(own, new ByteReader(change), action));
                    } else if (!RowHistory.isScrubOrder(value)) {
                        ofRows(new ByteReader(value), action);
                    }
                });
            }
            read(
                    reader,
                    names.changelog(Names.ROW_STORE),
                    progress,
                    (key, value) -> ofRows(RowHistory.changesIn(key, value), action));
            read(
                    reader,
                    names.changelog(Names.HISTORY_STORE),
                    progress,
                    (key, value) ->
                            PackedState.read(key, value).ifPresent(part -> keyed(part.key(), part.changes(), action)));
        }
    }

    /** Whether the source had a row key, so that its keyed changes only follow from those of its rows. */
    boolean hadRowKey(Change change) {
        return meaning.sources().get(change.source()).hasRowKey();
    }

    ChangeCodec codec() {
        return codec;
    }

    private static void read(TopicReader reader, String topic, Runnable progress, BiConsumer<byte[], byte[]> action) {
        reader.readAll(topic, record -> {
            progress.run();
            if (record.value() != null) {
                action.accept(record.key(), record.value());
            }
        });
    }

    private void keyed(BusinessKey key, ByteReader changes, Consumer<Decoded> action) {
        while (changes.hasMore()) {
            action.accept(new Decoded.Keyed(key, codec.read(changes)));
        }
    }

    private void ofRows(ByteReader changes, Consumer<Decoded> action) {
        while (changes.hasMore()) {
            action.accept(codec.readOfRow(changes));
        }
    }
}
