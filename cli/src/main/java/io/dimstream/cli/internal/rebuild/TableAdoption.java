package io.dimstream.cli.internal.rebuild;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.ExistingTable;
import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.replay.Replay;
import io.dimstream.streams.internal.rules.Adoption;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.topics.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a table that another tool has kept, refuses it unless its history is sound, and turns its rows into changes. */
public final class TableAdoption {
    private static final int LISTED = 20;

    private final Definition definition;
    private final Connections connections;
    private final Layout layout;
    private final List<String> faults = new ArrayList<>();
    private long faultCount;
    private long rowCount;
    private long latest = Long.MIN_VALUE;
    private long cutOff;
    private long altered;

    public TableAdoption(Definition definition, Connections connections) {
        this.definition = definition;
        this.connections = connections;
        this.layout = definition.layout();
    }

    /** Throws unless the table can be adopted as it is. The cut-off is by default the latest boundary in the table. */
    public String inspect(OptionalLong wantedCutOff, boolean mayAlter, boolean onlyLooking) throws SQLException {
        forEachKey(this::check);
        String table = layout.firstHistory().name().toString();
        if (faultCount > 0) {
            throw new Failure(
                    Failure.FAILED,
                    table + " cannot be adopted until " + Terminal.count(faultCount, "fault") + " in it "
                            + (faultCount == 1 ? "is" : "are") + " mended:\n  " + String.join("\n  ", faults)
                            + (faultCount > LISTED ? "\n  ..." : ""));
        }
        if (rowCount == 0) {
            throw Failure.wrongUsage(table + " has no rows to adopt; use `dimstream rebuild`");
        }
        if (wantedCutOff.isEmpty() && latest > Micros.of(Instant.now()) + Micros.PER_DAY) {
            throw Failure.wrongUsage(
                    table + " has a boundary at " + Micros.format(latest)
                            + ", and every change until then would be ignored. If that is how it marks an open row, set it as \"end\" under history; otherwise confirm it with --cut-off");
        }
        cutOff = wantedCutOff.orElse(latest);
        if (cutOff < latest) {
            throw Failure.wrongUsage(table + " has a boundary at " + Micros.format(latest)
                    + ", after the cut-off; choose that time or a later one");
        }
        if (altered > 0 && !mayAlter && !onlyLooking) {
            throw Failure.wrongUsage(
                    "the definition's rules would change " + Terminal.count(altered, "row") + " of " + table
                            + ", as scd: 1, grain or lineage can. Nothing was changed. Mend the definition, or add --yes.");
        }

        return Terminal.count(rowCount, "row") + " of " + table + " stand for all changes to their keys up to "
                + Micros.format(cutOff) + ".";
    }

    void addTo(Replay replay) throws SQLException {
        forEachKey((key, rows) -> Adoption.changes(definition.rules(), rows, cutOff)
                .forEach(change -> replay.add(new Decoded.Keyed(key, change))));
    }

    private void check(BusinessKey key, List<Version> rows) {
        HistoryOptions options = definition.rules().options();
        long before = faultCount;
        if (rows.stream().filter(row -> row.to() == options.end()).count() > 1) {
            fault(key, "has more than one open row");
        }
        for (int i = 0; i < rows.size() && faultCount == before; i++) {
            Version row = rows.get(i);
            if (row.from() < options.start() || row.to() > options.end() || row.to() < row.from()) {
                fault(
                        key,
                        "has a row that is undated, ends before it starts, or lies outside the history's start and end");
            } else if (i > 0 && rows.get(i - 1).to() > row.from()) {
                fault(key, "has rows that overlap at " + Micros.format(row.from()));
            }
            latest = Math.max(latest, row.to() == options.end() ? row.from() : row.to());
        }
        rowCount += rows.size();
        if (faultCount == before) {
            Set<Version> given = new HashSet<>(
                    Timeline.fold(definition.rules(), Adoption.changes(definition.rules(), rows, latest))
                            .rows()
                            .stream()
                            .map(this::asStored)
                            .toList());
            altered += rows.stream()
                    .map(this::asStored)
                    .filter(row -> !given.contains(row))
                    .count();
        }
    }

    private Version asStored(Version row) {
        Values values = row.values().copy();
        IntStream.range(0, values.size())
                .filter(i -> layout.firstHistory()
                        .omit()
                        .contains(layout.payload().get(i).name()))
                .forEach(i -> values.set(i, null));
        return new Version(row.from(), row.to(), values);
    }

    private void fault(BusinessKey key, String what) {
        if (faultCount++ < LISTED) {
            faults.add(key.describe(layout.key()) + " " + what);
        }
    }

    private void forEachKey(BiConsumer<BusinessKey, List<Version>> action) throws SQLException {
        List<Values> rows = new ArrayList<>();
        Runnable flush = () -> {
            if (!rows.isEmpty()) {
                action.accept(
                        layout.keyOf(rows.get(0)),
                        rows.stream().map(this::version).toList());
                rows.clear();
            }
        };
        try (Connection connection = connections.openDatabase()) {
            ExistingTable.read(connection, layout, Names.of(definition, connections.kafka()).stream(), row -> {
                if (!rows.isEmpty() && !layout.keyOf(row).equals(layout.keyOf(rows.get(0)))) {
                    flush.run();
                }
                rows.add(row);
            });
        }
        flush.run();
    }

    private Version version(Values row) {
        Values payload = new Values(layout.payload().size());
        IntStream.range(0, payload.size()).forEach(i -> payload.set(i, row.get(layout.payloadIndex() + i)));
        return new Version(instant(row.get(layout.fromIndex())), instant(row.get(layout.toIndex())), payload);
    }

    /** Null and the infinities become a time that no history holds. */
    private static long instant(byte @Nullable [] value) {
        return value == null || BigEndian.toLong(value) == Long.MIN_VALUE || BigEndian.toLong(value) == Long.MAX_VALUE
                ? Long.MIN_VALUE
                : ColumnTypes.TIMESTAMPTZ.toMicros(value);
    }
}
