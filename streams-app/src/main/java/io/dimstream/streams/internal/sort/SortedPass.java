package io.dimstream.streams.internal.sort;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.file.HistoryCsv;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.SourceRules;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.state.ChangeCodec;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The plain reading of the rules: gather each key's changes, then fold one key at a time. The changes of rows with a
 * key of their own are first gathered and followed row by row.
 */
public final class SortedPass implements Closeable {
    /** Hears what the pass makes of each group of changes. */
    public interface Listener {
        void key(BusinessKey key, List<Change> changes, Timeline.Folded history);

        /** For a source with a {@code row_key}. */
        default void row(BusinessKey row, List<Decoded.OfRow> changes, RowTrack track) {}
    }

    private final Definition definition;
    private final ChangeCodec codec;
    private final Grouper byRow;
    private final Grouper byKey;
    private final ByteWriter encoded = new ByteWriter(256);
    private final Map<Attribute, BusinessKey> unknownValues = new LinkedHashMap<>();

    public SortedPass(Definition definition) {
        this(definition, Runtime.getRuntime().maxMemory() / 3);
    }

    public SortedPass(Definition definition, long memoryBudget) {
        this.definition = definition;
        this.codec = new ChangeCodec(definition.rules());
        long share = definition.tracksRows() ? memoryBudget / 2 : memoryBudget;
        this.byRow = new Grouper(share);
        this.byKey = new Grouper(share);
    }

    public void add(Decoded decoded) throws IOException {
        encoded.clear();
        codec.write(decoded, encoded);
        grouperOf(decoded).add(codec.groupOf(decoded), encoded);
    }

    /** For adding from several threads at once, each through an inlet of its own. */
    public Inlet inlet() {
        return new Inlet();
    }

    /** Gives every whole row, in order of key and {@code from_ts}. Call only one of these three methods, and only once. */
    public void forEachRow(Consumer<Values> action) throws IOException {
        run(
                key -> false,
                (key, changes, history) ->
                        definition.layout().rows(key, history.rows()).forEach(action));
    }

    /** Gives the same rows in stretches, each folded and printed on one of several threads. The action must empty it. */
    public void forEachStretch(Consumer<HistoryCsv> action) throws IOException {
        followRows(key -> false, (key, changes, history) -> {});
        try (OrderedWork<Printed> work = new OrderedWork<>(printed -> {
            action.accept(printed.csv());
            while (printed.rest().hasNext()) {
                action.accept(printed.withMore().csv());
            }
            printed.unknownValues().forEach(unknownValues::putIfAbsent);
        })) {
            Stretch stretch = new Stretch();
            byKey.forEachGroup((key, parts) -> {
                if (stretch.isFullWith(key, parts)) {
                    work.add(stretch.take());
                }
            });
            work.add(stretch.take());
            work.finish();
        }
    }

    /** Gives each row of a source, and then each key in order, leaving out what is forgotten. */
    public void run(Predicate<BusinessKey> forgotten, Listener listener) throws IOException {
        followRows(forgotten, listener);
        byKey.forEachGroup((key, parts) -> {
            if (!forgotten.test(key)) {
                List<Change> changes = readAll(parts, codec::read);
                listener.key(key, changes, fold(key, changes, unknownValues));
            }
        });
    }

    /** Attributes whose value was unavailable with no earlier one to carry forward, each with the first such key. */
    public Map<Attribute, BusinessKey> unknownValues() {
        return unknownValues;
    }

    @Override
    public synchronized void close() throws IOException {
        try (byRow) {
            byKey.close();
        }
    }

    private Grouper grouperOf(Decoded decoded) {
        return decoded instanceof Decoded.Keyed ? byKey : byRow;
    }

    private void followRows(Predicate<BusinessKey> forgotten, Listener listener) throws IOException {
        byRow.forEachGroup((row, parts) -> {
            List<Decoded.OfRow> changes = readAll(parts, codec::readOfRow);
            SourceRules source =
                    definition.rules().sources().get(changes.get(0).change().source());
            if (changes.stream().map(Decoded.OfRow::key).anyMatch(key -> key != null && forgotten.test(key))) {
                changes = RowTrack.scrub(source, changes, forgotten);
            }
            RowTrack track = new RowTrack(source);
            for (Decoded.Keyed effect : track.fold(changes)) {
                add(effect);
            }
            listener.row(row, changes, track);
        });
    }

    private Timeline.Folded fold(BusinessKey key, List<Change> changes, Map<Attribute, BusinessKey> unknown) {
        Timeline.Folded history = Timeline.fold(definition.rules(), changes);
        history.timeline().unknownValue().ifPresent(attribute -> unknown.putIfAbsent(attribute, key));
        return history;
    }

    private static <T> List<T> readAll(List<ByteReader> parts, Function<ByteReader, T> reader) {
        List<T> all = new ArrayList<>();
        for (ByteReader part : parts) {
            while (part.hasMore()) {
                all.add(reader.apply(part));
            }
        }
        return all;
    }

    /** Gathers one thread's changes, so that the threads seldom wait for each other. Flush it at the end. */
    public final class Inlet {
        private static final int FULL_BYTES = 32 * 1024;

        private record Waiting(Grouper grouper, BusinessKey group, int start, int length) {}

        private final List<Waiting> waiting = new ArrayList<>();
        private final ByteWriter bytes = new ByteWriter(FULL_BYTES);

        private Inlet() {}

        public void add(Decoded decoded) {
            int start = bytes.size();
            codec.write(decoded, bytes);
            waiting.add(new Waiting(grouperOf(decoded), codec.groupOf(decoded), start, bytes.size() - start));
            if (bytes.size() >= FULL_BYTES) {
                flush();
            }
        }

        public void flush() {
            synchronized (SortedPass.this) {
                try {
                    for (Waiting change : waiting) {
                        change.grouper().add(change.group(), bytes.array(), change.start(), change.length());
                    }
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            waiting.clear();
            bytes.clear();
        }
    }

    /** A few changes can make a great deal of text, so what is past a limit waits until the rest has been written. */
    private record Printed(HistoryCsv csv, Iterator<Values> rest, Map<Attribute, BusinessKey> unknownValues) {
        private static final int FULL_BYTES = 1024 * 1024;

        Printed withMore() {
            while (csv.bytes() < FULL_BYTES && rest.hasNext()) {
                csv.add(rest.next());
            }
            return this;
        }
    }

    /** Consecutive keys with their changes still encoded, which is how they pass most cheaply to another processor. */
    private final class Stretch {
        private static final int FULL_BYTES = 24 * 1024;

        private Map<BusinessKey, List<ByteReader>> groups = new LinkedHashMap<>();
        private long bytes;

        boolean isFullWith(BusinessKey key, List<ByteReader> parts) {
            groups.put(key, parts);
            parts.forEach(part -> bytes += part.remaining());
            return bytes >= FULL_BYTES;
        }

        Supplier<Printed> take() {
            Map<BusinessKey, List<ByteReader>> taken = groups;
            groups = new LinkedHashMap<>();
            bytes = 0;
            return () -> {
                Layout layout = definition.layout();
                Map<Attribute, BusinessKey> unknown = new LinkedHashMap<>();
                Iterator<Values> rows = taken.entrySet().stream()
                        .flatMap(group -> layout
                                .rows(
                                        group.getKey(),
                                        fold(group.getKey(), readAll(group.getValue(), codec::read), unknown)
                                                .rows())
                                .stream())
                        .iterator();
                return new Printed(new HistoryCsv(layout), rows, unknown).withMore();
            };
        }
    }
}
