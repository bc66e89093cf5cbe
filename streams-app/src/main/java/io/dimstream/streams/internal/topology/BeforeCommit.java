package io.dimstream.streams.internal.topology;

import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.errors.TaskCorruptedException;
import org.apache.kafka.streams.errors.TaskMigratedException;
import org.apache.kafka.streams.internals.metrics.ClientMetrics;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * Lets a processor hold work back until just before its task commits, and asks for that commit in time. It poses as a
 * store with a cache, as Kafka Streams has no public hook there. That rests on internal classes, which only this one
 * uses; under a release of Kafka that it is not tested with, nothing is held back.
 */
final class BeforeCommit implements StateStore, CachedStateStore<Void, Void> {
    static final boolean IS_SUPPORTED = ClientMetrics.version().startsWith("4.4.");

    private static final Duration TICK = Duration.ofMillis(50);

    /** A change passes two or three commits, and should reach the table within two seconds. */
    private static final long LONGEST_WAIT_MILLIS = 100;

    private final String name;
    private final BooleanSupplier isPrompt;
    private Runnable release = () -> {};
    private Runnable releaseInContext = () -> {};
    private @Nullable RuntimeException failure;
    private boolean pending;
    private long pendingSinceMillis;
    private boolean open;

    private BeforeCommit(String name, BooleanSupplier isPrompt) {
        this.name = name;
        this.isPrompt = isPrompt;
    }

    /** Each processor needs one of its own. While {@code isPrompt} is false, commits are left to Kafka Streams. */
    static StoreBuilder<BeforeCommit> builder(String processor, BooleanSupplier isPrompt) {
        return new Builder(nameFor(processor), isPrompt);
    }

    static String nameFor(String processor) {
        return processor + "-before-commit";
    }

    /** For a processor's {@code init}. The action may forward records and write to the processor's stores. */
    static BeforeCommit attach(ProcessorContext<?, ?> context, String processor, Runnable release) {
        BeforeCommit hook = context.getStateStore(nameFor(processor));
        hook.release = release;
        if (IS_SUPPORTED) {
            hook.releaseInContext = asCurrentProcessor((InternalProcessorContext<?, ?>) context, hook::release);
        }
        context.schedule(TICK, PunctuationType.WALL_CLOCK_TIME, now -> {
            if (hook.pending
                    && Math.abs(now - hook.pendingSinceMillis) >= LONGEST_WAIT_MILLIS
                    && hook.isPrompt.getAsBoolean()) {
                context.commit();
            }
        });
        return hook;
    }

    /** The processor has done or held back something that the next commit must cover. */
    void worked(long nowMillis) {
        if (!IS_SUPPORTED) {
            release();
        } else if (!pending) {
            pending = true;
            pendingSinceMillis = nowMillis;
        }
    }

    /** After a failure part of the work is gone, so no commit may follow. */
    void release() {
        if (failure != null) {
            throw failure;
        }
        try {
            release.run();
        } catch (TaskCorruptedException e) {
            // It may name only another task of the thread, as they share a producer. This one closes them all.
            failure = new TaskMigratedException("a send failed while a batch was applied", e);
            throw failure;
        } catch (RuntimeException e) {
            failure = e;
            throw e;
        }
    }

    @Override
    public void flushCache() {
        if (pending || failure != null) {
            releaseInContext.run();
            pending = false;
        }
    }

    @Override
    public void clearCache() {}

    @Override
    public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
        return false;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void init(StateStoreContext context, StateStore root) {
        context.register(root, (key, value) -> {});
        failure = null;
        pending = false;
        open = true;
    }

    @Override
    public void close() {
        open = false;
    }

    @Override
    public boolean persistent() {
        return false;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    /** As Kafka Streams itself does for a punctuation. */
    private static Runnable asCurrentProcessor(InternalProcessorContext<?, ?> context, Runnable action) {
        ProcessorNode<?, ?, ?, ?> own = context.currentNode();
        return () -> {
            ProcessorNode<?, ?, ?, ?> node = context.currentNode();
            ProcessorRecordContext record = context.recordContext();
            context.setCurrentNode(own);
            context.setRecordContext(
                    new ProcessorRecordContext(context.currentSystemTimeMs(), -1, -1, null, new RecordHeaders()));
            try {
                action.run();
            } finally {
                context.setCurrentNode(node);
                context.setRecordContext(record);
            }
        };
    }

    private record Builder(String name, BooleanSupplier isPrompt) implements StoreBuilder<BeforeCommit> {
        @Override
        public BeforeCommit build() {
            return new BeforeCommit(name, isPrompt);
        }

        @Override
        public Builder withCachingEnabled() {
            return this;
        }

        @Override
        public Builder withCachingDisabled() {
            return this;
        }

        @Override
        public Builder withLoggingEnabled(Map<String, String> config) {
            return this;
        }

        @Override
        public Builder withLoggingDisabled() {
            return this;
        }

        @Override
        public Map<String, String> logConfig() {
            return Map.of();
        }

        @Override
        public boolean loggingEnabled() {
            return false;
        }
    }
}
