package io.dimstream.streams.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.SourceRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * The rows of one partition, for sources with a {@code row_key}. A change in order costs one get and one put. Each
 * row's changes are kept, so that one that is repeated or late can be put in its place.
 */
public final class RowHistory {
    private static final int FORMAT = 1;
    private static final int MAX_RECENT_BYTES = 256;
    private static final int HEAD = -1;

    /** No change begins so. */
    private static final byte[] SCRUB = {0, 0};

    private final Rules rules;
    private final ChangeCodec codec;
    private final KeyValueStore<Bytes, byte[]> store;

    public RowHistory(Rules rules, KeyValueStore<Bytes, byte[]> store) {
        this.rules = rules;
        this.codec = new ChangeCodec(rules);
        this.store = store;
    }

    /** Takes one change as {@link ChangeCodec} writes it, and gives what it adds to or corrects in the keys' changes. */
    public List<Decoded.Keyed> add(byte[] rowKey, byte[] encoded) {
        if (isScrubOrder(encoded)) {
            scrub(rowKey, new String(encoded, SCRUB.length, encoded.length - SCRUB.length, UTF_8));
            return List.of();
        }
        Decoded.OfRow next = codec.readOfRow(new ByteReader(encoded));
        SourceRules source = rules.sources().get(next.change().source());
        RowTrack track = new RowTrack(source);
        ByteWriter recent = new ByteWriter(512);
        int blocks = 0;
        byte[] stored = store.get(key(rowKey, HEAD));
        if (stored != null) {
            ByteReader in = new ByteReader(stored);
            blocks = readHead(in, recent);
            track = RowTrack.read(source, in, codec::read);
        }
        List<Decoded.Keyed> effects;
        if (track.isInOrder(next.change())) {
            effects = track.append(next);
        } else {
            List<Decoded.OfRow> changes = changes(rowKey, blocks, recent);
            Set<Bytes> sent = new RowTrack(source)
                    .fold(changes).stream().map(this::identify).collect(toSet());
            changes.add(next);
            track = new RowTrack(source);
            effects = track.fold(changes).stream()
                    .filter(effect -> !sent.contains(identify(effect)))
                    .toList();
        }
        recent.write(encoded);
        save(codec, rowKey, blocks, track, recent, store::put);
        return effects;
    }

    private List<Decoded.OfRow> changes(byte[] rowKey, int blocks, ByteWriter recent) {
        List<Decoded.OfRow> changes = new ArrayList<>();
        for (int block = 0; block <= blocks; block++) {
            ByteReader in = new ByteReader(block < blocks ? store.get(key(rowKey, block)) : recent.toByteArray());
            while (in.hasMore()) {
                changes.add(codec.readOfRow(in));
            }
        }
        return changes;
    }

    /** What {@link #add} takes as the order to drop what the row said of a forgotten key. */
    public static byte[] scrubOrder(String digest) {
        return (new String(SCRUB, UTF_8) + digest).getBytes(UTF_8);
    }

    public static boolean isScrubOrder(byte[] encoded) {
        return Arrays.equals(encoded, 0, SCRUB.length, SCRUB, 0, SCRUB.length);
    }

    /** The changes in one record of the store's changelog. */
    public static ByteReader changesIn(byte[] storeKey, byte[] value) {
        if (BigEndian.toLong(Arrays.copyOfRange(storeKey, storeKey.length - Integer.BYTES, storeKey.length)) != HEAD) {
            return new ByteReader(value);
        }
        ByteWriter recent = new ByteWriter(value.length);
        readHead(new ByteReader(value), recent);
        return new ByteReader(recent.toByteArray());
    }

    /** Writes the stored values of a row with these changes. */
    public static void pack(
            ChangeCodec codec,
            byte[] rowKey,
            List<Decoded.OfRow> changes,
            RowTrack track,
            BiConsumer<Bytes, byte[]> store) {
        ByteWriter recent = new ByteWriter(512);
        int blocks = 0;
        for (Decoded.OfRow change : changes) {
            codec.write(change, recent);
            if (recent.size() > PackedState.BLOCK_BYTES) {
                store.accept(key(rowKey, blocks++), recent.toByteArray());
                recent.clear();
            }
        }
        save(codec, rowKey, blocks, track, recent, store);
    }

    private void scrub(byte[] rowKey, String digest) {
        byte[] stored = store.get(key(rowKey, HEAD));
        if (stored == null) {
            return;
        }
        ByteWriter recent = new ByteWriter(stored.length);
        int blocks = readHead(new ByteReader(stored), recent);
        List<Decoded.OfRow> changes = changes(rowKey, blocks, recent);
        SourceRules source = rules.sources().get(changes.get(0).change().source());
        List<Decoded.OfRow> scrubbed =
                RowTrack.scrub(source, changes, key -> key.digest().equals(digest));
        for (int block = 0; block < blocks; block++) {
            store.put(key(rowKey, block), null);
        }
        RowTrack track = new RowTrack(source);
        track.fold(scrubbed);
        pack(codec, rowKey, scrubbed, track, store::put);
    }

    /** Returns the number of blocks. */
    private static int readHead(ByteReader in, ByteWriter recent) {
        if (in.readByte() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        int blocks = in.readVarInt();
        recent.write(in.readSized());
        return blocks;
    }

    private static void save(
            ChangeCodec codec,
            byte[] rowKey,
            int blocks,
            RowTrack track,
            ByteWriter recent,
            BiConsumer<Bytes, byte[]> store) {
        boolean full = recent.size() > MAX_RECENT_BYTES;
        if (full) {
            store.accept(key(rowKey, blocks), recent.toByteArray());
            recent.clear();
        }
        ByteWriter head = new ByteWriter(512);
        head.writeByte(FORMAT);
        head.writeVarLong(full ? blocks + 1L : blocks);
        head.writeSized(recent.toByteArray());
        track.write(head, codec::write);
        store.accept(key(rowKey, HEAD), head.toByteArray());
    }

    private Bytes identify(Decoded.Keyed effect) {
        return Bytes.wrap(codec.toBytes(new Decoded.OfRow(effect.key(), effect.change())));
    }

    private static Bytes key(byte[] rowKey, int block) {
        ByteWriter key = new ByteWriter(rowKey.length + Integer.BYTES);
        key.write(rowKey);
        key.writeInt(block);
        return Bytes.wrap(key.array());
    }
}
