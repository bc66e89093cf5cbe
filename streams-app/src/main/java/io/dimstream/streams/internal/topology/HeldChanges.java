package io.dimstream.streams.internal.topology;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.sort.KeyedBytes;
import io.dimstream.streams.internal.topics.AppSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;

/**
 * A task's changes since its last commit. Applied key by key, each key costs one read and one write however often it
 * changed, and a version that opens and closes among them is one event.
 */
final class HeldChanges implements AutoCloseable {
    private static final long PROCESS_MEMORY =
            Math.min(KeyedBytes.MAX_MEMORY, Runtime.getRuntime().maxMemory() / 4);

    private static final long THREAD_CHANGES_AT_FIRST = 10_000;
    private static final int GROWTH = 32;

    /** Of one key at once, as their events are one group, which the sink holds whole. */
    private static final int STEP_BYTES = 16 * 1024;

    private static final AtomicInteger OPEN = new AtomicInteger();

    private final int threads;

    /** A commit waits for all that its thread holds, so that must take far less than a transaction may. */
    private final long threadNanos;

    private KeyedBytes changes = new KeyedBytes();

    /** For all tasks of a thread, if they were as quick as this one has been. */
    private long threadChanges = THREAD_CHANGES_AT_FIRST;

    HeldChanges(AppSettings settings) {
        this.threads = settings.threads();
        this.threadNanos = settings.transactionTimeout().toNanos() / 3;
        OPEN.incrementAndGet();
    }

    void add(byte[] pack) {
        Packs.unpack(pack, changes);
    }

    boolean isFull() {
        return changes.memory() > PROCESS_MEMORY / Math.max(1, OPEN.get())
                || changes.size() > threadChanges / tasksOfThread();
    }

    /** Gives each key's changes in order of arrival, and lets go of them. */
    void drain(BiConsumer<BusinessKey, List<byte[]>> action) {
        KeyedBytes taken = changes;
        boolean wasFull = isFull();
        changes = new KeyedBytes();
        long started = System.nanoTime();
        taken.sorted(STEP_BYTES).forEachRemaining(entry -> {
            List<byte[]> own = new ArrayList<>();
            while (entry.changes().hasMore()) {
                own.add(entry.changes().readSized());
            }
            action.accept(entry.key(), own);
        });
        long nanos = Math.max(1, System.nanoTime() - started);
        if (wasFull || nanos > threadNanos / tasksOfThread()) {
            long affordable = (long) ((double) taken.size() * threadNanos / nanos);
            threadChanges = Math.max(1, Math.min(affordable, GROWTH * threadChanges));
        }
    }

    @Override
    public void close() {
        OPEN.decrementAndGet();
    }

    private int tasksOfThread() {
        return Math.max(1, (OPEN.get() + threads - 1) / threads);
    }
}
