package io.dimstream.cli.internal.rebuild;

import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.UncheckedSqlException;
import io.dimstream.connect.internal.sql.Difference;
import io.dimstream.connect.internal.sql.Reload;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.replay.GenerationWriter;
import io.dimstream.streams.internal.replay.Replay;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.RowTrack;
import io.dimstream.streams.internal.rules.Timeline;
import io.dimstream.streams.internal.sort.SortedPass;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Passes each key's history on to the database and, unless it is a dry run, to the new generation's topics. */
final class Load implements SortedPass.Listener {
    private static final int KEYS_PER_PROGRESS = 1 << 10;

    private final Layout layout;
    private final Reload tables;
    private final @Nullable GenerationWriter topics;
    private final Terminal terminal;
    private long keys;
    private long rows;

    Load(Layout layout, Reload tables, @Nullable GenerationWriter topics, Terminal terminal) {
        this.layout = layout;
        this.tables = tables;
        this.topics = topics;
        this.terminal = terminal;
    }

    @Override
    public void row(BusinessKey row, List<Decoded.OfRow> changes, RowTrack track) {
        if (topics != null) {
            topics.writeRow(row, changes, track);
        }
    }

    @Override
    public void key(BusinessKey key, List<Change> changes, Timeline.Folded history) {
        List<Values> wholeRows = layout.rows(key, history.rows());
        try {
            for (Values row : wholeRows) {
                tables.add(row);
            }
        } catch (SQLException e) {
            throw new UncheckedSqlException(e);
        }
        if (topics != null) {
            topics.writeKey(key, changes, history.timeline(), wholeRows);
        }
        rows += wholeRows.size();
        if (!wholeRows.isEmpty() && ++keys % KEYS_PER_PROGRESS == 0) {
            terminal.progress(() -> "Wrote " + Terminal.count(rows, "row"));
        }
    }

    void report(Replay replay, List<Difference> differences) {
        boolean dryRun = topics == null;
        terminal.print((dryRun ? "A rebuild would give " : "Rebuilt ") + Terminal.count(rows, "version") + " of "
                + Terminal.count(keys, "key") + " from " + Terminal.count(replay.changes(), "change")
                + (replay.expired() == 0
                        ? "."
                        : ", " + String.format(Locale.ROOT, "%,d", replay.expired())
                                + " of them known only to the state."));
        for (Table table : dryRun || !differences.isEmpty() ? layout.tables() : List.<Table>of()) {
            ToLongFunction<Difference.Kind> count = kind -> differences.stream()
                    .filter(found -> found.table().equals(table.name()) && found.kind() == kind)
                    .mapToLong(Difference::rows)
                    .sum();
            terminal.print(String.format(
                    Locale.ROOT,
                    dryRun
                            ? "%s: %,d to add, %,d to change, %,d to remove."
                            : "%s: %,d added, %,d changed, %,d removed.",
                    table.name(),
                    count.applyAsLong(Difference.Kind.MISSING),
                    count.applyAsLong(Difference.Kind.DIFFERING),
                    count.applyAsLong(Difference.Kind.EXTRA)));
        }
    }
}
