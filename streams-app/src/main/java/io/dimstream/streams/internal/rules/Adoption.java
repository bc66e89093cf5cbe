package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.schemas.internal.type.ColumnTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the rows that another tool made for one key into changes that give those rows. */
public final class Adoption {
    private Adoption() {}

    /** The rows are in order and do not overlap. None of their boundaries lies after the cut-off. */
    public static List<Change> changes(Rules rules, List<Version> rows, long cutOff) {
        List<Change> changes = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            Version row = rows.get(i);
            boolean deleted = rules.isDeleted != Rules.NONE
                    && Arrays.equals(row.values().get(rules.isDeleted), ColumnTypes.BOOLEAN.of(true));
            changes.addAll(at(rules, row.from(), deleted ? null : row, cutOff));
            if (row.to() < rules.options().end()
                    && (i + 1 == rows.size() || rows.get(i + 1).from() > row.to())) {
                changes.addAll(at(rules, row.to(), null, cutOff));
            }
        }
        return changes;
    }

    /** A source with only nulls is taken not to be live, or it would keep the entity alive after the others' deletes. */
    private static List<Change> at(Rules rules, long instant, @Nullable Version row, long cutOff) {
        Order order = new Order(instant, Sequence.NONE, Order.ADOPTED, cutOff - instant);
        List<Change> changes = new ArrayList<>();
        for (int source = 0; source < rules.sources().size(); source++) {
            Values values = new Values(rules.sources().get(source).attributes().size());
            boolean live = row != null && rules.sources().get(source).required();
            for (int i = 0; row != null && i < values.size(); i++) {
                Rules.Slot slot = rules.slots[rules.firstSlots[source] + i];
                values.set(i, row.values().get(slot.own() != Rules.NONE ? slot.own() : slot.shared()));
                live |= values.get(i) != null;
            }
            changes.add(
                    live
                            ? new Change.Upsert(source, order, null, null, values)
                            : new Change.Delete(source, order, null, null));
        }
        if (row != null && changes.stream().noneMatch(Change.Upsert.class::isInstance)) {
            changes.set(
                    0,
                    new Change.Upsert(
                            0,
                            order,
                            null,
                            null,
                            new Values(rules.sources().get(0).attributes().size())));
        }
        return changes;
    }
}
