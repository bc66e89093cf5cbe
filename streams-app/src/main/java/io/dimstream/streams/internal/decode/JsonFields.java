package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.FieldPath;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a JSON or Avro object. A name in another letter case counts where the exact one is absent.
 *
 * @param defaulted the names of nullable fields that have a default; null if the record came without a schema
 */
public record JsonFields(JsonNode object, @Nullable Set<String> defaulted) implements Fields {
    /** Throws {@link RejectedException} unless the value is an object or null. */
    public JsonFields {
        if (!object.isObject() && !object.isNull()) {
            throw new RejectedException(null, "the record is not a JSON object; write it like {\"id\": 1}");
        }
    }

    public static JsonFields parse(byte[] json) {
        return new JsonRecords().value(json);
    }

    @Override
    public @Nullable JsonNode get(FieldPath path) {
        JsonNode whole = child(object, path.name());
        if (whole != null || path.steps().size() == 1) {
            return whole;
        }
        JsonNode node = object;
        for (String step : path.steps()) {
            if (node == null || node.isNull()) {
                return node;
            }
            node = child(node.isTextual() ? document(node) : node, step);
        }
        return node;
    }

    @Override
    public boolean mayHoldUnscaledDecimals() {
        return defaulted == null && DebeziumRecord.isFlattened(object);
    }

    @Override
    public boolean isNull() {
        return object.isNull();
    }

    /** Change capture carries a JSON column as a string. */
    private static JsonNode document(JsonNode text) {
        try {
            return Json.parse(text.asText());
        } catch (BadValueException e) {
            return text;
        }
    }

    private static @Nullable JsonNode child(JsonNode parent, String name) {
        JsonNode exact = parent.get(name);
        if (exact != null) {
            return exact;
        }
        for (Map.Entry<String, JsonNode> field : parent.properties()) {
            if (FieldPath.looselyEqual(name, field.getKey())) {
                return field.getValue();
            }
        }
        return null;
    }
}
