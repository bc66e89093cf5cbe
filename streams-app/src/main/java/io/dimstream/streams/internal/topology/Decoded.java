package io.dimstream.streams.internal.topology;

import io.dimstream.streams.internal.rules.Change;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** What becomes of a source record. */
sealed interface Decoded {
    /** Goes to the repartition topic under its canonical key. */
    record Accepted(Change change) implements Decoded {}

    /** Goes to the dead-letter topic as it came. */
    record Rejected(@Nullable Bytes value) implements Decoded {}
}
