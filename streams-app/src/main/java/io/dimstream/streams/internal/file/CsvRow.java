package io.dimstream.streams.internal.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import de.siegmar.fastcsv.reader.CsvRecord;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.definition.FieldPath;
import org.jspecify.annotations.Nullable;

/** A well-formed CSV row. Its cells are text, and an empty one is null. */
record CsvRow(CsvHeader header, CsvRecord cells) implements FileRecord, Fields {
    /** Stands for bytes that are not UTF-8. Unicode reserves it, so no real text has it. */
    static final char NOT_UTF_8 = '\uffff';

    @Override
    public long line() {
        return cells.getStartingLineNumber();
    }

    @Override
    public Fields fields() {
        return this;
    }

    @Override
    public @Nullable JsonNode get(FieldPath path) {
        Integer column = header.columns().get(path);
        return column == null ? null : cell(column);
    }

    /** Every named column, with those that the source reads under the names that it expects. */
    @Override
    public byte[] topicValue() {
        ObjectNode json = Json.MAPPER.createObjectNode();
        for (int column = 0; column < header.width(); column++) {
            if (!header.names().get(column).isBlank() && !header.columns().containsValue(column)) {
                json.set(header.names().get(column), cell(column));
            }
        }
        header.columns().forEach((field, column) -> json.set(field.name(), cell(column)));
        return json.toString().getBytes(UTF_8);
    }

    private JsonNode cell(int column) {
        String text = header.padded() ? cells.getField(column).strip() : cells.getField(column);
        return text.isEmpty() ? NullNode.getInstance() : TextNode.valueOf(text);
    }
}
