package io.dimstream.streams.internal.sort;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.streams.internal.decode.KeyedChange;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.state.ChangeCodec;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/** The plain reading of the rules: gather each key's changes, in memory or through disk, then fold one key at a time. */
public final class SortedPass implements Closeable {
    /** The map's entry, the key and the buffer, apart from their bytes. */
    private static final int OVERHEAD_PER_KEY = 128;

    private final Definition definition;
    private final ChangeCodec codec;
    private final long memoryBudget;
    private final List<SpilledRun> spilled = new ArrayList<>();
    private final Map<BusinessKey, ByteWriter> held = new HashMap<>();
    private long heldBytes;

    public SortedPass(Definition definition) {
        this(definition, Runtime.getRuntime().maxMemory() / 3);
    }

    public SortedPass(Definition definition, long memoryBudget) {
        this.definition = definition;
        this.codec = new ChangeCodec(definition.rules());
        this.memoryBudget = memoryBudget;
    }

    public void add(KeyedChange keyed) throws IOException {
        ByteWriter changes = held.get(keyed.key());
        if (changes == null) {
            changes = new ByteWriter(0);
            held.put(keyed.key(), changes);
            heldBytes += OVERHEAD_PER_KEY + keyed.key().bytes().length;
        }
        int capacity = changes.array().length;
        codec.write(keyed.change(), changes);
        heldBytes += changes.array().length - capacity;
        if (heldBytes > memoryBudget) {
            spilled.add(SpilledRun.of(heldRun()));
            held.clear();
            heldBytes = 0;
        }
    }

    /** Gives every whole row, in order of key and {@code from_ts}. Call it once. */
    public void forEachRow(Consumer<Values> action) throws IOException {
        record Front(Run.Entry entry, Run run) {}
        PriorityQueue<Front> fronts =
                new PriorityQueue<>(Comparator.comparing(front -> front.entry().key()));
        List<Run> advancing = new ArrayList<>(spilled);
        advancing.add(heldRun());
        while (true) {
            for (Run run : advancing) {
                Run.Entry entry = run.next();
                if (entry != null) {
                    fronts.add(new Front(entry, run));
                }
            }
            advancing.clear();
            if (fronts.isEmpty()) {
                return;
            }
            BusinessKey key = fronts.element().entry().key();
            List<Change> changes = new ArrayList<>();
            while (!fronts.isEmpty() && fronts.element().entry().key().equals(key)) {
                Front front = fronts.remove();
                codec.readAll(front.entry().changes(), changes);
                advancing.add(front.run());
            }
            for (Version version : Timeline.fold(definition.rules(), changes).rows()) {
                action.accept(definition.layout().row(key, version));
            }
        }
    }

    @Override
    public void close() throws IOException {
        for (SpilledRun run : spilled) {
            run.close();
        }
    }

    private Run heldRun() {
        List<Map.Entry<BusinessKey, ByteWriter>> sorted = new ArrayList<>(held.entrySet());
        sorted.sort(Map.Entry.comparingByKey());
        Iterator<Map.Entry<BusinessKey, ByteWriter>> entries = sorted.iterator();
        return () -> {
            if (!entries.hasNext()) {
                return null;
            }
            Map.Entry<BusinessKey, ByteWriter> entry = entries.next();
            return new Run.Entry(entry.getKey(), new ByteReader(entry.getValue().toByteArray()));
        };
    }
}
