package io.dimstream.streams.internal.state;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Rules;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;

/** Heads, blocks of changes and the repair queue, in one key-value store under a prefix each. Only point reads. */
final class HistoryStore implements AutoCloseable {
    private static final int HEAD = 'H';
    private static final int BLOCK = 'B';
    private static final int QUEUE = 'Q';
    private static final int FORMAT = 1;

    /** Past this, a head's changes move to a block, so that rewriting the head stays cheap. */
    private static final int MAX_RECENT_BYTES = 256;

    /** A key that awaits repair, and since when. */
    record Queued(BusinessKey key, long sinceMillis) {}

    private final KeyValueStore<Bytes, byte[]> store;
    private final Rules rules;
    private final ChangeCodec codec;
    private final HeadCache cache = new HeadCache();
    private final ByteWriter out = new ByteWriter(1024);

    HistoryStore(KeyValueStore<Bytes, byte[]> store, Rules rules, ChangeCodec codec) {
        this.store = store;
        this.rules = rules;
        this.codec = codec;
    }

    Head head(BusinessKey key) {
        byte[] cached = cache.get(key);
        byte[] stored = cached != null ? cached : store.get(headKey(key));
        return stored == null ? Head.empty(rules) : Head.read(rules, stored);
    }

    void save(BusinessKey key, Head head) {
        if (head.recent.size() > MAX_RECENT_BYTES) {
            store.put(blockKey(key, head.blocks++), head.recent.toByteArray());
            head.recent.clear();
        }
        out.clear();
        head.write(out);
        byte[] value = out.toByteArray();
        store.put(headKey(key), value);
        cache.put(key, value);
    }

    /** In order of arrival. */
    List<Change> changes(BusinessKey key, Head head) {
        List<Change> changes = new ArrayList<>(head.changes);
        for (int block = 0; block < head.blocks; block++) {
            codec.readAll(new ByteReader(store.get(blockKey(key, block))), changes);
        }
        codec.readAll(new ByteReader(head.recent.toByteArray()), changes);
        return changes;
    }

    void enqueue(long place, Queued queued) {
        out.clear();
        out.writeByte(FORMAT);
        out.writeLong(queued.sinceMillis());
        out.write(queued.key().bytes());
        byte[] value = out.toByteArray();
        store.put(queueKey(place), value);
    }

    Queued queued(long place) {
        ByteReader in = new ByteReader(store.get(queueKey(place)));
        if (in.readByte() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        long since = in.readLong();
        return new Queued(new BusinessKey(in.readRest()), since);
    }

    /** A put of null, because a delete would first read the old value. */
    void dequeue(long place) {
        store.put(queueKey(place), null);
    }

    @Override
    public void close() {
        cache.close();
    }

    private Bytes headKey(BusinessKey key) {
        start(HEAD).write(key.bytes());
        return Bytes.wrap(out.toByteArray());
    }

    private Bytes blockKey(BusinessKey key, int block) {
        start(BLOCK).write(key.bytes());
        out.writeInt(block);
        return Bytes.wrap(out.toByteArray());
    }

    private Bytes queueKey(long place) {
        start(QUEUE).writeLong(place);
        return Bytes.wrap(out.toByteArray());
    }

    private ByteWriter start(int prefix) {
        out.clear();
        out.writeByte(prefix);
        return out;
    }
}
