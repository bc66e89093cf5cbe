package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.BusinessKey;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The order in which changes were made in their database. For a change that was not captured, that is its own order. */
final class LogOrder {
    /** An item, and its place in the log. */
    record Logged<T>(T item, Order at) {}

    private record Stream(@Nullable BusinessKey row, int partition) {}

    private record Event(@Nullable BusinessKey row, Capture capture) {}

    private LogOrder() {}

    static Order of(Change change) {
        Capture capture = change.capture();
        Order order = change.order();
        return capture == null ? order : new Order(capture.at(), capture.position(), order.partition(), order.offset());
    }

    /**
     * Sorts one source's changes. A snapshot is stamped when it is read, but shows the row as it was before every log
     * event that follows in its partition; it moves to just before the earliest of those.
     */
    static <T> List<Logged<T>> sort(List<T> items, Function<T, Change> changeOf) {
        List<Logged<T>> logged = new ArrayList<>();
        items.forEach(item -> logged.add(new Logged<>(item, of(changeOf.apply(item)))));
        if (items.stream().map(changeOf).anyMatch(LogOrder::isSnapshot)) {
            logged.sort(Comparator.<Logged<T>>comparingInt(entry -> entry.at().partition())
                    .thenComparingLong(entry -> entry.at().offset()));
            moveSnapshots(logged, changeOf);
        }
        logged.sort(Comparator.comparing(Logged::at));
        return logged;
    }

    static boolean isSnapshot(Change change) {
        return change.capture() != null && change.capture().isSnapshot();
    }

    private static <T> void moveSnapshots(List<Logged<T>> byPosition, Function<T, Change> changeOf) {
        // An event that a restarted connector sends again was not made after the snapshot.
        Set<Event> seen = new HashSet<>();
        BitSet firstDeliveries = new BitSet();
        for (int i = 0; i < byPosition.size(); i++) {
            Change change = changeOf.apply(byPosition.get(i).item());
            firstDeliveries.set(i, change.capture() == null || seen.add(new Event(change.row(), change.capture())));
        }
        Map<Stream, Order> earliestLater = new HashMap<>();
        for (int i = byPosition.size() - 1; i >= 0; i--) {
            Logged<T> entry = byPosition.get(i);
            Change change = changeOf.apply(entry.item());
            Stream stream = new Stream(change.row(), entry.at().partition());
            Order later = earliestLater.get(stream);
            boolean outranks = later != null && later.compareTo(entry.at()) < 0;
            if (isSnapshot(change)) {
                if (later != null && outranks) {
                    Order before = new Order(
                            later.instant(),
                            Sequence.NONE,
                            entry.at().partition(),
                            entry.at().offset());
                    byPosition.set(i, new Logged<>(entry.item(), before));
                }
            } else if (firstDeliveries.get(i) && !outranks) {
                earliestLater.put(stream, entry.at());
            }
        }
    }
}
