package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.ArrayLiteral;
import io.dimstream.schemas.internal.type.ArrayType;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ByteaType;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.DateType;
import io.dimstream.schemas.internal.type.Decimals;
import io.dimstream.schemas.internal.type.DoubleType;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.schemas.internal.type.JsonbType;
import io.dimstream.schemas.internal.type.NonFinite;
import io.dimstream.schemas.internal.type.NumericType;
import io.dimstream.schemas.internal.type.TextType;
import io.dimstream.schemas.internal.type.TimeType;
import io.dimstream.schemas.internal.type.TimestampType;
import io.dimstream.streams.internal.definition.Field;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.ValueFormat;
import io.dimstream.streams.internal.text.NumberSpellings;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The one parser of values, for files and topics alike: a field's content to a column's binary value. */
final class ValueReader {
    private final Field field;
    private final TimeReader times;

    ValueReader(Field field, ZoneId zone) {
        this.field = field;
        this.times = new TimeReader(field.format(), zone, "the attribute's format");
    }

    FieldPath path() {
        return field.path();
    }

    byte @Nullable [] read(@Nullable JsonNode node, Fields record) {
        try {
            return read(node, field.type(), record);
        } catch (BadValueException e) {
            throw new RejectedException(field.path(), e.reason());
        }
    }

    /** Whether the field is part of a JSON column that the record does not repeat. */
    boolean isWithinUnavailable(Fields record) {
        JsonNode column = field.path().steps().size() > 1
                ? record.get(FieldPath.of(field.path().steps().get(0)))
                : null;
        return column != null && Unavailable.is(column);
    }

    static int longest(Values values) {
        return Collections.max(
                IntStream.range(0, values.size()).boxed().toList(),
                Comparator.comparing(i -> values.get(i) == null ? 0 : values.require(i).length));
    }

    private byte @Nullable [] read(@Nullable JsonNode given, ColumnType type, Fields record) {
        if (given == null || given.isNull()) {
            return null;
        }
        JsonNode node = CapturedValues.interpret(given, type, field.format(), record);
        if (type instanceof JsonbType jsonb) {
            return jsonb.of(node.isTextual() ? document(node) : node);
        }
        if (type instanceof ArrayType array) {
            return isBlank(node) ? null : readArray(node, array, record);
        }
        if (node.isContainerNode()) {
            throw new BadValueException("holds " + (node.isArray() ? "an array" : "an object") + ", which is not "
                    + type.label() + "; declare the column as jsonb, or name a part of it with \"from\"");
        }
        if (type instanceof TextType) {
            return type.parse(
                    node.isBigDecimal() ? Decimals.checked(node.decimalValue()).toPlainString() : node.asText());
        }
        if (type instanceof IntegerType integer && (node.isInt() || node.isLong())) {
            return integer.of(node.longValue());
        }
        if (type instanceof ByteaType) {
            return node instanceof BinaryNode binary
                    ? binary.binaryValue()
                    : type.parse(node.asText().strip());
        }
        return isBlank(node) ? null : readScalar(node, type);
    }

    private byte[] readScalar(JsonNode node, ColumnType type) {
        String text = node.asText().strip();
        if (type instanceof IntegerType || type instanceof NumericType || type instanceof DoubleType) {
            return type.parse(node.isNumber() ? text : plainNumber(text, type));
        }
        if (NonFinite.named(text) != null) {
            return type.parse(text);
        }
        if (type instanceof TimestampType timestamp) {
            return timestamp.of(timestamp.zoned() ? times.instant(text) : times.wallClock(text));
        }
        if (type instanceof DateType date) {
            return date.of(times.date(text));
        }
        if (type instanceof TimeType time) {
            return times.timeOfDay(text).map(time::of).orElseGet(() -> time.parse(text));
        }
        return type.parse(text);
    }

    private String plainNumber(String text, ColumnType type) {
        return field.format() instanceof ValueFormat.DecimalMark decimal
                ? NumberSpellings.plain(text, decimal.mark())
                : NumberSpellings.plain(text, type instanceof IntegerType);
    }

    private byte[] readArray(JsonNode node, ArrayType array, Fields record) {
        Iterable<JsonNode> items = node;
        if (!node.isArray()) {
            String text = (node.isTextual() ? node.asText() : node.toString()).strip();
            items = text.startsWith("[")
                    ? Json.parse(text)
                    : ArrayLiteral.split(text).stream()
                            .map(item -> item == null ? NullNode.getInstance() : (JsonNode) TextNode.valueOf(item))
                            .toList();
        }
        List<byte @Nullable []> elements = new ArrayList<>();
        for (JsonNode item : items) {
            elements.add(read(item, array.element(), record));
        }
        return array.of(elements);
    }

    /** CSV and change capture carry a document as a string. Other strings are JSON strings. */
    private static JsonNode document(JsonNode string) {
        String text = string.asText().strip();
        try {
            return Json.parse(text);
        } catch (BadValueException e) {
            if (text.startsWith("{") || text.startsWith("[")) {
                throw BadValueException.of(text, e.reason() + "; mend it at the source");
            }
            return string;
        }
    }

    static boolean isBlank(JsonNode node) {
        return node.isTextual() && node.asText().isBlank();
    }
}
