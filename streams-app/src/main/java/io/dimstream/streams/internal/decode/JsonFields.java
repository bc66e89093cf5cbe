package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.FieldPath;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of a JSON object. A name in another letter case counts where the exact one is absent. */
public record JsonFields(JsonNode object) implements Fields {
    /** Throws {@link RejectedException} unless the bytes are one JSON object. */
    public static JsonFields parse(byte[] json) {
        JsonNode value;
        try {
            value = withoutSchema(Json.parse(json));
        } catch (BadValueException e) {
            throw new RejectedException(null, "the record " + e.reason() + "; mend it at the source");
        }
        if (!value.isObject()) {
            throw new RejectedException(null, "the record is not a JSON object; write it like {\"id\": 1}");
        }
        return new JsonFields(value);
    }

    /** Kafka Connect's JSON converter wraps each value with its schema, unless it is told not to. */
    static JsonNode withoutSchema(JsonNode value) {
        return value.size() == 2 && value.has("schema") && value.has("payload") ? value.get("payload") : value;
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
            node = child(node, step);
        }
        return node;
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
