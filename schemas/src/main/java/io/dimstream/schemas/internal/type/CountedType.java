package io.dimstream.schemas.internal.type;

import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;

/** A type that PostgreSQL stores as a signed whole number. As keys all are eight bytes wide, so int 7 is bigint 7. */
public sealed interface CountedType extends KeyType permits IntegerType, DateType, TimeType, TimestampType {
    /** Whether the stored number has eight bytes and not four. */
    boolean wide();

    /** What to add to the stored number to count from 1970. */
    default long epoch() {
        return 0;
    }

    default byte[] ofCount(long count) {
        return wide() ? BigEndian.ofLong(count) : BigEndian.ofInt(Math.toIntExact(count));
    }

    @Override
    default void writeKey(byte[] value, ByteWriter out) {
        out.writeLong(BigEndian.toLong(value) ^ Long.MIN_VALUE);
    }

    @Override
    default byte[] readKey(ByteReader in) {
        return ofCount(in.readLong() ^ Long.MIN_VALUE);
    }

    @Override
    default boolean printsPlainly() {
        return true;
    }
}
