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

    public int remaining() {
        return bytes.length - position;
    }

    public int position() {
        return position;
    }

    public int readByte() {
        return bytes[position++] & 0xFF;
    }

    public short readShort() {
        return (short) (readByte() << 8 | readByte());
    }

    public int readInt() {
        position += Integer.BYTES;
        return (int) BigEndian.INT.get(bytes, position - Integer.BYTES);
    }

    public long readLong() {
        position += Long.BYTES;
        return (long) BigEndian.LONG.get(bytes, position - Long.BYTES);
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

    public void skip(int length) {
        position += length;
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
}
