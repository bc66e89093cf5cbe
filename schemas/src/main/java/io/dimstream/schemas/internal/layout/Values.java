package io.dimstream.schemas.internal.layout;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A fixed row of column values, each in PostgreSQL's binary form or null. Equal when the bytes are. */
public final class Values {
    private final byte[][] cells;

    public Values(int size) {
        this(new byte[size][]);
    }

    private Values(byte[][] cells) {
        this.cells = cells;
    }

    public int size() {
        return cells.length;
    }

    public byte @Nullable [] get(int index) {
        return cells[index];
    }

    public byte[] require(int index) {
        return requireNonNull(cells[index]);
    }

    public void set(int index, byte @Nullable [] value) {
        cells[index] = value;
    }

    public Values copy() {
        return new Values(cells.clone());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Values values && Arrays.deepEquals(cells, values.cells);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(cells);
    }
}
