package io.dimstream.schemas.internal.layout;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.type.KeyType;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A business key in canonical bytes: equal keys are equal bytes, and the bytes sort as the keys do. */
public final class BusinessKey implements Comparable<BusinessKey> {
    /** Leaves room for from_ts and padding in PostgreSQL's 2,704 bytes for an index entry. */
    public static final int MAX_BYTES = 2000;

    private final byte[] bytes;

    public BusinessKey(byte[] bytes) {
        this.bytes = bytes;
    }

    public static BusinessKey of(List<Column> columns, Values values) {
        ByteWriter out = new ByteWriter(32);
        for (int i = 0; i < columns.size(); i++) {
            ((KeyType) columns.get(i).type()).writeKey(values.require(i), out);
        }
        return new BusinessKey(out.toByteArray());
    }

    public static @Nullable BusinessKey ofNullable(byte @Nullable [] bytes) {
        return bytes == null ? null : new BusinessKey(bytes);
    }

    /** For messages: {@code region=eu, id=7}. */
    public String describe(List<Column> columns) {
        Values values = values(columns);
        return IntStream.range(0, columns.size())
                .mapToObj(
                        i -> columns.get(i).name() + "=" + columns.get(i).type().format(values.require(i)))
                .collect(joining(", "));
    }

    public Values values(List<Column> columns) {
        ByteReader in = new ByteReader(bytes);
        Values values = new Values(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            values.set(i, ((KeyType) columns.get(i).type()).readKey(in));
        }
        return values;
    }

    /** Stands for a forgotten key, which must be recognised without being kept. */
    public String digest() {
        return HexFormat.of().formatHex(VersionIds.sha256().digest(bytes));
    }

    public byte[] bytes() {
        return bytes;
    }

    @Override
    public int compareTo(BusinessKey other) {
        return Arrays.compareUnsigned(bytes, other.bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BusinessKey key && Arrays.equals(bytes, key.bytes);
    }

    /** Not {@code Arrays.hashCode}, under which a million consecutive numbers share 23,000 hashes. */
    @Override
    public int hashCode() {
        int hash = 0;
        for (byte next : bytes) {
            hash = (hash ^ next) * 0x01000193;
        }
        return hash;
    }
}
