package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.TableName;
import java.util.List;

/**
 * One way in which a table differs from what it should hold.
 *
 * @param examples the first few rows, each by its key
 */
public record Difference(TableName table, Kind kind, long rows, List<String> examples) {
    public enum Kind {
        MISSING,
        EXTRA,
        DIFFERING,
        OVERLAPPING,
        DOUBLE_CURRENT
    }
}
