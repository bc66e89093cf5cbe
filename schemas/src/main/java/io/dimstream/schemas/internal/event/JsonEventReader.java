package io.dimstream.schemas.internal.event;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.schemas.internal.type.Json;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads what {@link JsonEventWriter} wrote. A column that an event lacks was added later, and is null. */
public final class JsonEventReader {
    private final Layout layout;
    private final List<Column> columns;
    private final Map<String, Integer> indexes = new HashMap<>();

    public JsonEventReader(Layout layout) {
        this.layout = layout;
        this.columns = layout.columns();
        for (int i = 0; i < columns.size(); i++) {
            indexes.put(columns.get(i).name(), i);
        }
    }

    public Layout layout() {
        return layout;
    }

    /** Throws {@link BadValueException} for anything but an event of this layout. */
    public VersionEvent read(byte[] json) {
        return read(json, true);
    }

    /** Like {@link #read}, but leaves the payload of a close unread and null. */
    public VersionEvent skim(byte[] json) {
        return read(json, false);
    }

    private VersionEvent read(byte[] json, boolean whole) {
        try (JsonParser parser = Json.MAPPER.createParser(json)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw notAnEvent();
            }
            return readFields(parser, whole);
        } catch (IOException e) {
            throw notAnEvent();
        }
    }

    private VersionEvent readFields(JsonParser parser, boolean whole) throws IOException {
        Operation operation = null;
        String generation = null;
        long sequence = -1;
        boolean last = false;
        Values row = new Values(columns.size());
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            if (!parser.nextToken().isScalarValue()) {
                throw notAnEvent();
            }
            switch (name) {
                case VersionEvent.OPERATION -> operation = Operation.labelled(parser.getText());
                case VersionEvent.GENERATION -> generation = parser.getText();
                case VersionEvent.SEQUENCE -> sequence = parser.getLongValue();
                case VersionEvent.LAST -> last = parser.getBooleanValue();
                default -> readColumn(name, parser, row);
            }
            if (!whole && operation == Operation.CLOSE && row.get(layout.isCurrentIndex()) != null) {
                break;
            }
        }
        if (operation == null || generation == null || sequence < 0) {
            throw notAnEvent();
        }
        for (int i = 0; i < layout.payloadIndex(); i++) {
            if (row.get(i) == null) {
                throw new BadValueException(
                        "it lacks the column " + columns.get(i).name());
            }
        }
        return new VersionEvent(operation, generation, sequence, last, row);
    }

    private void readColumn(String name, JsonParser parser, Values row) throws IOException {
        Integer index = indexes.get(name);
        if (index == null) {
            throw new BadValueException("it has a column " + BadValueException.quote(name) + " that the layout lacks");
        }
        if (parser.currentToken() != JsonToken.VALUE_NULL) {
            try {
                ColumnType type = columns.get(index).type();
                row.set(
                        index,
                        type instanceof IntegerType integer && parser.isExpectedNumberIntToken()
                                ? integer.of(parser.getLongValue())
                                : type.parse(parser.getText()));
            } catch (BadValueException e) {
                throw new BadValueException("column " + name + ": " + e.reason());
            }
        }
    }

    private static BadValueException notAnEvent() {
        return new BadValueException("it is not a version event in JSON");
    }
}
