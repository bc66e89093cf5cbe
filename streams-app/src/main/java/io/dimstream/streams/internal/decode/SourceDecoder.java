package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.streams.internal.definition.Condition;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Field;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.definition.ValueFormat;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Order;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns one source's records into changes. Each method throws {@link RejectedException} for an unusable record. */
public final class SourceDecoder {
    /** For the values of one change: about what fits a record in Kafka by default. */
    public static final int MAX_CHANGE_BYTES = 1024 * 1024;

    private final Source source;
    private final List<Column> keyColumns;
    private final List<ValueReader> key;
    private final List<ValueReader> attributes;
    private final ChangeOrdering ordering;

    public SourceDecoder(Definition definition, Source source) {
        this.source = source;
        this.keyColumns = definition.layout().key();
        this.key = readers(source.key());
        this.attributes = readers(source.attributes());
        this.ordering = new ChangeOrdering(definition, source);
    }

    public Source source() {
        return source;
    }

    /** Null for a record that is not this source's, or that it ignores. */
    public @Nullable KeyedChange decode(Fields fields, Origin origin) {
        if (source.where() != null && !matches(source.where(), fields)) {
            return null;
        }
        boolean delete = source.deleteWhen() != null && matches(source.deleteWhen(), fields);
        if (delete && source.ignoreDeletes()) {
            return null;
        }
        BusinessKey businessKey = key(fields);
        Order order = ordering.of(fields, origin, delete);
        return new KeyedChange(
                businessKey,
                delete
                        ? new Change.Delete(source.index(), order)
                        : new Change.Upsert(source.index(), order, values(fields)));
    }

    /** Null where the source has another way to say "deleted", or ignores deletes. */
    public @Nullable KeyedChange decodeTombstone(byte @Nullable [] recordKey, Origin origin) {
        if (source.deleteWhen() != null || source.ignoreDeletes()) {
            return null;
        }
        BusinessKey businessKey = key(RecordKeys.fields(recordKey, source));
        return new KeyedChange(businessKey, new Change.Delete(source.index(), ordering.ofTombstone(origin)));
    }

    public BusinessKey key(Fields fields) {
        Values values = new Values(key.size());
        for (int i = 0; i < key.size(); i++) {
            ValueReader part = key.get(i);
            JsonNode node = fields.get(part.path());
            values.set(i, part.read(node));
            if (values.get(i) == null) {
                throw new RejectedException(
                        part.path(),
                        node == null
                                ? "is absent, and it is part of the key; add it, or name the right field in the source's \"key\""
                                : "is null, and it is part of the key; give it a value");
            }
        }
        BusinessKey businessKey = BusinessKey.of(keyColumns, values);
        if (businessKey.bytes().length > BusinessKey.MAX_BYTES) {
            throw new RejectedException(
                    key.get(longest(values)).path(),
                    "makes the key longer than " + BusinessKey.MAX_BYTES
                            + " bytes, too long to index; use a shorter key");
        }
        return businessKey;
    }

    /** The timestamp that a record in a file gives itself, in milliseconds, or -1. */
    public long timestampInFile(Fields fields) {
        JsonNode node = fields.get(FieldPath.RECORD_TIMESTAMP);
        if (node == null || node.isNull()) {
            return -1;
        }
        try {
            return Math.floorDiv(
                    new TimeReader(new ValueFormat.Epoch(1000), source.zone(), "the field")
                            .instant(node.asText().strip()),
                    1000);
        } catch (BadValueException e) {
            throw new RejectedException(
                    FieldPath.RECORD_TIMESTAMP,
                    "is neither an ISO 8601 time nor milliseconds since 1970; write it as one");
        }
    }

    private Values values(Fields fields) {
        Values values = new Values(attributes.size());
        long size = 0;
        for (int i = 0; i < attributes.size(); i++) {
            JsonNode node = fields.get(attributes.get(i).path());
            byte[] value = node == null && source.partial()
                    ? Change.Upsert.unchanged()
                    : attributes.get(i).read(node);
            values.set(i, value);
            size += value == null ? 0 : value.length;
        }
        if (size > MAX_CHANGE_BYTES) {
            throw new RejectedException(
                    attributes.get(longest(values)).path(),
                    "takes the record's values past 1 MiB, which is the limit; leave it out of the dimension");
        }
        return values;
    }

    private static int longest(Values values) {
        return Collections.max(
                IntStream.range(0, values.size()).boxed().toList(),
                Comparator.comparing(i -> values.get(i) == null ? 0 : values.require(i).length));
    }

    private static boolean matches(Condition condition, Fields fields) {
        for (Condition.FieldTest test : condition.tests()) {
            JsonNode node = fields.get(test.field());
            boolean passes = (node == null || node.isNull())
                    ? test.orNull()
                    : test.values().contains(node.asText());
            if (!passes) {
                return false;
            }
        }
        return true;
    }

    private List<ValueReader> readers(List<Field> fields) {
        return fields.stream()
                .map(field -> new ValueReader(field, source.zone()))
                .toList();
    }
}
