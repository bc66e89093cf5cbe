package io.dimstream.cli.internal;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.file.HistoryCsv;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/** A table on its way out as CSV, with progress. Nothing is written before the first row or {@link #finish}. */
public final class CsvResult implements Consumer<Values> {
    private static final int ROWS_PER_PROGRESS = 1 << 16;

    private final HistoryCsv csv;
    private final Terminal terminal;
    private long rows;

    public CsvResult(Layout layout, OutputStream out, Terminal terminal) {
        this.csv = new HistoryCsv(layout, out);
        this.terminal = terminal;
    }

    @Override
    public void accept(Values row) {
        csv.write(row);
        if (++rows % ROWS_PER_PROGRESS == 0) {
            terminal.progress(() -> "Wrote " + Terminal.count(rows, "row"));
        }
    }

    /** Returns the number of rows. */
    public long finish() throws IOException {
        terminal.clearProgress();
        csv.flush();
        return rows;
    }
}
