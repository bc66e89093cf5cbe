package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Follows one row of a source with a {@code row_key} from business key to business key. The deletes that it gives say
 * only "this row is not here now", which stays true whatever else is learnt of the row later.
 */
public final class RowTrack {
    private final SourceRules source;
    private @Nullable Order lastLogged;
    private @Nullable BusinessKey key;
    private @Nullable Order lastDelete;
    private Change.@Nullable Upsert lastValues;

    public RowTrack(SourceRules source) {
        this.source = source;
    }

    /** All that a row's changes, in any order, do to business keys. The track must be new. */
    public List<Decoded.Keyed> fold(List<Decoded.OfRow> changes) {
        List<Decoded.Keyed> effects = new ArrayList<>();
        for (LogOrder.Logged<Decoded.OfRow> logged : LogOrder.sort(changes, Decoded.OfRow::change)) {
            effects.addAll(append(logged.item()));
            lastLogged = logged.at();
        }
        return effects;
    }

    /** A row's changes with nothing left of its time under forgotten keys, but the values that it took along from there. */
    public static List<Decoded.OfRow> scrub(
            SourceRules source, List<Decoded.OfRow> changes, Predicate<BusinessKey> forgotten) {
        List<Decoded.OfRow> scrubbed = new ArrayList<>();
        Change.Upsert known = null;
        for (LogOrder.Logged<Decoded.OfRow> logged : LogOrder.sort(changes, Decoded.OfRow::change)) {
            BusinessKey key = logged.item().key();
            if (!(logged.item().change() instanceof Change.Upsert upsert)) {
                known = source.partial() ? null : known;
                scrubbed.add(logged.item());
                continue;
            }
            known = upsert.after(known);
            scrubbed.add(
                    key != null && forgotten.test(key)
                            ? new Decoded.OfRow(
                                    null,
                                    new Change.Upsert(
                                            upsert.source(),
                                            upsert.order(),
                                            upsert.row(),
                                            upsert.capture(),
                                            new Values(upsert.values().size())))
                            : new Decoded.OfRow(key, known));
        }
        return scrubbed;
    }

    /** False for a change that only {@link #fold} can place. */
    public boolean isInOrder(Change change) {
        return lastLogged == null || LogOrder.of(change).compareTo(lastLogged) > 0;
    }

    public List<Decoded.Keyed> append(Decoded.OfRow next) {
        Change change = next.change();
        Capture capture = change.capture();
        lastLogged = LogOrder.of(change);
        List<Decoded.Keyed> effects = new ArrayList<>(2);
        if (change instanceof Change.Upsert upsert) {
            Order order = capture == null ? change.order() : capture.notBefore(lastDelete, change.order());
            lastValues = upsert.after(lastValues).at(order);
            if (key != null && !key.equals(next.key()) && !source.ignoresDeletes()) {
                effects.add(new Decoded.Keyed(key, new Change.Delete(change.source(), order, change.row(), capture)));
            }
            if (next.key() != null) {
                effects.add(new Decoded.Keyed(next.key(), lastValues));
            }
        } else {
            if (key != null) {
                effects.add(new Decoded.Keyed(key, change));
            }
            lastDelete = capture == null ? null : change.order();
            // A change of the record's key is captured as a delete and a create, which may lack large values.
            lastValues = source.partial() ? null : lastValues;
        }
        key = next.key();
        return effects;
    }

    public void write(ByteWriter out, BiConsumer<Change, ByteWriter> changeWriter) {
        Order.writeNullable(lastLogged, out);
        Order.writeNullable(lastDelete, out);
        out.writeNullable(key == null ? null : key.bytes());
        out.writeByte(lastValues == null ? 0 : 1);
        if (lastValues != null) {
            changeWriter.accept(lastValues, out);
        }
    }

    public static RowTrack read(SourceRules source, ByteReader in, Function<ByteReader, Change> changeReader) {
        RowTrack track = new RowTrack(source);
        track.lastLogged = Order.readNullable(in);
        track.lastDelete = Order.readNullable(in);
        track.key = BusinessKey.ofNullable(in.readNullable());
        track.lastValues = in.readByte() == 0 ? null : (Change.Upsert) changeReader.apply(in);
        return track;
    }
}
