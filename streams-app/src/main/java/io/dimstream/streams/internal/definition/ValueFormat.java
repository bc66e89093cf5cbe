package io.dimstream.streams.internal.definition;

import io.dimstream.schemas.internal.type.ArrayType;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.DateType;
import io.dimstream.schemas.internal.type.DoubleType;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.schemas.internal.type.NumericType;
import io.dimstream.schemas.internal.type.TimeType;
import io.dimstream.schemas.internal.type.TimestampType;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;

/** How a field spells its values: a source's {@code time_format} or an attribute's {@code format}. */
public sealed interface ValueFormat {
    ValueFormat USUAL = new Usual();

    /** ISO 8601 and plain numbers, and other spellings that can mean only one thing. */
    record Usual() implements ValueFormat {}

    record Epoch(long nanosPerUnit) implements ValueFormat {
        public static final Epoch MILLISECONDS = new Epoch(1_000_000);
    }

    /** The bytes of a decimal's digits in base64, as Connect writes it in JSON; the scale is the column's. */
    record Unscaled() implements ValueFormat {}

    record Patterned(String pattern, DateTimeFormatter formatter) implements ValueFormat {}

    record DecimalMark(char mark) implements ValueFormat {}

    /** The format of this name for a column of this type. Throws {@link BadValueException} if there is none. */
    static ValueFormat named(String name, ColumnType type) {
        ColumnType scalar = type instanceof ArrayType array ? array.element() : type;
        if (scalar instanceof DateType || scalar instanceof TimeType || scalar instanceof TimestampType) {
            return switch (name.toLowerCase(Locale.ROOT)) {
                case "iso" -> USUAL;
                case "epoch_days" -> new Epoch(1000 * Micros.PER_DAY);
                case "epoch_s" -> new Epoch(1_000_000_000);
                case "epoch_ms" -> Epoch.MILLISECONDS;
                case "epoch_us" -> new Epoch(1000);
                case "epoch_ns" -> new Epoch(1);
                default -> patterned(name, scalar instanceof TimeType);
            };
        }
        if (scalar instanceof IntegerType || scalar instanceof NumericType || scalar instanceof DoubleType) {
            return switch (name.toLowerCase(Locale.ROOT)) {
                case "decimal_point" -> new DecimalMark('.');
                case "decimal_comma" -> new DecimalMark(',');
                case "base64" -> unscaled(scalar);
                default ->
                    throw BadValueException.of(
                            name, "is not a number's format; use decimal_point, decimal_comma or base64");
            };
        }
        throw new BadValueException("does not apply to " + type.label() + "; remove it");
    }

    private static ValueFormat unscaled(ColumnType type) {
        if (type instanceof IntegerType || (type instanceof NumericType numeric && numeric.precision() > 0)) {
            return new Unscaled();
        }
        throw new BadValueException(
                "base64 needs the scale; declare the type as numeric(p,s), with the scale of the source's column");
    }

    private static ValueFormat patterned(String pattern, boolean timeOfDay) {
        try {
            DateTimeFormatterBuilder builder =
                    new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern);
            if (pattern.contains("y")) {
                // A strict parser needs the era to make sense of yyyy.
                builder.parseDefaulting(ChronoField.ERA, 1);
            }
            DateTimeFormatter formatter = builder.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
            // A pattern such as YYYY-mm-DD compiles, but cannot read back what it prints.
            ZonedDateTime sample = ZonedDateTime.of(2024, 11, 23, 13, 45, 56, 0, ZoneId.of("Europe/Brussels"));
            TemporalAccessor parsed = formatter.parse(formatter.format(sample));
            boolean clockIsPartial =
                    parsed.isSupported(ChronoField.MINUTE_OF_HOUR) || parsed.isSupported(ChronoField.HOUR_OF_AMPM);
            boolean hasTime = parsed.query(TemporalQueries.localTime()) != null;
            boolean hasDate = parsed.query(TemporalQueries.localDate()) != null;
            if (timeOfDay ? hasTime : hasDate && (hasTime || !clockIsPartial)) {
                return new Patterned(pattern, formatter);
            }
        } catch (RuntimeException e) {
            // Not only the documented ones: for the pattern "phd", the JDK throws ClassCastException.
            throw notAPattern(pattern);
        }
        throw notAPattern(pattern);
    }

    private static BadValueException notAPattern(String pattern) {
        return BadValueException.of(
                pattern,
                "is not a time format; use iso, epoch_days, epoch_s, epoch_ms, epoch_us, epoch_ns or a java.time pattern such as dd/MM/yyyy HH:mm:ss");
    }
}
