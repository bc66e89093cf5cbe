package io.dimstream.cli.internal.explain;

import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.Rules;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Says in words what each of a key's changes did to its versions. */
final class Effects {
    private record Moment(int source, long instant) {}

    private final Rules rules;
    private final List<Version> rows;
    private final List<Change.Withdrawal> withdrawals;
    private final NavigableMap<Long, Integer> byStart = new TreeMap<>();
    private final Map<Moment, Order> lastOfMoment = new HashMap<>();

    /** The changes that say something other than their source's change before. */
    private final Set<Moment> news = new HashSet<>();

    Effects(Rules rules, List<Version> rows, List<Change> stored, List<Change> counting) {
        this.rules = rules;
        this.rows = rows;
        this.withdrawals = stored.stream()
                .filter(Change.Withdrawal.class::isInstance)
                .map(Change.Withdrawal.class::cast)
                .toList();
        IntStream.range(0, rows.size()).forEach(i -> byStart.put(rows.get(i).from(), i));
        Map<Integer, Change> previous = new HashMap<>();
        for (Change change : counting) {
            lastOfMoment.put(moment(change), change.order());
            Change before = previous.put(change.source(), change);
            if (change instanceof Change.Upsert now
                    ? !(before instanceof Change.Upsert was && repeats(now, was))
                    : before instanceof Change.Upsert) {
                news.add(moment(change));
            }
        }
    }

    String ofUncounted(Change change) {
        if (withdrawals.stream().anyMatch(withdrawal -> withdrawal.cancels(change))) {
            return "withdrawn";
        }
        if (change instanceof Change.Delete && change.row() != null) {
            return "ignored, as its row did not hold the key";
        }
        return "ignored, as "
                + (change.capture() != null && change.capture().isSnapshot()
                        ? "the snapshot shows nothing new"
                        : "the adopted table covers that time");
    }

    String of(Change change) {
        long instant = moment(change).instant();
        if (!change.order().equals(lastOfMoment.get(moment(change)))) {
            return "overruled within its instant";
        }
        Map.Entry<Long, Integer> row = byStart.floorEntry(instant);
        boolean isNews = news.contains(moment(change));
        if (row != null
                && row.getKey() == instant
                && (isNews || !rules.options().collapse() || !change.order().isFromATopic())) {
            return "opened v" + (row.getValue() + 1);
        }
        if (!isNews) {
            return "changed nothing";
        }
        if (row == null || rows.get(row.getValue()).to() < instant) {
            return "kept, while the entity did not exist";
        }
        return (rows.get(row.getValue()).to() == instant ? "closed v" : "applied within v") + (row.getValue() + 1);
    }

    private boolean repeats(Change.Upsert now, Change.Upsert was) {
        List<Attribute> attributes = rules.sources().get(now.source()).attributes();
        return IntStream.range(0, attributes.size())
                .allMatch(i -> !now.sets(i)
                        || (was.sets(i)
                                && attributes
                                        .get(i)
                                        .type()
                                        .notDistinct(
                                                now.values().get(i),
                                                was.values().get(i))));
    }

    private Moment moment(Change change) {
        return new Moment(change.source(), rules.options().round(change.order().instant()));
    }
}
