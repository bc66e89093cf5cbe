package io.dimstream.streams.internal.state;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.rules.VersionChange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The histories of one partition's keys. A change in order gives its events at once. A late one is stored and queues
 * its key, and the repair gives the difference between the history already emitted and the history of all changes.
 */
public final class PartitionHistory implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionHistory.class);

    /** Up to this many changes, folding them all again costs less than a trip through the queue. */
    private static final int SHORT_HISTORY = 64;

    private static final Timeline.Appended LATE = new Timeline.Appended.NeedsFold(true);

    /** Where a partition's results go. */
    public interface Output extends Consumer<VersionEvent> {
        /** Lets compaction remove the events of the version with this row's key. */
        default void tombstone(Values row) {}

        /** Asks the stage before to drop what a row of a source said of a forgotten key. */
        default void scrub(BusinessKey row, BusinessKey forgotten) {}
    }

    private final Definition definition;
    private final ChangeCodec codec;
    private final HistoryStore store;
    private final KeyValueStore<Bytes, byte[]> progressStore;
    private final String generation;
    private final Counters counters;
    private final Output output;
    private final Set<Attribute> warnedOf = new HashSet<>();

    private long events;
    private long queued;
    private long repaired;

    public PartitionHistory(
            Definition definition,
            KeyValueStore<Bytes, byte[]> historyStore,
            KeyValueStore<Bytes, byte[]> progressStore,
            String generation,
            Counters counters,
            Output output) {
        this.counters = counters;
        this.definition = definition;
        this.codec = new ChangeCodec(definition.rules());
        this.store = new HistoryStore(historyStore, definition, codec);
        this.progressStore = progressStore;
        this.generation = generation;
        this.output = output;

        byte[] stored = progressStore.get(Progress.KEY);
        if (stored != null) {
            Progress progress = Progress.read(stored);
            events = progress.events();
            queued = progress.queued();
            repaired = progress.repaired();
        }
        counters.awaitingRepair().add(queued - repaired);
    }

    /** Takes a key's changes in order of arrival, as {@link ChangeCodec} writes them. No bytes at all mean that the key is to be forgotten. */
    public void add(BusinessKey key, List<byte[]> encoded, long nowMillis) {
        Head head = store.head(key);
        List<Change> changes = new ArrayList<>(encoded.size());
        for (byte[] bytes : encoded) {
            if (bytes.length > 0) {
                changes.add(codec.read(new ByteReader(bytes)));
            }
        }
        if (changes.size() < encoded.size()) {
            forget(key, head);
            scrubRows(key, changes);
        } else if (head.changes == 0 && store.isForgotten(key)) {
            scrubRows(key, changes);
        } else {
            boolean isNew = head.changes == 0;
            encoded.forEach(bytes -> store.append(key, head, bytes));
            changes.forEach(change -> counters.source(change.source()).changes().increment());
            if (isNew) {
                start(key, head, changes);
            } else {
                extend(key, head, changes, nowMillis);
            }
            store.save(key, head);
        }
    }

    /** Repairs the key that has waited longest, if it joined the queue at a time that the test accepts. */
    public boolean repairNext(LongPredicate dueSince) {
        if (repaired == queued) {
            return false;
        }
        HistoryStore.Queued next = store.queued(repaired);
        if (!dueSince.test(next.sinceMillis())) {
            return false;
        }
        Head head = store.head(next.key());
        // A key that was forgotten while it waited has no changes.
        if (head.changes > 0) {
            repair(next.key(), head);
            store.save(next.key(), head);
        }
        store.dequeue(repaired++);
        counters.awaitingRepair().decrement();
        return true;
    }

    /** Call it before each commit. */
    public void saveProgress() {
        progressStore.put(Progress.KEY, new Progress(events, queued, repaired).toBytes());
    }

    @Override
    public void close() {
        counters.awaitingRepair().add(repaired - queued);
        store.close();
    }

    private void start(BusinessKey key, Head head, List<Change> changes) {
        Timeline.Folded history = Timeline.fold(definition.rules(), changes);
        head.timeline = history.timeline();
        emit(key, head, VersionChange.between(List.of(), history.rows()));
    }

    private void extend(BusinessKey key, Head head, List<Change> changes, long nowMillis) {
        Timeline timeline = head.timeline;
        Timeline.Appended appended = timeline == null ? LATE : timeline.append(changes);
        if (appended instanceof Timeline.Appended.Done done) {
            emit(key, head, done.effect());
            return;
        }
        boolean late = appended.equals(LATE);
        if (late) {
            changes.forEach(
                    change -> counters.source(change.source()).lateChanges().increment());
        }
        if (!late && head.changes <= SHORT_HISTORY) {
            repair(key, head);
        } else if (timeline != null) {
            counters.awaitingRepair().increment();
            head.timeline = null;
            store.enqueue(queued++, new HistoryStore.Queued(key, nowMillis));
        }
    }

    /** Any version that the key ever had began at the start of history, or at an instant of one of its changes. */
    private void forget(BusinessKey key, Head head) {
        List<Change> changes = store.changes(key, head);
        store.forget(key, head);
        if (changes.isEmpty()) {
            return;
        }
        HistoryOptions options = definition.rules().options();
        SortedSet<Long> starts = new TreeSet<>(Set.of(options.start()));
        for (Change change : changes) {
            starts.add(options.round(change.order().instant()));
            Optional.ofNullable(change.capture()).ifPresent(capture -> starts.add(options.round(capture.at())));
        }
        Layout layout = definition.layout();
        LongFunction<Values> emptyRow = from -> layout.row(
                key, new Version(from, from, new Values(layout.payload().size())));
        counters.events(Operation.FORGET).increment();
        output.accept(new VersionEvent(Operation.FORGET, generation, events++, true, emptyRow.apply(options.start())));
        starts.forEach(from -> output.tombstone(emptyRow.apply(from)));
        scrubRows(key, changes);
    }

    private void scrubRows(BusinessKey key, List<Change> changes) {
        changes.stream()
                .filter(change -> change.row() != null)
                .map(codec::rowGroup)
                .distinct()
                .forEach(row -> output.scrub(row, key));
    }

    private void repair(BusinessKey key, Head head) {
        List<Change> changes = store.changes(key, head);
        Timeline.Folded before = Timeline.fold(definition.rules(), changes.subList(0, head.emitted));
        Timeline.Folded after = Timeline.fold(definition.rules(), changes);
        head.timeline = after.timeline();
        counters.repairs().increment();
        emit(key, head, VersionChange.between(before.rows(), after.rows()));
    }

    private void emit(BusinessKey key, Head head, List<VersionChange> group) {
        head.emitted = head.changes;
        requireNonNull(head.timeline).unknownValue().ifPresent(this::warnOfUnknownValue);
        for (int i = 0; i < group.size(); i++) {
            Values row = definition.layout().row(key, group.get(i).version());
            counters.events(group.get(i).operation()).increment();
            output.accept(new VersionEvent(group.get(i).operation(), generation, events++, i == group.size() - 1, row));
        }
    }

    private void warnOfUnknownValue(Attribute attribute) {
        if (warnedOf.add(attribute)) {
            LOG.warn(
                    "A value of {} was unavailable, and no earlier change gave it, so it is null. Snapshot the table, or set its REPLICA IDENTITY to FULL",
                    attribute.name());
        }
    }
}
