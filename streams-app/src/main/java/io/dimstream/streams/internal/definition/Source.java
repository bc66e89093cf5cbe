package io.dimstream.streams.internal.definition;

import io.dimstream.streams.internal.rules.SourceRules;
import java.time.ZoneId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one source's records become changes.
 *
 * @param index the source's place in the definition
 * @param key one field for each key column
 * @param rowKey the fields that identify a row; empty unless rows have a key of their own
 */
public record Source(
        int index,
        String topic,
        Format format,
        Envelope envelope,
        @Nullable Condition where,
        List<Field> key,
        List<FieldPath> rowKey,
        Timing timing,
        @Nullable Condition deleteWhen,
        boolean stopsOnTruncate,
        List<Field> attributes,
        SourceRules rules) {

    public enum Format {
        JSON,
        AVRO
    }

    public enum Envelope {
        FLAT,
        DEBEZIUM
    }

    /**
     * What dates and orders a change.
     *
     * @param time may be {@link FieldPath#RECORD_TIMESTAMP}; null where the commit time serves
     * @param format that of {@code time} and {@code snapshotTime}
     */
    public record Timing(
            @Nullable FieldPath time,
            @Nullable FieldPath snapshotTime,
            ValueFormat format,
            ZoneId zone,
            List<FieldPath> sequence) {}

    public String name() {
        return rules.name();
    }

    public boolean isDebezium() {
        return envelope == Envelope.DEBEZIUM;
    }

    public boolean usesRecordTimestamp() {
        return FieldPath.RECORD_TIMESTAMP.equals(timing.time());
    }

    /** The fields without which no record can be used. */
    public List<FieldPath> essentialFields() {
        return Stream.of(key.stream().map(Field::path), rowKey.stream(), Stream.ofNullable(timing.time()))
                .flatMap(fields -> fields)
                .distinct()
                .toList();
    }

    /** Every field that is read. */
    public List<FieldPath> fields() {
        Set<FieldPath> fields = new LinkedHashSet<>(essentialFields());
        Stream.ofNullable(timing.snapshotTime()).forEach(fields::add);
        fields.addAll(timing.sequence());
        Stream.of(where, deleteWhen)
                .filter(Objects::nonNull)
                .forEach(condition -> condition.tests().forEach(test -> fields.add(test.field())));
        attributes.forEach(attribute -> fields.add(attribute.path()));
        return List.copyOf(fields);
    }

    Source asJson() {
        return new Source(
                index,
                topic,
                Format.JSON,
                envelope,
                where,
                key,
                rowKey,
                timing,
                deleteWhen,
                stopsOnTruncate,
                attributes,
                rules);
    }
}
