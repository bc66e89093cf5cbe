package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import org.jspecify.annotations.Nullable;

/** A change's place among those of its key and source: by instant, then sequence, then position in the topic. */
public record Order(long instant, Sequence sequence, int partition, long offset) implements Comparable<Order> {
    /** The partition of a change that an operator added. Its offset is when that was done. */
    public static final int CORRECTED = Integer.MAX_VALUE;

    /** The partition of a change that stands for a row of an adopted table. Its offset is from its instant to the cut-off. */
    public static final int ADOPTED = Integer.MAX_VALUE - 1;

    /** A source's second topic numbers its partitions from here, and so on, so that a position never means two records. */
    public static final int PARTITIONS_PER_TOPIC = 1_000_000;

    public boolean isFromATopic() {
        return partition < ADOPTED;
    }

    @Override
    public int compareTo(Order other) {
        if (instant != other.instant) {
            return Long.compare(instant, other.instant);
        }
        int bySequence = sequence.compareTo(other.sequence);
        if (bySequence != 0) {
            return bySequence;
        }
        return partition != other.partition
                ? Integer.compare(partition, other.partition)
                : Long.compare(offset, other.offset);
    }

    public void write(ByteWriter out) {
        out.writeLong(instant);
        out.writeSized(sequence.bytes());
        out.writeVarLong(partition);
        out.writeVarLong(offset);
    }

    static void writeNullable(@Nullable Order order, ByteWriter out) {
        out.writeByte(order == null ? 0 : 1);
        if (order != null) {
            order.write(out);
        }
    }

    static @Nullable Order readNullable(ByteReader in) {
        return in.readByte() == 0 ? null : read(in);
    }

    public static Order read(ByteReader in) {
        return new Order(in.readLong(), Sequence.of(in.readSized()), in.readVarInt(), in.readVarLong());
    }
}
