package io.dimstream.streams.internal.rules;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.layout.BusinessKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The rules that look beyond a change itself, for one key and source: a create never lands before the delete that it
 * follows, a snapshot gives way to the log, and a row's delete counts only if that row wrote the key last.
 */
final class Ledger {
    private record Identity(@Nullable BusinessKey row, int partition, long offset, boolean upsert) {}

    @Nullable
    Order lastLogged;

    /** The last change's order, even if the change did not count. */
    @Nullable
    Order lastOrder;

    @Nullable
    BusinessKey writer;

    @Nullable
    Order lastDelete;

    /** The delete that the last create followed. The updates after that create must not land before it either. */
    @Nullable
    Order floor;

    static boolean isNeededFor(Change change) {
        return change.row() != null || change.capture() != null;
    }

    /** All of the source's changes in order of arrival, to those that count, dated and in order. */
    List<Change> reconcile(List<Change> changes, SourceRules source) {
        Map<Optional<BusinessKey>, Change> latestByRow = new HashMap<>();
        List<Change> dated = new ArrayList<>();
        for (LogOrder.Logged<Change> logged : LogOrder.sort(withoutReplaced(changes), Function.identity())) {
            Change change = logged.item();
            Optional<BusinessKey> row = Optional.ofNullable(change.row());
            Change earlier = latestByRow.get(row);
            lastLogged = logged.at();
            if (!LogOrder.isSnapshot(change)) {
                change = date(change);
            } else if (repeats(change, earlier, source)) {
                continue;
            } else {
                change = dateSnapshot(change, logged.at(), earlier);
            }
            dated.add(change);
            latestByRow.put(
                    row,
                    change instanceof Change.Upsert now && earlier instanceof Change.Upsert before
                            ? now.after(before)
                            : change);
        }
        dated.sort(Change.IN_ORDER);
        List<Change> counting = new ArrayList<>();
        for (Change change : dated) {
            if (counts(change)) {
                counting.add(change);
            }
        }
        return counting;
    }

    /** The change with its final order; null if it is not the latest in every respect, and needs {@link #reconcile}. */
    @Nullable
    Change placeAtEnd(Change change) {
        if (lastLogged != null
                && (LogOrder.isSnapshot(change) || LogOrder.of(change).compareTo(lastLogged) <= 0)) {
            return null;
        }
        lastLogged = LogOrder.of(change);
        Change dated = date(change);
        return lastOrder != null && dated.order().compareTo(lastOrder) <= 0 ? null : dated;
    }

    /** Takes the changes in their final order. */
    boolean counts(Change change) {
        lastOrder = change.order();
        boolean counts = change instanceof Change.Upsert
                || change.row() == null
                || change.row().equals(writer);
        if (counts) {
            writer = change instanceof Change.Upsert ? change.row() : null;
        }
        return counts;
    }

    private Change date(Change change) {
        Capture capture = change.capture();
        if (capture == null) {
            return change;
        }
        if (capture.kind() == Capture.Kind.DELETE) {
            lastDelete = change.order();
            return change;
        }
        // An update follows a delete where that was only a flag in the row.
        if (capture.kind() == Capture.Kind.CREATE || change.row() == null) {
            floor = lastDelete;
        }
        return change.at(capture.notBefore(floor, change.order()));
    }

    /** A date from a field is believed unless it would put the snapshot before what the row is known to have been. */
    private static Change dateSnapshot(Change change, Order logged, @Nullable Change earlier) {
        boolean byField = requireNonNull(change.capture()).kind() == Capture.Kind.DATED_SNAPSHOT;
        if (byField && (earlier == null || change.order().compareTo(earlier.order()) > 0)) {
            return change;
        }
        Order own = change.order();
        boolean moved = !logged.equals(LogOrder.of(change));
        return change.at(moved ? logged : new Order(logged.instant(), own.sequence(), own.partition(), own.offset()));
    }

    private static boolean repeats(Change snapshot, @Nullable Change earlier, SourceRules source) {
        if (!(snapshot instanceof Change.Upsert now && earlier instanceof Change.Upsert before)) {
            return false;
        }
        return IntStream.range(0, now.values().size())
                .allMatch(i -> !now.sets(i)
                        || source.attributes()
                                .get(i)
                                .type()
                                .notDistinct(
                                        now.values().get(i),
                                        before.sets(i) ? before.values().get(i) : null));
    }

    /** Where a row's records came out of order, {@link RowTrack} sends a record's change again, corrected. */
    private static List<Change> withoutReplaced(List<Change> changes) {
        Map<Identity, Change> latest = new LinkedHashMap<>();
        List<Change> kept = new ArrayList<>();
        for (Change change : changes) {
            if (change.row() == null) {
                kept.add(change);
            } else {
                latest.put(
                        new Identity(
                                change.row(),
                                change.order().partition(),
                                change.order().offset(),
                                change instanceof Change.Upsert),
                        change);
            }
        }
        kept.addAll(latest.values());
        return kept;
    }
}
