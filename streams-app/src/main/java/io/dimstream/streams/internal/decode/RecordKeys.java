package io.dimstream.streams.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Source;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys of source records: read for a tombstone, which has nothing else, and written by {@code feed}. */
public final class RecordKeys {
    private RecordKeys() {}

    /** A JSON object under the dimension's own column names, so that a key has the same bytes in every source. */
    public static byte[] write(List<Column> columns, BusinessKey key) {
        Values values = key.values(columns);
        ObjectNode json = Json.MAPPER.createObjectNode();
        for (int i = 0; i < columns.size(); i++) {
            ColumnType type = columns.get(i).type();
            String text = type.format(values.require(i));
            json.set(
                    columns.get(i).name(),
                    type.isJsonLiteral(values.require(i)) ? Json.parse(text) : TextNode.valueOf(text));
        }
        return json.toString().getBytes(UTF_8);
    }

    /** A JSON object with the key's fields or, for a key of one column, the bare value. */
    static Fields fields(byte @Nullable [] recordKey, Source source) {
        if (recordKey == null) {
            throw new RejectedException(
                    null, "the record has neither key nor value; a tombstone needs the business key as its key");
        }
        JsonNode key = parse(recordKey);
        if (key.isObject()) {
            return new JsonFields(key);
        }
        if (source.key().size() > 1) {
            throw new RejectedException(
                    null,
                    "the tombstone's key is not a JSON object; write it as one, with each part of the business key");
        }
        return path -> key;
    }

    private static JsonNode parse(byte[] recordKey) {
        String text;
        try {
            text = UTF_8.newDecoder().decode(ByteBuffer.wrap(recordKey)).toString();
        } catch (CharacterCodingException e) {
            throw new RejectedException(null, "the tombstone's key is not UTF-8; write it as JSON or plain text");
        }
        // A bare 007 or 1.50 keeps its spelling.
        boolean json = text.startsWith("{") || text.startsWith("\"");
        try {
            return json ? JsonFields.withoutSchema(Json.parse(text)) : TextNode.valueOf(text);
        } catch (BadValueException e) {
            return TextNode.valueOf(text);
        }
    }
}
