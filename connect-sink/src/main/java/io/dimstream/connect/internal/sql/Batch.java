package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.event.Operation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;

/** One transaction's events, folded to one write for each version. */
public final class Batch {
    /** A partition's stored position as the task knows it, and the position after this batch. */
    public record Advance(TopicPartition partition, Position from, Position to) {}

    /** The rows for each kind of statement. Those to delete or close may lack their payload. */
    record Writes(List<Tuple> deletes, List<Tuple> closes, List<Tuple> upserts, List<Tuple> inserts) {}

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
    private boolean gapless = true;

    public Batch(int expectedEvents) {
        versions = new LinkedHashMap<>(2 * expectedEvents);
    }

    /** Unless the events are {@code gapless}, their operations say nothing about what the table holds. */
    public void add(Advance advance, List<ReceivedEvent> events, boolean gapless) {
        advances.add(advance);
        this.gapless &= gapless;
        for (ReceivedEvent event : events) {
            Folded folded = versions.computeIfAbsent(event.versionId(), absent -> new Folded(event));
            folded.onlyCloses &= event.operation() == Operation.CLOSE;
            folded.last = event;
        }
    }

    /** In one order for all tasks, so that two of them never lock offsets crosswise. */
    List<Advance> advances() {
        return advances.stream()
                .sorted(Comparator.comparing(advance -> advance.partition().toString()))
                .toList();
    }

    boolean isGapless() {
        return gapless;
    }

    Writes writes(boolean trustHints) {
        Writes writes = new Writes(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Folded version : versions.values()) {
            boolean absent = trustHints && version.wasAbsent;
            if (version.last.operation() == Operation.RETRACT) {
                if (!absent) {
                    writes.deletes().add(version.last.row());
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
