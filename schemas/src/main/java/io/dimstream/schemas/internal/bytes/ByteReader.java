package io.dimstream.schemas.internal.bytes;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads what {@link ByteWriter} wrote. */
public final class ByteReader {
    private final byte[] bytes;
    private int position;

    public ByteReader(byte[] bytes) {
        this.bytes = bytes;
    }

    public boolean hasMore() {
        return position < bytes.length;
    }

    public int readByte() {
        return bytes[position++] & 0xFF;
    }

    public short readShort() {
        return (short) readFixed(Short.BYTES);
    }

    public int readInt() {
        return (int) readFixed(Integer.BYTES);
    }

    public long readLong() {
        return readFixed(Long.BYTES);
    }

    public long readVarLong() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[position++];
            value |= (long) (next & 0x7F) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    public int readVarInt() {
        return Math.toIntExact(readVarLong());
    }

    public byte[] read(int length) {
        Objects.checkFromIndexSize(position, length, bytes.length);
        position += length;
        return Arrays.copyOfRange(bytes, position - length, position);
    }

    public byte[] readSized() {
        return read(readVarInt());
    }

    public byte @Nullable [] readNullable() {
        int length = readVarInt();
        return length == 0 ? null : read(length - 1);
    }

    public byte @Nullable [] readField() {
        int length = readInt();
        return length < 0 ? null : read(length);
    }

    public byte[] readRest() {
        return read(bytes.length - position);
    }

    private long readFixed(int width) {
        long value = 0;
        for (int i = 0; i < width; i++) {
            value = value << 8 | (bytes[position++] & 0xFF);
        }
        return value;
    }
}
