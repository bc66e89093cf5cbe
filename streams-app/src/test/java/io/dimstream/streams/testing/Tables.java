package io.dimstream.streams.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.decode.JsonFields;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.file.HistoryCsv;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.sort.SortedPass;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Tables as CSV text, which is how tests compare them. */
public final class Tables {
    private Tables() {}

    public static String bySortedPass(Definition definition, List<SourceRecord> records) throws IOException {
        return bySortedPass(definition, records, Long.MAX_VALUE);
    }

    public static String bySortedPass(Definition definition, List<SourceRecord> records, long memoryBudget)
            throws IOException {
        return csv(definition.layout(), rowsBySortedPass(definition, records, memoryBudget));
    }

    public static List<Values> rowsBySortedPass(Definition definition, List<SourceRecord> records, long memoryBudget)
            throws IOException {
        try (SortedPass pass = new SortedPass(definition, memoryBudget)) {
            long offset = 0;
            for (SourceRecord record : records) {
                Decoded change = new SourceDecoder(
                                definition, definition.source(record.source()).orElseThrow())
                        .decode(
                                JsonFields.parse(record.json().getBytes(UTF_8)),
                                SourceDecoder.NO_KEY,
                                new Origin(0, offset++, -1));
                if (change != null) {
                    pass.add(change);
                }
            }
            List<Values> rows = new ArrayList<>();
            pass.forEachRow(rows::add);
            return rows;
        }
    }

    public static String csv(Layout layout, Collection<Values> rows) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        HistoryCsv csv = new HistoryCsv(layout).addHeader();
        rows.forEach(csv::add);
        csv.moveTo(out);
        return out.toString(UTF_8);
    }

    public static String withoutVersionIds(String csv) {
        return csv.replaceAll("(?m)^(version_id|[0-9a-f-]{36}),", "");
    }
}
