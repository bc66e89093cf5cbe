package io.dimstream.streams.internal.sort;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/** Gathers bytes by key, in memory or through disk, and gives each key's bytes in order of key. */
public final class Grouper implements Closeable {
    /** The map's entry, the key and the buffer, apart from their bytes. */
    private static final int OVERHEAD_PER_KEY = 128;

    private static final ByteWriter NOTHING = new ByteWriter(0);

    public interface GroupAction {
        /** The parts are in no particular order. */
        void accept(BusinessKey key, List<ByteReader> parts) throws IOException;
    }

    private record Front(Run.Entry entry, Run run) {}

    private final long memoryBudget;
    private final List<SpilledRun> spilled = new ArrayList<>();
    private Map<BusinessKey, ByteWriter> held = new HashMap<>();
    private long heldBytes;

    public Grouper(long memoryBudget) {
        this.memoryBudget = memoryBudget;
    }

    public void add(BusinessKey key, ByteWriter bytes) throws IOException {
        ByteWriter group = held.get(key);
        if (group == null) {
            group = new ByteWriter(0);
            held.put(key, group);
            heldBytes += OVERHEAD_PER_KEY + key.bytes().length;
        }
        int capacity = group.array().length;
        group.write(bytes.array(), 0, bytes.size());
        heldBytes += group.array().length - capacity;
        if (heldBytes > memoryBudget) {
            spilled.add(SpilledRun.of(takeHeld()));
        }
    }

    /** Call it once. */
    public void forEachGroup(GroupAction action) throws IOException {
        PriorityQueue<Front> fronts =
                new PriorityQueue<>(Comparator.comparing(front -> front.entry().key()));
        List<Run> advancing = new ArrayList<>(spilled);
        advancing.add(takeHeld());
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
            List<ByteReader> parts = new ArrayList<>();
            while (!fronts.isEmpty() && fronts.element().entry().key().equals(key)) {
                Front front = fronts.remove();
                parts.add(front.entry().changes());
                advancing.add(front.run());
            }
            action.accept(key, parts);
        }
    }

    @Override
    public void close() throws IOException {
        for (SpilledRun run : spilled) {
            run.close();
        }
    }

    /** The run lets go of each group as it gives it. */
    private Run takeHeld() {
        List<Map.Entry<BusinessKey, ByteWriter>> sorted = new ArrayList<>(held.entrySet());
        sorted.sort(Map.Entry.comparingByKey());
        held = new HashMap<>();
        heldBytes = 0;
        Deque<Map.Entry<BusinessKey, ByteWriter>> entries = new ArrayDeque<>(sorted);
        return () -> {
            Map.Entry<BusinessKey, ByteWriter> entry = entries.poll();
            return entry == null
                    ? null
                    : new Run.Entry(
                            entry.getKey(),
                            new ByteReader(entry.setValue(NOTHING).toByteArray()));
        };
    }
}
