package io.dimstream.schemas.internal.bytes;

import java.nio.ByteBuffer;

/** Whole numbers as PostgreSQL sends them. */
public final class BigEndian {
    private BigEndian() {}

    public static byte[] ofInt(int value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
    }

    public static byte[] ofLong(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
    }

    /** A signed number of any width up to eight bytes. */
    public static long toLong(byte[] bytes) {
        long value = bytes[0];
        for (int i = 1; i < bytes.length; i++) {
            value = value << 8 | (bytes[i] & 0xFF);
        }
        return value;
    }
}
