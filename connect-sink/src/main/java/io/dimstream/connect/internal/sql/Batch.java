package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Layout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** One transaction's events, folded to one write for each version. */
public final class Batch {
    /** A partition's stored position as the task knows it, and the position after this batch. */
    public record Advance(int partition, Position from, Position to) {}

    /** The rows for each kind of statement. Only upserts and inserts are sure to have their payload. */
    record Writes(
            List<Tuple> retractions,
            List<Tuple> closes,
            List<Tuple> upserts,
            List<Tuple> inserts,
            List<Tuple> erasures) {
        boolean isEmpty() {
            return retractions.isEmpty() && closes.isEmpty() && upserts.isEmpty() && inserts.isEmpty();
        }

        List<Tuple> oneForEachKey(Layout layout) {
            Map<BusinessKey, Tuple> byKey = new HashMap<>();
            Stream.of(retractions, closes, upserts, inserts)
                    .flatMap(List::stream)
                    .forEach(row -> byKey.putIfAbsent(layout.keyOf(row.values()), row));
            return List.copyOf(byKey.values());
        }
    }

    private static final class Folded {
        final boolean wasAbsent;
        boolean onlyCloses = true;
        ReceivedEvent last;

        Folded(ReceivedEvent first) {
            wasAbsent = first.operation() == Operation.OPEN;
            last = first;
        }
    }

    private final List<Advance> advances = new ArrayList<>();
    private final Map<UUID, Folded> versions;
    private final List<Tuple> erasures = new ArrayList<>();
    private boolean gapless = true;

    public Batch(int expectedEvents) {
        versions = new LinkedHashMap<>(2 * expectedEvents);
    }

    /** Unless the events are {@code gapless}, their operations say nothing about what the table holds. */
    public void add(Advance advance, List<ReceivedEvent> events, boolean gapless) {
        advances.add(advance);
        this.gapless &= gapless;
        for (ReceivedEvent event : events) {
            if (event.operation() == Operation.FORGET) {
                erasures.add(event.row());
                continue;
            }
            Folded folded = versions.computeIfAbsent(event.versionId(), absent -> new Folded(event));
            folded.onlyCloses &= event.operation() == Operation.CLOSE;
            folded.last = event;
        }
    }

    /** In one order for all tasks, so that two of them never lock offsets crosswise. */
    List<Advance> advances() {
        return advances.stream()
                .sorted(Comparator.comparingInt(Advance::partition))
                .toList();
    }

    boolean isGapless() {
        return gapless;
    }

    Writes writes(boolean trustHints) {
        Writes writes =
                new Writes(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), erasures);
        for (Folded version : versions.values()) {
            boolean absent = trustHints && version.wasAbsent;
            if (version.last.operation() == Operation.RETRACT) {
                if (!absent) {
                    writes.retractions().add(version.last.row());
                }
            } else if (trustHints && version.onlyCloses) {
                writes.closes().add(version.last.row());
            } else {
                (absent ? writes.inserts() : writes.upserts()).add(version.last.wholeRow());
            }
        }
        return writes;
    }
}
