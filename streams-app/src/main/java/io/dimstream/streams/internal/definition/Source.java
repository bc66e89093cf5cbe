package io.dimstream.streams.internal.definition;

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
 * @param time the field that dates a change, which may be {@link FieldPath#RECORD_TIMESTAMP}
 */
public record Source(
        int index,
        String name,
        String topic,
        @Nullable Condition where,
        List<Field> key,
        Field time,
        ZoneId zone,
        List<FieldPath> sequence,
        @Nullable Condition deleteWhen,
        boolean ignoreDeletes,
        boolean partial,
        List<Field> attributes) {

    public boolean usesRecordTimestamp() {
        return time.path().equals(FieldPath.RECORD_TIMESTAMP);
    }

    /** The fields without which no record can be used. */
    public List<FieldPath> essentialFields() {
        return Stream.concat(key.stream(), Stream.of(time))
                .map(Field::path)
                .distinct()
                .toList();
    }

    /** Every field that is read. */
    public List<FieldPath> fields() {
        Set<FieldPath> fields = new LinkedHashSet<>(essentialFields());
        fields.addAll(sequence);
        Stream.of(where, deleteWhen)
                .filter(Objects::nonNull)
                .forEach(condition -> condition.tests().forEach(test -> fields.add(test.field())));
        attributes.forEach(attribute -> fields.add(attribute.path()));
        return List.copyOf(fields);
    }
}
