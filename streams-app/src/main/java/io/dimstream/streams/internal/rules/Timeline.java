package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One key's history, folded from its changes in order. It keeps only the end of the history, so its size and the cost
 * of a further change do not depend on how long the history is.
 *
 * <p>More changes may come at the latest instant, so that instant is never settled: the rows are always derived from
 * the tail before it and the sources' state after it.
 */
public final class Timeline {
    final Rules rules;
    final SourceState state;
    Tail settled;

    public Timeline(Rules rules) {
        this.rules = rules;
        state = new SourceState(rules);
        settled = Tail.empty(rules);
    }

    /** A key's rows in order of time, and the timeline that goes on from them. */
    public record Folded(List<Version> rows, Timeline timeline) {}

    /** The whole history of these changes, which may be in any order. */
    public static Folded fold(Rules rules, List<Change> changes) {
        List<Change> sorted = new ArrayList<>(changes);
        sorted.sort(Change.IN_ORDER);
        Timeline timeline = new Timeline(rules);
        List<Version> rows = new ArrayList<>();
        for (Change change : sorted) {
            if (timeline.state.isAtNewInstant(change)) {
                timeline.settled = timeline.tail();
                addIfPresent(rows, timeline.settled.finished());
            }
            timeline.state.apply(change);
        }
        Tail tail = timeline.tail();
        addIfPresent(rows, tail.finished());
        addIfPresent(rows, tail.last());
        rows.replaceAll(row -> Versioning.complete(rules, row, tail.shared()));
        return new Folded(rows, timeline);
    }

    /** False for a late change, which only {@link #fold} can place. */
    public boolean isInOrder(Change change) {
        return state.isInOrder(change);
    }

    /**
     * Adds a change that is in order, and says what it does to the rows. The answer is empty if the change also
     * rewrites rows that the timeline no longer holds, as a new type 1 value does.
     */
    public Optional<List<VersionChange>> append(Change change) {
        Tail before = tail();
        boolean newInstant = state.isAtNewInstant(change);
        if (newInstant) {
            settled = before;
        }
        state.apply(change);
        Tail after = tail();
        if (settled.rows() > 1 && !before.shared().equals(after.shared())) {
            return Optional.empty();
        }
        return Optional.of(VersionChange.between(openRows(before, !newInstant), openRows(after, true)));
    }

    private Tail tail() {
        return Versioning.after(rules, settled, state);
    }

    private List<Version> openRows(Tail tail, boolean withFinished) {
        List<Version> rows = new ArrayList<>(2);
        addIfPresent(rows, withFinished ? tail.finished() : null);
        addIfPresent(rows, tail.last());
        rows.replaceAll(row -> Versioning.complete(rules, row, tail.shared()));
        return rows;
    }

    private static void addIfPresent(List<Version> rows, @Nullable Version row) {
        if (row != null) {
            rows.add(row);
        }
    }
}
