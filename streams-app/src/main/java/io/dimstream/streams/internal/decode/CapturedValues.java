package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.DateType;
import io.dimstream.schemas.internal.type.DoubleType;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.schemas.internal.type.NonFinite;
import io.dimstream.schemas.internal.type.NumericType;
import io.dimstream.schemas.internal.type.TimestampType;
import io.dimstream.streams.internal.definition.ValueFormat;
import io.dimstream.streams.internal.text.NumberSpellings;
import java.util.regex.Pattern;

/** Change capture's encodings where no schema names them, as far as the column's type leaves no doubt. */
final class CapturedValues {
    private static final Pattern BASE64 =
            Pattern.compile("(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?");

    /** As a count of days this would be some 50,000 years away. */
    private static final Pattern COMPACT_DATE = Pattern.compile("[12]\\d{3}(0[1-9]|1[0-2])[0-3]\\d");

    private CapturedValues() {}

    static JsonNode interpret(JsonNode node, ColumnType type, ValueFormat format, Fields record) {
        if (type instanceof NumericType || type instanceof IntegerType || type instanceof DoubleType) {
            return node.isNumber()
                    ? node
                    : node.isObject() ? SchemaTypes.scaled(node).orElse(node) : decimal(node, type, format, record);
        }
        if (type instanceof DateType && node.isIntegralNumber() && format instanceof ValueFormat.Usual) {
            return COMPACT_DATE.matcher(node.asText()).matches() ? node : SchemaTypes.date(node);
        }
        return type instanceof TimestampType ? SchemaTypes.infiniteTimestamp(node) : node;
    }

    private static JsonNode decimal(JsonNode node, ColumnType type, ValueFormat format, Fields record) {
        int scale = type instanceof NumericType numeric ? numeric.scale() : 0;
        String text = node.asText();
        if (format instanceof ValueFormat.Unscaled) {
            return isBase64(text) ? SchemaTypes.unscaled(node, scale).orElse(node) : node;
        }
        if (!(format instanceof ValueFormat.Usual)
                || !record.mayHoldUnscaledDecimals()
                || !isBase64(text)
                || NonFinite.named(text) != null) {
            return node;
        }
        boolean scaleIsDeclared = type instanceof NumericType numeric && numeric.precision() > 0;
        if (NumberSpellings.isNumber(text)) {
            if (scaleIsDeclared) {
                throw BadValueException.of(
                        text,
                        "is ambiguous: it could be digits or base64; set the attribute's format to decimal_point or base64");
            }
            return node;
        }
        if (!scaleIsDeclared) {
            throw BadValueException.of(
                    text,
                    "is a decimal in base64, whose scale the record does not give; declare the type as numeric(p,s) with the scale"
                            + " of the source's column, or set the connector's decimal.handling.mode to string");
        }
        return SchemaTypes.unscaled(node, scale).orElse(node);
    }

    private static boolean isBase64(String text) {
        return !text.isEmpty() && text.length() % 4 == 0 && BASE64.matcher(text).matches();
    }
}
