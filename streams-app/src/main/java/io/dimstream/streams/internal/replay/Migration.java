package io.dimstream.streams.internal.replay;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.rules.SourceRules;
import io.dimstream.streams.internal.state.Meaning;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Carries changes that were stored under one definition over to another, and counts what cannot be carried. */
final class Migration {
    private static final int ABSENT = -1;

    private final Meaning before;
    private final Definition definition;
    private final List<Column> oldKey;
    private final List<Optional<Source>> sources;

    /** By old source: for each attribute of the new, the old one's place. */
    private final List<int[]> origins = new ArrayList<>();

    private final List<SourceRules> oldRules;

    /** By reason, the number of changes that lose something. */
    final SortedMap<String, Long> losses = new TreeMap<>();

    Migration(Meaning before, Definition definition) {
        this.before = before;
        this.definition = definition;
        this.oldKey = before.keyColumns();
        this.oldRules = before.sources().stream().map(Meaning.Src::rules).toList();
        this.sources = before.sources().stream()
                .map(source -> definition.source(source.name()))
                .toList();
        Meaning now = Meaning.of(definition);
        for (Meaning.Src source : before.sources()) {
            origins.add(now.source(source.name()).map(Meaning.Src::attributes).orElse(List.of()).stream()
                    .mapToInt(attribute -> origin(source, attribute))
                    .toArray());
        }
    }

    /** Empty for a source that is gone. */
    Optional<Source> source(Change stored) {
        return sources.get(stored.source());
    }

    /** Empty for a change that is lost whole. */
    Optional<Decoded> carry(Decoded stored) {
        Change change = stored.change();
        Optional<Source> source = source(change);
        HistoryOptions options = definition.rules().options();
        if (source.isEmpty()) {
            return lose("source " + before.sources().get(change.source()).name()
                    + " is gone (a source under a new name has only what its topic holds)");
        }
        if (change.order().instant() < options.start() || change.order().instant() >= options.end()) {
            return lose("they lie outside the history's start and end");
        }
        if (change instanceof Change.Delete
                && change.order().isFromATopic()
                && source.get().rules().ignoresDeletes()) {
            return lose("source " + source.get().name() + " ignores deletes");
        }
        BusinessKey key = stored instanceof Decoded.Keyed keyed ? keyed.key() : ((Decoded.OfRow) stored).key();
        Optional<BusinessKey> carried = Optional.ofNullable(key).flatMap(this::carry);
        if (key != null && carried.isEmpty()) {
            return lose("their key is not one of the new kind");
        }
        int index = source.get().index();
        Change moved = change instanceof Change.Upsert upsert
                ? new Change.Upsert(index, change.order(), change.row(), change.capture(), carry(upsert, source.get()))
                : new Change.Delete(index, change.order(), change.row(), change.capture());
        return Optional.of(
                stored instanceof Decoded.Keyed
                        ? new Decoded.Keyed(carried.orElseThrow(), moved)
                        : new Decoded.OfRow(carried.orElse(null), moved));
    }

    /** Parts are matched by name, and a renamed one by its place. */
    private Optional<BusinessKey> carry(BusinessKey key) {
        List<Column> columns = definition.layout().key();
        if (columns.equals(oldKey)) {
            return Optional.of(key);
        }
        List<String> oldNames = oldKey.stream().map(Column::name).toList();
        Values old = key.values(oldKey);
        Values values = new Values(columns.size());
        for (int i = 0; i < columns.size() && columns.size() == oldKey.size(); i++) {
            int from = oldNames.contains(columns.get(i).name())
                    ? oldNames.indexOf(columns.get(i).name())
                    : isRenamedKey(i) ? i : ABSENT;
            values.set(
                    i,
                    from == ABSENT
                            ? null
                            : convert(
                                    oldKey.get(from).type(),
                                    old.require(from),
                                    columns.get(i).type()));
        }
        return IntStream.range(0, values.size()).allMatch(i -> values.get(i) != null)
                ? Optional.of(BusinessKey.of(columns, values))
                : Optional.empty();
    }

    /** Whether a key has the same bytes under both definitions. */
    boolean keepsKeyBytes() {
        List<Column> columns = definition.layout().key();
        return columns.size() == oldKey.size()
                && IntStream.range(0, columns.size()).allMatch(i -> {
                    ColumnType type = columns.get(i).type();
                    return (columns.get(i).name().equals(oldKey.get(i).name()) || isRenamedKey(i))
                            && (type.equals(oldKey.get(i).type())
                                    || (type instanceof IntegerType
                                            && oldKey.get(i).type() instanceof IntegerType));
                });
    }

    /** A column under a new name is the old one only if the sources read it from the field of the old name. */
    private boolean isRenamedKey(int part) {
        return definition.sources().stream()
                .anyMatch(source -> FieldPath.looselyEqual(
                        oldKey.get(part).name(), source.key().get(part).path().name()));
    }

    private Values carry(Change.Upsert upsert, Source source) {
        int[] from = origins.get(upsert.source());
        List<Attribute> old = oldRules.get(upsert.source()).attributes();
        Values values = new Values(from.length);
        BitSet carried = new BitSet();
        for (int i = 0; i < from.length; i++) {
            byte[] value = from[i] == ABSENT ? null : upsert.values().get(from[i]);
            if (value != null) {
                values.set(
                        i,
                        upsert.sets(from[i])
                                ? convert(
                                        old.get(from[i]).type(),
                                        value,
                                        source.attributes().get(i).type())
                                : value);
                carried.set(from[i], values.get(i) != null);
            }
        }
        for (int i = 0; i < old.size(); i++) {
            if (upsert.values().get(i) != null && upsert.sets(i) && !carried.get(i)) {
                losses.merge("their value of " + old.get(i).name() + " has no column that can hold it", 1L, Long::sum);
            }
        }
        return values;
    }

    /** Null if the new type cannot hold it. */
    private static byte @Nullable [] convert(ColumnType from, byte[] value, ColumnType to) {
        try {
            return from.equals(to) ? value : to.parse(from.format(value));
        } catch (BadValueException e) {
            return null;
        }
    }

    private static int origin(Meaning.Src source, Meaning.Attr wanted) {
        List<Meaning.Attr> old = source.attributes();
        int byName = old.stream().map(Meaning.Attr::name).toList().indexOf(wanted.name());
        return byName != ABSENT
                ? byName
                : old.stream().map(Meaning.Attr::field).toList().indexOf(wanted.field());
    }

    private Optional<Decoded> lose(String reason) {
        losses.merge(reason, 1L, Long::sum);
        return Optional.empty();
    }
}
