package io.dimstream.streams.internal.topology;

import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** What becomes of a source record. */
record Routed(Way way, @Nullable Bytes value) {
    enum Way {
        /** In a pack of changes, by its canonical business key. */
        TO_KEY,
        /** As a change, under its source and row. */
        TO_ROW,
        /** As it came. */
        TO_DEAD_LETTERS
    }
}
