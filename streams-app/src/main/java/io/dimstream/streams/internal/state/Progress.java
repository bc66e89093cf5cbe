package io.dimstream.streams.internal.state;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import org.apache.kafka.common.utils.Bytes;

/**
 * How far one partition has come. It is committed with the events that it counts, so its changelog tells an outsider
 * what the sink has yet to write.
 *
 *
 * @param events the number of events written, which is the next event's sequence number
 * @param queued the number of times that a key has joined the repair queue
 * @param repaired the number of times that a key has left it
 */
public record Progress(long events, long queued, long repaired) {
    private static final int FORMAT = 1;

    /** The one key of its store. */
    public static final Bytes KEY = Bytes.wrap(new byte[] {'P'});

    public static Progress read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        if (in.readByte() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        return new Progress(in.readVarLong(), in.readVarLong(), in.readVarLong());
    }

    public byte[] toBytes() {
        ByteWriter out = new ByteWriter(32);
        out.writeByte(FORMAT);

        out.writeVarLong(events);
        out.writeVarLong(queued);
        out.writeVarLong(repaired);
        return out.toByteArray();
    }

    public long awaitingRepair() {
        return queued - repaired;
    }
}
