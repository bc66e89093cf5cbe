package io.dimstream.streams.internal.state;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.SourceRules;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A change as bytes, for the repartition topic, the state and the sorted pass. Sources are named by id and values are
 * in order of attribute name, so the bytes outlive a reordered or extended definition.
 */
public final class ChangeCodec {
    // The first byte is both the format's version and the kind of change.
    private static final int UPSERT_V1 = 1;
    private static final int DELETE_V1 = 2;

    private static final int NULL = 0;
    private static final int UNCHANGED = 1;
    private static final int LENGTH_BIAS = 2;

    private final int[] sourceIds;
    private final int[][] attributesByName;

    public ChangeCodec(Rules rules) {
        sourceIds = rules.sources().stream().mapToInt(SourceRules::id).toArray();
        attributesByName = rules.sources().stream().map(ChangeCodec::byName).toArray(int[][]::new);
    }

    public byte[] toBytes(Change change) {
        ByteWriter out = new ByteWriter(96);
        write(change, out);
        return out.toByteArray();
    }

    public void write(Change change, ByteWriter out) {
        out.writeByte(change instanceof Change.Upsert ? UPSERT_V1 : DELETE_V1);
        out.writeInt(sourceIds[change.source()]);
        change.order().write(out);
        if (change instanceof Change.Upsert upsert) {
            out.writeVarLong(upsert.values().size());
            for (int attribute : attributesByName[change.source()]) {
                byte[] value = upsert.values().get(attribute);
                if (value == null || !upsert.sets(attribute)) {
                    out.writeByte(value == null ? NULL : UNCHANGED);
                } else {
                    out.writeVarLong((long) value.length + LENGTH_BIAS);
                    out.write(value);
                }
            }
        }
    }

    public Change read(ByteReader in) {
        int kind = in.readByte();
        if (kind != UPSERT_V1 && kind != DELETE_V1) {
            throw UnusableStateException.newerFormat();
        }
        int source = sourceWithId(in.readInt());
        Order order = Order.read(in);
        if (kind == DELETE_V1) {
            return new Change.Delete(source, order);
        }
        Values values = new Values(in.readVarInt());
        if (values.size() != attributesByName[source].length) {
            throw UnusableStateException.otherDefinition();
        }
        for (int attribute : attributesByName[source]) {
            int mark = in.readVarInt();
            if (mark != NULL) {
                values.set(attribute, mark == UNCHANGED ? Change.Upsert.unchanged() : in.read(mark - LENGTH_BIAS));
            }
        }
        return new Change.Upsert(source, order, values);
    }

    /** Adds changes that were written one after another. */
    public void readAll(ByteReader in, List<Change> changes) {
        while (in.hasMore()) {
            changes.add(read(in));
        }
    }

    private int sourceWithId(int id) {
        for (int source = 0; source < sourceIds.length; source++) {
            if (sourceIds[source] == id) {
                return source;
            }
        }
        throw UnusableStateException.otherDefinition();
    }

    private static int[] byName(SourceRules source) {
        return IntStream.range(0, source.attributes().size())
                .boxed()
                .sorted(Comparator.comparing(i -> source.attributes().get(i).name()))
                .mapToInt(Integer::intValue)
                .toArray();
    }
}
