package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    /** By source; null for one that needs none, or has not changed yet. */
    final @Nullable Ledger[] ledgers;

    Tail settled;
    Exclusions exclusions = Exclusions.NONE;

    public Timeline(Rules rules) {
        this.rules = rules;
        state = new SourceState(rules);
        ledgers = new Ledger[rules.sources().size()];
        settled = Tail.empty(rules);
    }

    /** A key's rows in order of time, and the timeline that goes on from them. */
    public record Folded(List<Version> rows, Timeline timeline) {}

    /** What became of changes that were offered to the end of a timeline. */
    public sealed interface Appended {
        record Done(List<VersionChange> effect) implements Appended {}

        /**
         * The timeline is spent, and only {@link #fold} can say what the changes do.
         *
         * @param late false if the change is in order but rewrites earlier rows, as a new type 1 value does
         */
        record NeedsFold(boolean late) implements Appended {}
    }

    /** The whole history of these changes, which are given in order of arrival. */
    public static Folded fold(Rules rules, List<Change> changes) {
        Timeline timeline = new Timeline(rules);
        List<Version> rows = new ArrayList<>();
        for (Change change : timeline.inOrder(changes)) {
            if (timeline.state.isAtNewInstant(change)) {
                timeline.settled = timeline.tail();
                addIfPresent(rows, timeline.settled.finished());
            }
            timeline.state.apply(change);
        }
        return new Folded(timeline.endWith(rows, timeline.tail(), true), timeline);
    }

    /** The changes that count, with their final instants and in the order in which they apply. */
    public static List<Change> counting(Rules rules, List<Change> changes) {
        return new Timeline(rules).inOrder(changes);
    }

    /** The changes are in order of arrival. Their effect is one step, from the rows before all to the rows after all. */
    public Appended append(List<Change> arrived) {
        List<Change> changes = new ArrayList<>(arrived.size());
        for (Change change : arrived) {
            if (!place(change, changes)) {
                return new Appended.NeedsFold(true);
            }
        }
        if (changes.isEmpty()) {
            return new Appended.Done(List.of());
        }
        changes.sort(Change.IN_ORDER);
        Tail before = tail();
        boolean newInstant = state.isAtNewInstant(changes.get(0));
        boolean hasEarlierRows = (newInstant ? before : settled).rows() > 1;
        List<Version> rows = new ArrayList<>();
        for (int i = 0; i < changes.size(); i++) {
            Change change = changes.get(i);
            if (!state.isInOrder(change)) {
                return new Appended.NeedsFold(true);
            }
            if (state.isAtNewInstant(change)) {
                settled = i == 0 ? before : tail();
                addIfPresent(rows, i == 0 ? null : settled.finished());
            }
            state.apply(change);
        }
        Tail after = tail();
        if (hasEarlierRows && !before.shared().equals(after.shared())) {
            return new Appended.NeedsFold(false);
        }
        return new Appended.Done(
                VersionChange.between(endWith(new ArrayList<>(2), before, !newInstant), endWith(rows, after, true)));
    }

    /** An attribute that was taken as null because a change called it unchanged and no earlier one gave its value. */
    public Optional<Attribute> unknownValue() {
        return Optional.ofNullable(state.unknownValue);
    }

    /** Adds the change with its final order, if it counts. False if only a fold can find that order. */
    private boolean place(Change arrived, List<Change> counting) {
        if (exclusions.mayConcern(arrived)) {
            return false;
        }
        if (!Ledger.isNeededFor(arrived)) {
            counting.add(arrived);
            return true;
        }
        Ledger ledger = ledger(arrived.source());
        Change placed = ledger.placeAtEnd(arrived);
        if (placed != null && ledger.counts(placed)) {
            counting.add(placed);
        }
        return placed != null;
    }

    private List<Change> inOrder(List<Change> changes) {
        List<Change> sorted = new ArrayList<>(changes.size());
        Map<Integer, List<Change>> toReconcile = new HashMap<>();
        exclusions = Exclusions.among(changes);
        for (Change change : exclusions.withoutWithdrawn(changes)) {
            (Ledger.isNeededFor(change)
                            ? toReconcile.computeIfAbsent(change.source(), source -> new ArrayList<>())
                            : sorted)
                    .add(change);
        }
        toReconcile.forEach((source, own) ->
                sorted.addAll(ledger(source).reconcile(own, rules.sources().get(source))));
        exclusions.removeSuperseded(sorted);
        sorted.sort(Change.IN_ORDER);
        return sorted;
    }

    Ledger ledger(int source) {
        Ledger ledger = ledgers[source];
        if (ledger == null) {
            ledger = new Ledger();
            ledgers[source] = ledger;
        }
        return ledger;
    }

    private Tail tail() {
        return Versioning.after(rules, settled, state);
    }

    /** Adds the rows of a tail, and fills in the shared columns of all. */
    private List<Version> endWith(List<Version> rows, Tail tail, boolean withFinished) {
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
