package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.layout.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** One transaction's events, folded to one write for each version. */
public final class Batch {
    /** A partition's stored position as the task knows it, and the position after this batch. */
    public record Advance(TopicPartition partition, Position from, Position to) {}

    enum Write {
        INSERT,
        CLOSE,
        UPSERT,
        DELETE,
        NOTHING
    }

    private static final class Folded {
        boolean wasAbsent;
        boolean onlyCloses = true;
        boolean retracted;
        Values row;

        Folded(Values row) {
            this.row = row;
        }

        Write write(boolean trustHints) {
            if (retracted) {
                return trustHints && wasAbsent ? Write.NOTHING : Write.DELETE;
            }
            if (!trustHints) {
                return Write.UPSERT;
            }
            return wasAbsent ? Write.INSERT : onlyCloses ? Write.CLOSE : Write.UPSERT;
        }
    }

    private final List<Advance> advances = new ArrayList<>();
    private final Map<ByteBuffer, Folded> versions = new LinkedHashMap<>();
    private boolean gapless = true;

    /** Unless the events are {@code gapless}, their operations say nothing about what the table holds. */
    public void add(Advance advance, List<VersionEvent> events, boolean gapless) {
        advances.add(advance);
        this.gapless &= gapless;
        for (VersionEvent event : events) {
            Folded folded = versions.computeIfAbsent(ByteBuffer.wrap(event.row().require(0)), id -> {
                Folded first = new Folded(event.row());
                first.wasAbsent = event.operation() == Operation.OPEN;
                return first;
            });
            folded.onlyCloses &= event.operation() == Operation.CLOSE;
            folded.retracted = event.operation() == Operation.RETRACT;
            folded.row = event.row();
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

    List<Values> rows(Write write, boolean trustHints) {
        return versions.values().stream()
                .filter(folded -> folded.write(trustHints) == write)
                .map(folded -> folded.row)
                .toList();
    }
}
