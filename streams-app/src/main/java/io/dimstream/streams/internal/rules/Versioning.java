package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.schemas.internal.type.ColumnTypes;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What one instant does to the end of a history: the rules for versions, attribute kinds and lineage. */
final class Versioning {
    private final Rules rules;
    private final HistoryOptions options;
    private final Tail before;
    private final SourceState state;

    private Versioning(Rules rules, Tail before, SourceState state) {
        this.rules = rules;
        this.options = rules.options();
        this.before = before;
        this.state = state;
    }

    /** The tail that results if no further change comes at the state's instant. */
    static Tail after(Rules rules, Tail before, SourceState state) {
        return state.changed == 0 ? before : new Versioning(rules, before, state).next();
    }

    /** The row as the table has it, with its shared columns filled. */
    static Version complete(Rules rules, Version row, Values shared) {
        if (!rules.sharesValues) {
            return row;
        }
        Values values = row.values().copy();
        for (int i = 0; i < rules.slots.length; i++) {
            if (rules.slots[i].shared() != Rules.NONE) {
                values.set(rules.slots[i].shared(), shared.get(i));
            }
        }
        return new Version(row.from(), row.to(), values);
    }

    private Tail next() {
        Version last = before.last();
        if (state.entityExists()) {
            if (last == null
                    || !before.exists()
                    || !options.collapse()
                    || state.isAtAdoptedBoundary()
                    || trackedValueDiffers(last)) {
                return start(newVersion(last));
            }
            return extend(last, withUntrackedValues(last));
        }
        if (last == null || !options.deletedRows()) {
            Version closed = last == null ? null : close(last);
            return new Tail(null, closed, before.rows(), false, 0, before.shared());
        }
        Values repeated = last.values().copy();
        repeated.set(rules.isDeleted, ColumnTypes.BOOLEAN.of(true));
        return before.exists() ? start(repeated) : extend(last, repeated);
    }

    private Tail start(Values values) {
        Version last = before.last();
        long from = last == null && options.backdateFirst() ? options.start() : state.instant;
        addLineage(values, 0);
        Version opened = new Version(from, options.end(), values);
        Version finished = last == null ? null : close(last);
        return new Tail(finished, opened, before.rows() + 1, state.entityExists(), state.changed, sharedValues());
    }

    private Tail extend(Version last, Values values) {
        addLineage(values, before.lineage());
        Version extended = new Version(last.from(), last.to(), values);
        return new Tail(
                null, extended, before.rows(), before.exists(), before.lineage() | state.changed, sharedValues());
    }

    private Version close(Version row) {
        return row.to() == options.end() ? row.endingAt(state.instant) : row;
    }

    private boolean trackedValueDiffers(Version last) {
        for (int i = 0; i < rules.slots.length; i++) {
            if (rules.slots[i].attribute().kind() == Attribute.Kind.TYPE_2 && differs(last, i)) {
                return true;
            }
        }
        return false;
    }

    private boolean differs(Version row, int attribute) {
        Rules.Slot slot = rules.slots[attribute];
        return !slot.attribute().type().notDistinct(row.values().get(slot.own()), state.attributes.get(attribute));
    }

    private Values newVersion(@Nullable Version last) {
        Values values = new Values(rules.width());
        for (int i = 0; i < rules.slots.length; i++) {
            Rules.Slot slot = rules.slots[i];
            if (slot.own() != Rules.NONE) {
                values.set(slot.own(), state.attributes.get(i));
            }
            if (slot.previous() != Rules.NONE && last != null) {
                values.set(slot.previous(), last.values().get(differs(last, i) ? slot.own() : slot.previous()));
            }
        }
        if (options.deletedRows()) {
            values.set(rules.isDeleted, ColumnTypes.BOOLEAN.of(false));
        }
        return values;
    }

    private Values withUntrackedValues(Version last) {
        Values values = last.values().copy();
        for (int i = 0; i < rules.slots.length; i++) {
            if (rules.slots[i].attribute().kind() == Attribute.Kind.UNTRACKED) {
                values.set(rules.slots[i].own(), state.attributes.get(i));
            }
        }
        return values;
    }

    private Values sharedValues() {
        if (!rules.sharesValues || !state.entityExists()) {
            return before.shared();
        }
        Values shared = before.shared().copy();
        for (int i = 0; i < rules.slots.length; i++) {
            Rules.Slot slot = rules.slots[i];
            boolean fixed = slot.attribute().kind() == Attribute.Kind.TYPE_0 && shared.get(i) != null;
            if (slot.shared() != Rules.NONE && state.isLive(slot.source()) && !fixed) {
                shared.set(i, state.attributes.get(i));
            }
        }
        return shared;
    }

    private void addLineage(Values values, long named) {
        if (!options.lineage()) {
            return;
        }
        values.set(rules.changedDate, ColumnTypes.TIMESTAMPTZ.of(state.instant));
        if ((state.changed & ~named) == 0) {
            return;
        }
        StringJoiner names = new StringJoiner(",");
        if (named != 0) {
            names.add(ColumnTypes.TEXT.format(values.require(rules.recordSource)));
        }
        for (long rest = state.changed & ~named; rest != 0; rest &= rest - 1) {
            names.add(rules.sources().get(Long.numberOfTrailingZeros(rest)).name());
        }
        values.set(rules.recordSource, ColumnTypes.TEXT.parse(names.toString()));
    }
}
