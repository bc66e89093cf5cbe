package io.dimstream.schemas.internal.bytes;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A growable big-endian buffer. Unlike the JDK's streams it takes no lock and throws no checked exception. */
public final class ByteWriter {
    private byte[] buffer;
    private int size;

    public ByteWriter(int capacity) {
        buffer = new byte[capacity];
    }

    public void writeByte(int value) {
        reserve(1);
        buffer[size++] = (byte) value;
    }

    public void writeShort(int value) {
        writeByte(value >> 8);
        writeByte(value);
    }

    public void writeInt(int value) {
        reserve(Integer.BYTES);
        BigEndian.INT.set(buffer, size, value);
        size += Integer.BYTES;
    }

    public void writeLong(long value) {
        reserve(Long.BYTES);
        BigEndian.LONG.set(buffer, size, value);
        size += Long.BYTES;
    }

    /** Seven bits a byte, so that small numbers take little room. */
    public void writeVarLong(long value) {
        reserve(10);
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            buffer[size++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        buffer[size++] = (byte) rest;
    }

    public void write(byte[] bytes) {
        write(bytes, 0, bytes.length);
    }

    public void write(byte[] bytes, int offset, int length) {
        reserve(length);
        System.arraycopy(bytes, offset, buffer, size, length);
        size += length;
    }

    /** The length, then the bytes. */
    public void writeSized(byte[] bytes) {
        writeVarLong(bytes.length);
        write(bytes);
    }

    public void writeNullable(byte @Nullable [] bytes) {
        if (bytes == null) {
            writeByte(0);
        } else {
            writeVarLong(bytes.length + 1L);
            write(bytes);
        }
    }

    /** A value as PostgreSQL frames it in binary COPY and in arrays. */
    public void writeField(byte @Nullable [] bytes) {
        if (bytes == null) {
            writeInt(-1);
        } else {
            writeInt(bytes.length);
            write(bytes);
        }
    }

    /** In decimal digits. */
    public void writeDigits(long number) {
        reserve(20);
        size = NumberOutput.outputLong(number, buffer, size);
    }

    /** Removes the bytes from an offset on, and returns them. */
    public byte[] takeFrom(int offset) {
        byte[] taken = Arrays.copyOfRange(buffer, offset, size);
        size = offset;
        return taken;
    }

    public int size() {
        return size;
    }

    public void clear() {
        size = 0;
    }

    /** The live buffer, valid up to {@link #size()} and until the next write. */
    public byte[] array() {
        return buffer;
    }

    public byte[] toByteArray() {
        return Arrays.copyOf(buffer, size);
    }

    private void reserve(int more) {
        if (more > buffer.length - size) {
            buffer = Arrays.copyOf(buffer, Math.max(buffer.length * 2, Math.addExact(size, more)));
        }
    }
}
