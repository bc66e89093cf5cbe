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

    /** What became of a change that was offered to the end of a timeline. */
    public sealed interface Appended {
        record Done(List<VersionChange> effect) implements Appended {}

        /**
         * The timeline is spent, and only {@link #fold} can say what the change does.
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
        Tail tail = timeline.tail();
        addIfPresent(rows, tail.finished());
        addIfPresent(rows, tail.last());
        rows.replaceAll(row -> Versioning.complete(rules, row, tail.shared()));
        return new Folded(rows, timeline);
    }

    /** The changes that count, with their final instants and in the order in which they apply. */
    public static List<Change> counting(Rules rules, List<Change> changes) {
        return new Timeline(rules).inOrder(changes);
    }

    public Appended append(Change arrived) {
        if (exclusions.mayConcern(arrived)) {
            return new Appended.NeedsFold(true);
        }
        Change change = arrived;
        if (Ledger.isNeededFor(arrived)) {
            Ledger ledger = ledger(arrived.source());
            change = ledger.placeAtEnd(arrived);
            if (change != null && !ledger.counts(change)) {
                return new Appended.Done(List.of());
            }
        }
        if (change == null || !state.isInOrder(change)) {
            return new Appended.NeedsFold(true);
        }
        Tail before = tail();
        boolean newInstant = state.isAtNewInstant(change);
        if (newInstant) {
            settled = before;
        }
        state.apply(change);
        Tail after = tail();
        if (settled.rows() > 1 && !before.shared().equals(after.shared())) {
            return new Appended.NeedsFold(false);
        }
        return new Appended.Done(VersionChange.between(openRows(before, !newInstant), openRows(after, true)));
    }

    /** An attribute that was taken as null because a change called it unchanged and no earlier one gave its value. */
    public Optional<Attribute> unknownValue() {
        return Optional.ofNullable(state.unknownValue);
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
