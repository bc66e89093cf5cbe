package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.type.ColumnType;
import org.jspecify.annotations.Nullable;

/**
 * A column that one source owns.
 *
 * @param previous the name of the type 3 column, if there is one
 * @param current the name of the type 6 column, if there is one
 */
public record Attribute(
        String name,
        ColumnType type,
        Kind kind,
        @Nullable String previous,
        @Nullable String current) {
    public enum Kind {
        /** Every row has the earliest value that is not null. */
        TYPE_0,
        /** Every row has the latest value. */
        TYPE_1,
        /** A new value opens a version. */
        TYPE_2,
        /** A row has the last value within its own range. */
        UNTRACKED
    }
}
