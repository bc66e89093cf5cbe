package io.dimstream.streams.internal.topology;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Counters;
import io.dimstream.streams.internal.state.PartitionHistory;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Names;
import java.time.Duration;
import java.util.function.LongPredicate;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Runs one partition's histories inside a Streams task, and repairs late changes between records. */
final class HistoryProcessor implements Processor<byte[], byte[], byte[], HistoryProcessor.Outgoing> {
    static final String NAME = "versions";

    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(250);

    /** Long enough for a lagging source's changes to gather, so that one repair covers many. */
    private static final long REPAIR_DELAY_MILLIS = 750;

    /** Streams commits only between sweeps, so a sweep must stay far below the transaction timeout. */
    private static final long SWEEP_BUDGET_NANOS = Duration.ofMillis(100).toNanos();

    /** A record's value, and where it goes. An event's sequence number belongs to one partition. */
    record Outgoing(String topic, int partition, @Nullable Bytes value) {}

    private final Definition definition;
    private final String versionTopic;
    private final String retryTopic;
    private final Counters counters;
    private @Nullable EventEncoder encoder;
    private @Nullable ProcessorContext<byte[], Outgoing> context;
    private @Nullable PartitionHistory history;
    private @Nullable HeldChanges held;
    private @Nullable BeforeCommit commits;

    HistoryProcessor(Definition definition, Names names, Counters counters) {
        this.counters = counters;
        this.definition = definition;
        this.versionTopic = names.versionTopic();
        this.retryTopic = names.retryTopic();
    }

    @Override
    public void init(ProcessorContext<byte[], Outgoing> context) {
        this.context = context;
        EventEncoder events = EventEncoder.of(definition.layout(), versionTopic, context.appConfigs());
        encoder = events;
        int partition = context.taskId().partition();
        history = new PartitionHistory(
                definition,
                context.getStateStore(Names.HISTORY_STORE),
                context.getStateStore(Names.PROGRESS_STORE),
                new AppSettings(context.appConfigs()).generation(),
                counters,
                new PartitionHistory.Output() {
                    @Override
                    public void accept(VersionEvent event) {
                        Headers headers = new RecordHeaders();
                        byte[] key = events.key(event.row(), headers);
                        forward(
                                key,
                                new Outgoing(versionTopic, partition, Bytes.wrap(events.value(event, headers))),
                                headers);
                    }

                    @Override
                    public void tombstone(Values row) {
                        Headers headers = new RecordHeaders();
                        forward(events.key(row, headers), new Outgoing(versionTopic, partition, null), headers);
                    }

                    @Override
                    public void scrub(BusinessKey row, BusinessKey forgotten) {
                        Headers headers = new RecordHeaders()
                                .add(Correction.HEADER, new byte[0])
                                .add(Correction.ROW_HEADER, new byte[0]);
                        forward(
                                row.bytes(),
                                new Outgoing(
                                        retryTopic, 0, Bytes.wrap(new Correction.Forget(forgotten.digest()).toBytes())),
                                headers);
                    }

                    private void forward(byte[] key, Outgoing value, Headers headers) {
                        context.forward(new Record<>(key, value, context.currentSystemTimeMs(), headers));
                    }
                });
        held = new HeldChanges(new AppSettings(context.appConfigs()));
        commits = BeforeCommit.attach(context, NAME, this::applyHeld);
        context.schedule(SWEEP_INTERVAL, PunctuationType.WALL_CLOCK_TIME, this::sweep);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        requireNonNull(held).add(record.value());
        requireNonNull(commits).worked(requireNonNull(context).currentSystemTimeMs());
        if (held.isFull()) {
            commits.release();
        }
    }

    @Override
    public void close() {
        if (history != null) {
            history.close();
            history = null;
        }
        Utils.closeQuietly(held, "the held changes");
        held = null;
        Utils.closeQuietly(encoder, "the event encoder");
    }

    private void applyHeld() {
        PartitionHistory own = requireNonNull(history);
        long nowMillis = requireNonNull(context).currentSystemTimeMs();
        requireNonNull(held).drain((key, changes) -> own.add(key, changes, nowMillis));
        own.saveProgress();
    }

    private void sweep(long nowMillis) {
        long started = System.nanoTime();
        // A key from the future was queued on a machine whose clock is ahead.
        LongPredicate due =
                since -> since + REPAIR_DELAY_MILLIS <= nowMillis || since > nowMillis + REPAIR_DELAY_MILLIS;
        while (System.nanoTime() - started < SWEEP_BUDGET_NANOS
                && requireNonNull(history).repairNext(due)) {
            requireNonNull(commits).worked(nowMillis);
        }
    }
}
