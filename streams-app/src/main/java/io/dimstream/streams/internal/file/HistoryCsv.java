package io.dimstream.streams.internal.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints whole rows as CSV under a header. Null is an empty cell, and empty text is a pair of quotes. */
public final class HistoryCsv implements Flushable {
    private final List<Column> columns;
    private final CsvWriter csv;

    public HistoryCsv(Layout layout, OutputStream out) {
        columns = layout.columns();
        csv = CsvWriter.builder()
                .lineDelimiter(LineDelimiter.LF)
                .quoteStrategy(QuoteStrategies.EMPTY)
                .bufferSize(64 * 1024)
                .build(out, UTF_8);
        csv.writeRecord(columns.stream().map(Column::name).toList());
    }

    public void write(Values row) {
        @Nullable String[] cells = new String[columns.size()];
        for (int i = 0; i < cells.length; i++) {
            byte[] value = row.get(i);
            cells[i] = value == null ? null : columns.get(i).type().format(value);
        }
        csv.writeRecord(cells);
    }

    @Override
    public void flush() throws IOException {
        csv.flush();
    }
}
