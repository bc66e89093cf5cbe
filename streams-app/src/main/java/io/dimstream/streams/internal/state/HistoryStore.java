package io.dimstream.streams.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.Timeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** Heads, blocks of changes and the repair queue, in one key-value store under a prefix each. Only point reads. */
final class HistoryStore implements AutoCloseable {
    private static final int FORMAT = 1;

    /** Past this, a head's changes move to a block, so that rewriting the head stays cheap. */
    static final int MAX_RECENT_BYTES = 256;

    /** A key that awaits repair, and since when. */
    record Queued(BusinessKey key, long sinceMillis) {}

    private final KeyValueStore<Bytes, byte[]> store;
    private final Rules rules;
    private final ChangeCodec codec;
    private final int checksum;
    private final StateKeys keys = new StateKeys();
    private byte @Nullable [] unsavedMeaning;
    private final HeadCache cache = new HeadCache();
    private final ByteWriter out = new ByteWriter(1024);

    /** Throws {@link UnusableStateException} if the store was written under a definition that means something else. */
    HistoryStore(KeyValueStore<Bytes, byte[]> store, Definition definition, ChangeCodec codec) {
        this.store = store;
        this.rules = definition.rules();
        this.codec = codec;
        Meaning meaning = Meaning.of(definition);
        this.checksum = meaning.checksum();
        Optional<Meaning> stored = Optional.ofNullable(store.get(keys.meaning()))
                .map(bytes -> Json.bind(Json.parse(bytes), Meaning.class));
        stored.ifPresent(earlier -> earlier.requireContinuedBy(meaning));
        this.unsavedMeaning =
                stored.equals(Optional.of(meaning)) ? null : meaning.toJson().getBytes(UTF_8);
    }

    Head head(BusinessKey key) {
        byte[] cached = cache.get(key);
        byte[] stored = cached != null ? cached : store.get(keys.head(key));
        if (stored == null) {
            return Head.empty(rules);
        }
        Head head = Head.read(rules, checksum, stored);
        if (head.timeline == null && head.emitted == head.changes) {
            // A source has been added since. The rows are the same, with null in its columns.
            head.timeline = Timeline.fold(rules, changes(key, head)).timeline();
        }
        return head;
    }

    void forget(BusinessKey key, Head head) {
        for (int block = 0; block < head.blocks; block++) {
            store.put(keys.block(key, block), null);
        }
        store.put(keys.head(key), null);
        cache.remove(key);
        store.put(keys.forgotten(key.digest()), StateKeys.present());
    }

    boolean isForgotten(BusinessKey key) {
        return store.get(keys.forgotten(key.digest())) != null;
    }

    void append(BusinessKey key, Head head, byte[] change) {
        if (head.recent.size() > PackedState.BLOCK_BYTES) {
            spill(key, head);
        }
        head.recent.write(change);
        head.changes++;
    }

    void save(BusinessKey key, Head head) {
        if (unsavedMeaning != null) {
            store.put(keys.meaning(), unsavedMeaning);
            unsavedMeaning = null;
        }
        if (head.recent.size() > MAX_RECENT_BYTES) {
            spill(key, head);
        }
        out.clear();
        head.write(checksum, out);
        byte[] value = out.toByteArray();
        store.put(keys.head(key), value);
        cache.put(key, value);
    }

    /** In order of arrival. */
    List<Change> changes(BusinessKey key, Head head) {
        List<Change> changes = new ArrayList<>(head.changes);
        for (int block = 0; block < head.blocks; block++) {
            codec.readAll(new ByteReader(store.get(keys.block(key, block))), changes);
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
        store.put(keys.queue(place), value);
    }

    Queued queued(long place) {
        ByteReader in = new ByteReader(store.get(keys.queue(place)));
        if (in.readByte() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        long since = in.readLong();
        return new Queued(new BusinessKey(in.readRest()), since);
    }

    /** A put of null, because a delete would first read the old value. */
    void dequeue(long place) {
        store.put(keys.queue(place), null);
    }

    @Override
    public void close() {
        cache.close();
    }

    private void spill(BusinessKey key, Head head) {
        store.put(keys.block(key, head.blocks++), head.recent.toByteArray());
        head.recent.clear();
    }
}
