package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import org.jspecify.annotations.Nullable;

/** A change's place among those of its key and source: by instant, then sequence, then position in the topic. */
public record Order(long instant, Sequence sequence, int partition, long offset) implements Comparable<Order> {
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
