package io.dimstream.streams.internal.sort;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.SourceRules;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.state.ChangeCodec;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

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
        (decoded instanceof Decoded.Keyed ? byKey : byRow).add(codec.groupOf(decoded), encoded);
    }

    /** Gives every whole row, in order of key and {@code from_ts}. Call it, or {@link #run}, once. */
    public void forEachRow(Consumer<Values> action) throws IOException {
        run(
                key -> false,
                (key, changes, history) ->
                        definition.layout().rows(key, history.rows()).forEach(action));
    }

    /** Gives each row of a source, and then each key in order, leaving out what is forgotten. */
    public void run(Predicate<BusinessKey> forgotten, Listener listener) throws IOException {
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
        byKey.forEachGroup((key, parts) -> {
            if (!forgotten.test(key)) {
                List<Change> changes = readAll(parts, codec::read);
                Timeline.Folded history = Timeline.fold(definition.rules(), changes);
                history.timeline().unknownValue().ifPresent(attribute -> unknownValues.putIfAbsent(attribute, key));
                listener.key(key, changes, history);
            }
        });
    }

    /** Attributes whose value was unavailable with no earlier one to carry forward, each with the first such key. */
    public Map<Attribute, BusinessKey> unknownValues() {
        return unknownValues;
    }

    @Override
    public void close() throws IOException {
        try (byRow) {
            byKey.close();
        }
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
}
