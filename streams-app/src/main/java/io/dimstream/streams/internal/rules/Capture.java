package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import org.jspecify.annotations.Nullable;

/**
 * Where a change stands in its database's log, which may differ from the instant that it is dated by.
 *
 * @param at when it was committed or, for a snapshot, read
 * @param position its place among the changes of that moment
 */
public record Capture(Kind kind, long at, Sequence position) {
    /** Stored by its code. */
    public enum Kind {
        CREATE('c'),
        UPDATE('u'),
        DELETE('d'),
        /** A snapshot's row that is dated by when it was read. */
        SNAPSHOT('r'),
        /** A snapshot's row that is dated by one of its fields. */
        DATED_SNAPSHOT('s');

        private final char code;

        Kind(char code) {
            this.code = code;
        }
    }

    public boolean isSnapshot() {
        return kind == Kind.SNAPSHOT || kind == Kind.DATED_SNAPSHOT;
    }

    /** The order, moved if need be to just after a delete that this change follows in the log. */
    Order notBefore(@Nullable Order delete, Order order) {
        if (delete == null || isSnapshot() || order.compareTo(delete) > 0) {
            return order;
        }
        Sequence after = new Sequence.Builder()
                .add(delete.sequence())
                .addTime(at)
                .add(position)
                .build();
        return new Order(delete.instant(), after, order.partition(), order.offset());
    }

    public void write(ByteWriter out) {
        out.writeByte(kind.code);
        out.writeLong(at);
        out.writeSized(position.bytes());
    }

    public static Capture read(ByteReader in) {
        int code = in.readByte();
        for (Kind kind : Kind.values()) {
            if (kind.code == code) {
                return new Capture(kind, in.readLong(), Sequence.of(in.readSized()));
            }
        }
        throw new IllegalStateException("no kind of capture has the code " + code);
    }
}
