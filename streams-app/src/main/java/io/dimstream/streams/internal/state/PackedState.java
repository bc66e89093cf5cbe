package io.dimstream.streams.internal.state;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Timeline;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.kafka.common.utils.Bytes;

/** The history store as the records of its changelog, for those who write or read it outside Kafka Streams. */
public final class PackedState {
    static final int BLOCK_BYTES = 32 * 1024;

    /** Some of a key's changes, one after another. */
    public record Part(BusinessKey key, ByteReader changes) {}

    private final ChangeCodec codec;
    private final int checksum;
    private final StateKeys keys = new StateKeys();
    private final ByteWriter out = new ByteWriter(1024);

    public PackedState(Definition definition) {
        codec = new ChangeCodec(definition.rules());
        checksum = Meaning.of(definition).checksum();
    }

    /** The values of a key whose changes have all been emitted. */
    public void write(BusinessKey key, List<Change> changes, Timeline timeline, BiConsumer<Bytes, byte[]> store) {
        Head head = new Head();
        for (int i = 0; i < changes.size(); i++) {
            codec.write(changes.get(i), head.recent);
            if (head.recent.size() > (i + 1 < changes.size() ? BLOCK_BYTES : HistoryStore.MAX_RECENT_BYTES)) {
                store.accept(keys.block(key, head.blocks++), head.recent.toByteArray());
                head.recent.clear();
            }
        }
        head.changes = changes.size();
        head.emitted = changes.size();
        head.timeline = timeline;
        out.clear();
        head.write(checksum, out);
        store.accept(keys.head(key), out.toByteArray());
    }

    public void writeForgotten(String digest, BiConsumer<Bytes, byte[]> store) {
        store.accept(keys.forgotten(digest), StateKeys.present());
    }

    /** Empty for a record that holds no changes. */
    public static Optional<Part> read(byte[] storeKey, byte[] value) {
        return switch (storeKey[0]) {
            case StateKeys.HEAD ->
                Optional.of(new Part(
                        new BusinessKey(Arrays.copyOfRange(storeKey, 1, storeKey.length)),
                        new ByteReader(
                                Head.readChanges(new ByteReader(value)).recent.toByteArray())));
            case StateKeys.BLOCK ->
                Optional.of(new Part(
                        new BusinessKey(Arrays.copyOfRange(storeKey, 1, storeKey.length - Integer.BYTES)),
                        new ByteReader(value)));
            default -> Optional.empty();
        };
    }
}
