package io.dimstream.schemas.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.node.TextNode;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.ColumnType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes version events as flat JSON objects. Not safe for use by several threads. */
public final class JsonEventWriter {
    private static final byte[] NULL = "null".getBytes(UTF_8);
    private static final byte[] LAST = (",\"" + VersionEvent.LAST + "\":true").getBytes(UTF_8);
    private static final byte[] NOT_LAST = (",\"" + VersionEvent.LAST + "\":false").getBytes(UTF_8);

    private final Layout layout;
    private final List<Column> columns;
    private final List<byte[]> names;
    private final ByteWriter out = new ByteWriter(1024);

    private final Map<Operation, byte[]> openings = new EnumMap<>(Operation.class);
    private String generation = "";

    public JsonEventWriter(Layout layout) {
        this.layout = layout;
        this.columns = layout.columns();
        this.names = columns.stream()
                .map(column -> (TextNode.valueOf(column.name()) + ":").getBytes(UTF_8))
                .toList();
    }

    /** The record's key: the business key and {@code from_ts}. */
    public byte[] key(Values row) {
        out.clear();
        for (int i = 1; i <= layout.fromIndex(); i++) {
            out.writeByte(i == 1 ? '{' : ',');
            writeColumn(i, row.get(i));
        }
        out.writeByte('}');
        return out.toByteArray();
    }

    public byte[] value(VersionEvent event) {
        if (!event.generation().equals(generation)) {
            generation = event.generation();
            openings.clear();
        }
        out.clear();
        out.write(openings.computeIfAbsent(event.operation(), operation -> opening(operation, generation)));
        out.writeDigits(event.sequence());
        out.write(event.last() ? LAST : NOT_LAST);
        for (int i = 0; i < columns.size(); i++) {
            out.writeByte(',');
            writeColumn(i, event.row().get(i));
        }
        out.writeByte('}');
        return out.toByteArray();
    }

    private void writeColumn(int index, byte @Nullable [] value) {
        out.write(names.get(index));
        ColumnType type = columns.get(index).type();
        if (value == null) {
            out.write(NULL);
        } else if (type.isJsonLiteral(value)) {
            type.print(value, out);
        } else {
            writeString(type, value);
        }
    }

    private static byte[] opening(Operation operation, String generation) {
        return ("{\"" + VersionEvent.OPERATION + "\":\"" + operation.label() + "\",\"" + VersionEvent.GENERATION
                        + "\":\"" + generation + "\",\"" + VersionEvent.SEQUENCE + "\":")
                .getBytes(UTF_8);
    }

    private void writeString(ColumnType type, byte[] value) {
        out.writeByte('"');
        int start = out.size();
        type.print(value, out);
        if (!type.printsPlainly() && needsEscapes(start)) {
            out.write(JsonStringEncoder.getInstance().quoteAsUTF8(new String(out.takeFrom(start), UTF_8)));
        }
        out.writeByte('"');
    }

    private boolean needsEscapes(int start) {
        byte[] utf8 = out.array();
        for (int i = start; i < out.size(); i++) {
            if ((utf8[i] >= 0 && utf8[i] < ' ') || utf8[i] == '"' || utf8[i] == '\\') {
                return true;
            }
        }
        return false;
    }
}
