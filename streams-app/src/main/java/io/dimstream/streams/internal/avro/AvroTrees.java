package io.dimstream.streams.internal.avro;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.schemas.internal.type.NonFinite;
import io.dimstream.streams.internal.decode.SchemaTypes;
import io.dimstream.streams.internal.decode.Unavailable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.util.Utf8;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Avro's generic data as JSON nodes, with logical types spelt out, so that the one parser of values can read them. */
final class AvroTrees {
    private static final JsonNodeFactory NODES = Json.MAPPER.getNodeFactory();

    private AvroTrees() {}

    static JsonNode of(Schema schema, @Nullable Object datum) {
        if (datum == null) {
            return NODES.nullNode();
        }
        if (schema.isUnion()) {
            return of(schema.getTypes().get(GenericData.get().resolveUnion(schema, datum)), datum);
        }
        // Debezium's own name says more than the Avro type, which it mostly leaves out.
        String name = requireNonNullElse(
                schema.getProp("connect.name"), requireNonNullElse(schema.getProp("logicalType"), ""));
        JsonNode plain = plain(schema, datum);
        return name.isEmpty() ? plain : SchemaTypes.interpret(name, scale(schema), plain);
    }

    /** The nullable fields with a default, of the row in an envelope or else of the record. */
    static Set<String> defaulted(Schema record) {
        Schema.Field after = record.getField("after");
        Schema row = after == null
                ? record
                : Stream.concat(
                                Stream.of(after.schema()),
                                after.schema().isUnion() ? after.schema().getTypes().stream() : Stream.empty())
                        .filter(schema -> schema.getType() == Schema.Type.RECORD)
                        .findFirst()
                        .orElse(record);
        return row.getFields().stream()
                .filter(field -> field.schema().isNullable()
                        && field.hasDefaultValue()
                        && field.defaultVal() != JsonProperties.NULL_VALUE)
                .map(Schema.Field::name)
                .collect(toSet());
    }

    private static JsonNode plain(Schema schema, Object datum) {
        if (datum instanceof IndexedRecord record) {
            ObjectNode object = NODES.objectNode();
            schema.getFields().forEach(field -> object.set(field.name(), of(field.schema(), record.get(field.pos()))));
            return object;
        }
        if (datum instanceof Map<?, ?> map) {
            ObjectNode object = NODES.objectNode();
            map.forEach((key, value) -> object.set(key.toString(), of(schema.getValueType(), value)));
            return object;
        }
        if (datum instanceof Collection<?> items) {
            ArrayNode counts = NODES.arrayNode();
            items.forEach(item -> counts.add(item instanceof Number number ? number.longValue() : 0));
            return Unavailable.is(counts)
                    ? counts
                    : NODES.arrayNode()
                            .addAll(items.stream()
                                    .map(item -> of(schema.getElementType(), item))
                                    .toList());
        }
        return scalar(datum);
    }

    static JsonNode scalar(Object datum) {
        if (datum instanceof Integer || datum instanceof Long) {
            return NODES.numberNode(((Number) datum).longValue());
        }
        if (datum instanceof Double || datum instanceof Float) {
            // By way of the shortest digits, so that the float 0.1 is 0.1 here as it is in JSON.
            String digits = datum instanceof Float single
                    ? NumberOutput.toString(single.floatValue(), true)
                    : NumberOutput.toString(((Double) datum).doubleValue(), true);
            return NonFinite.named(digits) != null
                    ? NODES.textNode(digits)
                    : DecimalNode.valueOf(new BigDecimal(digits));
        }
        if (datum instanceof ByteBuffer buffer) {
            return NODES.binaryNode(Utils.toArray(buffer));
        }
        if (datum instanceof GenericFixed fixed) {
            return NODES.binaryNode(fixed.bytes());
        }
        if (datum instanceof Utf8 text
                && text.toString().indexOf('\ufffd') >= 0
                && !text.equals(new Utf8(text.toString()))) {
            // No column takes half of a surrogate pair, so the record is rejected if this field is read.
            return NODES.textNode(text.toString().replace('\ufffd', Character.MIN_LOW_SURROGATE));
        }
        return datum instanceof Boolean flag ? NODES.booleanNode(flag) : NODES.textNode(datum.toString());
    }

    private static int scale(Schema schema) {
        Object scale = schema.getObjectProp("connect.parameters") instanceof Map<?, ?> parameters
                ? parameters.get("scale")
                : null;
        String text = String.valueOf(scale != null ? scale : schema.getObjectProp("scale"));
        return text.matches("-?\\d{1,4}") ? Integer.parseInt(text) : 0;
    }
}
