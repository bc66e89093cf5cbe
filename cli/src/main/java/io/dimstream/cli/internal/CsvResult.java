package io.dimstream.cli.internal;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.file.HistoryCsv;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.function.Consumer;

/** A table on its way out as CSV, with progress. Nothing is written before the first rows or {@link #finish}. */
public final class CsvResult implements Consumer<Values> {
    private static final int CHUNK_BYTES = 64 * 1024;

    private final HistoryCsv waiting;
    private final OutputStream out;
    private final Terminal terminal;
    private long rows;

    public CsvResult(Layout layout, OutputStream out, Terminal terminal) {
        this.waiting = new HistoryCsv(layout).addHeader();
        this.out = out;
        this.terminal = terminal;
    }

    @Override
    public void accept(Values row) {
        waiting.add(row);
        if (waiting.bytes() >= CHUNK_BYTES) {
            write(waiting);
        }
    }

    /** Takes rows that are printed already. */
    public void write(HistoryCsv printed) {
        try {
            rows += waiting.moveTo(out) + printed.moveTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        terminal.progress(() -> "Wrote " + Terminal.count(rows, "row"));
    }

    /** Returns the number of rows. */
    public long finish() throws IOException {
        terminal.clearProgress();
        rows += waiting.moveTo(out);
        out.flush();
        return rows;
    }
}
