package io.dimstream.streams.internal.state;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.rules.Capture;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.SourceRules;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A change as bytes, for the repartition topic, the state and the sorted pass. Sources are named by id and values are
 * in order of attribute name, so the bytes do not depend on the rest of the definition.
 */
public final class ChangeCodec {
    // The first byte has the format's version in its high half, and these flags in its low half.
    private static final int FORMAT = 1;
    private static final int DELETE = 1;
    private static final int HAS_ROW = 2;
    private static final int HAS_CAPTURE = 4;
    private static final int WITHDRAWAL = 8;

    private static final int NULL = 0;
    private static final int UNCHANGED = 1;
    private static final int LENGTH_BIAS = 2;

    private final int[] sourceIds;
    private final int[][] attributesByName;

    public ChangeCodec(Rules rules) {
        this(rules.sources());
    }

    public ChangeCodec(List<SourceRules> sources) {
        sourceIds = sources.stream().mapToInt(SourceRules::id).toArray();
        attributesByName = sources.stream().map(ChangeCodec::byName).toArray(int[][]::new);
    }

    /** What the changes that are folded together share: their business key, or their source and row. */
    public BusinessKey groupOf(Decoded decoded) {
        if (decoded instanceof Decoded.Keyed keyed) {
            return keyed.key();
        }
        return rowGroup(decoded.change());
    }

    BusinessKey rowGroup(Change change) {
        ByteWriter out = new ByteWriter(32);
        out.writeInt(sourceIds[change.source()]);
        out.write(requireNonNull(change.row()).bytes());
        return new BusinessKey(out.toByteArray());
    }

    public byte[] toBytes(Decoded decoded) {
        ByteWriter out = new ByteWriter(96);
        write(decoded, out);
        return out.toByteArray();
    }

    /** Without what {@link #groupOf} gives. */
    public void write(Decoded decoded, ByteWriter out) {
        if (decoded instanceof Decoded.OfRow ofRow) {
            out.writeNullable(ofRow.key() == null ? null : ofRow.key().bytes());
        }
        write(decoded.change(), out);
    }

    public Decoded.OfRow readOfRow(ByteReader in) {
        return new Decoded.OfRow(BusinessKey.ofNullable(in.readNullable()), read(in));
    }

    public void write(Change change, ByteWriter out) {
        BusinessKey row = change.row();
        Capture capture = change.capture();
        int flags = (change instanceof Change.Delete ? DELETE : change instanceof Change.Withdrawal ? WITHDRAWAL : 0)
                | (row == null ? 0 : HAS_ROW)
                | (capture == null ? 0 : HAS_CAPTURE);
        out.writeByte((FORMAT << 4) | flags);
        out.writeInt(sourceIds[change.source()]);
        change.order().write(out);
        if (row != null) {
            out.writeSized(row.bytes());
        }
        if (capture != null) {
            capture.write(out);
        }
        if (change instanceof Change.Upsert upsert) {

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
        int flags = in.readByte();
        if (flags >> 4 != FORMAT) {
            throw UnusableStateException.newerFormat();
        }
        int source = sourceWithId(in.readInt());
        Order order = Order.read(in);
        BusinessKey row = (flags & HAS_ROW) == 0 ? null : new BusinessKey(in.readSized());
        Capture capture = (flags & HAS_CAPTURE) == 0 ? null : Capture.read(in);
        if ((flags & WITHDRAWAL) != 0) {
            return new Change.Withdrawal(source, order);
        }
        if ((flags & DELETE) != 0) {
            return new Change.Delete(source, order, row, capture);
        }
        Values values = new Values(attributesByName[source].length);

        for (int attribute : attributesByName[source]) {
            int mark = in.readVarInt();
            if (mark != NULL) {
                values.set(attribute, mark == UNCHANGED ? Change.Upsert.unchanged() : in.read(mark - LENGTH_BIAS));
            }
        }
        return new Change.Upsert(source, order, row, capture, values);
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
