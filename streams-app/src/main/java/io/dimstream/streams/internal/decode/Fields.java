package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.streams.internal.definition.FieldPath;
import org.jspecify.annotations.Nullable;

/** The fields of one record, whatever it was read from. */
public interface Fields {
    /** Null if the record has no such field; a field that is null gives a null node. */
    @Nullable
    JsonNode get(FieldPath path);

    /** Whether the record is from Debezium and has no schema, so that a decimal may be its unscaled bytes in base64. */
    default boolean mayHoldUnscaledDecimals() {
        return false;
    }

    /** Whether the whole value is null, which is how a file spells a tombstone. */
    default boolean isNull() {
        return false;
    }
}
