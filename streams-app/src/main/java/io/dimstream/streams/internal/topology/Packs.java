package io.dimstream.streams.internal.topology;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.sort.KeyedBytes;
import io.dimstream.streams.internal.state.UnusableStateException;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Gathers changes for the same partition into one record, as a record costs Kafka far more than a change's bytes do. A
 * pack goes under the key of its first change, and holds its format and then each key and change with their lengths.
 */
public final class Packs {
    private static final int FORMAT = 1;

    /** Kafka Streams buffers by the number of records, so they stay small. */
    private static final int FULL_BYTES = 2048;

    private final BiConsumer<byte[], byte[]> out;
    private final int fullBytes;
    private final ByteWriter[] packs;

    /** Without a number of partitions, each change goes at once. */
    Packs(OptionalInt partitions, BiConsumer<byte[], byte[]> out) {
        this.out = out;
        this.fullBytes = partitions.isPresent() ? FULL_BYTES : 0;
        this.packs = Stream.generate(() -> new ByteWriter(0))
                .limit(partitions.orElse(1))
                .toArray(ByteWriter[]::new);
    }

    /** As Kafka's default partitioner has it. */
    public static int partitionOf(BusinessKey key, int partitions) {
        return Utils.toPositive(Utils.murmur2(key.bytes())) % partitions;
    }

    public static void forEach(byte[] pack, BiConsumer<BusinessKey, byte[]> action) {
        ByteReader in = open(pack);
        while (in.hasMore()) {
            action.accept(new BusinessKey(in.readSized()), in.readSized());
        }
    }

    /** Adds each change with its length, so that the changes of a key can be told apart. */
    static void unpack(byte[] pack, KeyedBytes changes) {
        ByteReader in = open(pack);
        while (in.hasMore()) {
            byte[] key = in.readSized();
            int start = in.position();
            in.skip(in.readVarInt());
            changes.add(key, pack, start, in.position() - start);
        }
    }

    void add(BusinessKey key, byte[] change) {
        int partition = partitionOf(key, packs.length);
        if (change.length > FULL_BYTES) {
            send(partition);
        }
        ByteWriter pack = packs[partition];
        if (pack.size() == 0) {
            pack.writeByte(FORMAT);
        }
        pack.writeSized(key.bytes());
        pack.writeSized(change);
        if (pack.size() > fullBytes) {
            send(partition);
        }
    }

    void sendAll() {
        IntStream.range(0, packs.length).forEach(this::send);
    }

    private void send(int partition) {
        if (packs[partition].size() > 0) {
            byte[] pack = packs[partition].toByteArray();
            packs[partition] = new ByteWriter(Math.min(pack.length, FULL_BYTES) + 256);
            out.accept(open(pack).readSized(), pack);
        }
    }

    private static ByteReader open(byte[] pack) {
        ByteReader in = new ByteReader(pack);
        if (in.readByte() != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        return in;
    }
}
