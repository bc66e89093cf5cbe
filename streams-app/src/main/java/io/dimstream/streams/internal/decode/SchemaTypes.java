package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.dimstream.schemas.internal.type.Decimals;
import io.dimstream.schemas.internal.type.TimeType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Rewrites a value whose meaning is in its schema, such as a count of days, in a spelling that needs no schema. The
 * names are those of Kafka Connect, Debezium and Avro. A value that does not fit its type is left as it is, to be
 * rejected if it is ever read.
 */
public final class SchemaTypes {
    private static final long SECOND = 1_000_000_000;
    private static final long MILLISECOND = 1_000_000;
    private static final long MICROSECOND = 1000;

    /** Debezium writes an infinite date or timestamp as a count near the end of its range, far beyond any real one. */
    private static final long INFINITE_DAYS = 2_146_000_000;

    private static final long INFINITE_COUNT = 9_223_372_036_000_000_000L;

    private SchemaTypes() {}

    public static JsonNode interpret(String name, int scale, JsonNode value) {
        return switch (name) {
            case "org.apache.kafka.connect.data.Decimal", "decimal" ->
                unscaled(value, scale).orElse(value);
            case "io.debezium.data.VariableScaleDecimal" -> scaled(value).orElse(value);
            case "org.apache.kafka.connect.data.Date", "io.debezium.time.Date", "date" -> date(value);
            case "org.apache.kafka.connect.data.Time", "io.debezium.time.Time", "time-millis" ->
                time(value, MILLISECOND);
            case "io.debezium.time.MicroTime", "time-micros" -> time(value, MICROSECOND);
            case "io.debezium.time.NanoTime" -> time(value, 1);
            case "org.apache.kafka.connect.data.Timestamp", "timestamp-millis" -> timestamp(value, MILLISECOND, true);
            case "timestamp-micros" -> timestamp(value, MICROSECOND, true);
            case "timestamp-nanos" -> timestamp(value, 1, true);
            case "io.debezium.time.Timestamp", "local-timestamp-millis" -> timestamp(value, MILLISECOND, false);
            case "io.debezium.time.MicroTimestamp", "local-timestamp-micros" -> timestamp(value, MICROSECOND, false);
            case "io.debezium.time.NanoTimestamp", "local-timestamp-nanos" -> timestamp(value, 1, false);
            // These end in Z although the column has no zone.
            case "io.debezium.time.IsoDate", "io.debezium.time.IsoTime", "io.debezium.time.IsoTimestamp" ->
                value.isTextual() ? TextNode.valueOf(value.asText().replaceFirst("Z$", "")) : value;
            case "uuid" ->
                value instanceof BinaryNode bytes
                        ? TextNode.valueOf(HexFormat.of().formatHex(bytes.binaryValue()))
                        : value;
            default -> value;
        };
    }

    /** A decimal given as {@code {scale, value}}. */
    static Optional<JsonNode> scaled(JsonNode value) {
        return value.size() == 2
                        && value.path("scale").isIntegralNumber()
                        && value.path("scale").canConvertToInt()
                ? unscaled(value.path("value"), value.path("scale").intValue())
                : Optional.empty();
    }

    /** A decimal given as the bytes of its digits, or as those bytes in base64. */
    static Optional<JsonNode> unscaled(JsonNode value, int scale) {
        try {
            byte[] bytes = value.isTextual()
                    ? Base64.getDecoder().decode(value.asText())
                    : value instanceof BinaryNode binary ? binary.binaryValue() : new byte[0];
            boolean usable = bytes.length > 0 && bytes.length <= Decimals.MAX_DIGITS;
            return usable
                    ? Optional.of(DecimalNode.valueOf(new BigDecimal(new BigInteger(bytes), scale)))
                    : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    static JsonNode date(JsonNode days) {
        if (!days.isIntegralNumber() || !days.canConvertToInt()) {
            return days;
        }
        long count = days.longValue();
        return Math.abs(count) >= INFINITE_DAYS
                ? infinity(count)
                : TextNode.valueOf(LocalDate.ofEpochDay(count).toString());
    }

    /** An infinity, which is the same count in every unit; or else the value as it is. */
    static JsonNode infiniteTimestamp(JsonNode count) {
        return count.isLong() && (count.longValue() >= INFINITE_COUNT || count.longValue() <= -INFINITE_COUNT)
                ? infinity(count.longValue())
                : count;
    }

    private static JsonNode time(JsonNode count, long nanosPerUnit) {
        if (!isLong(count) || count.longValue() < 0 || count.longValue() > 86_400 * SECOND / nanosPerUnit) {
            return count;
        }
        TimeType type = new TimeType();
        return TextNode.valueOf(type.format(type.of(count.longValue() * nanosPerUnit / MICROSECOND)));
    }

    private static JsonNode timestamp(JsonNode count, long nanosPerUnit, boolean zoned) {
        JsonNode value = infiniteTimestamp(count);
        if (!isLong(value)) {
            return value;
        }
        long perSecond = SECOND / nanosPerUnit;
        String text = Instant.ofEpochSecond(
                        Math.floorDiv(value.longValue(), perSecond),
                        Math.floorMod(value.longValue(), perSecond) * nanosPerUnit)
                .toString();
        return TextNode.valueOf(zoned ? text : text.substring(0, text.length() - 1));
    }

    private static boolean isLong(JsonNode value) {
        return value.isIntegralNumber() && value.canConvertToLong();
    }

    private static JsonNode infinity(long sign) {
        return TextNode.valueOf(sign > 0 ? "infinity" : "-infinity");
    }
}
