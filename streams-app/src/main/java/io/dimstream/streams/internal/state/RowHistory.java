package io.dimstream.streams.internal.state;

import static java.util.stream.Collectors.toSet;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.SourceRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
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
        Decoded.OfRow next = codec.readOfRow(new ByteReader(encoded));
        SourceRules source = rules.sources().get(next.change().source());
        RowTrack track = new RowTrack(source);
        ByteWriter recent = new ByteWriter(512);
        int blocks = 0;
        byte[] stored = store.get(key(rowKey, HEAD));
        if (stored != null) {
            ByteReader in = new ByteReader(stored);
            if (in.readByte() != FORMAT) {
                throw UnusableStateException.newerFormat();
            }
            blocks = in.readVarInt();
            track = RowTrack.read(source, in, codec::read);
            recent.write(in.readRest());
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
        save(rowKey, blocks, track, recent);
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

    private void save(byte[] rowKey, int blocks, RowTrack track, ByteWriter recent) {
        boolean full = recent.size() > MAX_RECENT_BYTES;
        if (full) {
            store.put(key(rowKey, blocks), recent.toByteArray());
            recent.clear();
        }
        ByteWriter head = new ByteWriter(512);
        head.writeByte(FORMAT);
        head.writeVarLong(full ? blocks + 1L : blocks);
        track.write(head, codec::write);
        head.write(recent.array(), 0, recent.size());
        store.put(key(rowKey, HEAD), head.toByteArray());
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
