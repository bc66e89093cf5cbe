package io.dimstream.schemas.internal.type;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;

/** A type that can be part of a business key. */
public sealed interface KeyType extends ColumnType
        permits TextType, CountedType, NumericType, DoubleType, BooleanType, UuidType, ByteaType {
    /** Writes bytes that are equal for equal values, sort as the values do, and show where they end. */
    void writeKey(byte[] value, ByteWriter out);

    byte[] readKey(ByteReader in);
}
