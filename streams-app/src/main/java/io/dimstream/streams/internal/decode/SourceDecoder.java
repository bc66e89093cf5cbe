package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.streams.internal.definition.Condition;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.definition.ValueFormat;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns one source's records into changes. Each method throws {@link RejectedException} for an unusable record. */
public final class SourceDecoder {
    /** For the values of one change: about what fits a record in Kafka by default. */
    public static final int MAX_CHANGE_BYTES = 1024 * 1024;

    /** For a record in a topic, and a line or row in a file. */
    public static final int MAX_RECORD_BYTES = 8 * 1024 * 1024;

    /** For a record that has no key, or whose key is not at hand. */
    public static final Supplier<Optional<JsonNode>> NO_KEY = Optional::empty;

    private final Source source;
    private final KeyReader keys;
    private final List<ValueReader> attributes;
    private final ChangeOrdering ordering;

    public SourceDecoder(Definition definition, Source source) {
        this.source = source;
        this.keys = new KeyReader(definition, source);
        this.attributes = source.attributes().stream()
                .map(field -> new ValueReader(field, source.timing().zone()))
                .toList();
        this.ordering = new ChangeOrdering(definition, source);
    }

    public Source source() {
        return source;
    }

    public KeyReader keys() {
        return keys;
    }

    /** The fields that the definition's names refer to: the record's own, or those of the row in its envelope. */
    public Fields unwrap(Fields value) {
        return source.isDebezium() && value instanceof JsonFields json && !json.isNull()
                ? new DebeziumRecord(json)
                : value;
    }

    /**
     * Null for a record that is not this source's, or that it ignores. Throws {@link StopException} for a truncate.
     *
     * @param value null for a tombstone
     * @param recordKey read only for a delete whose value does not say what is deleted
     */
    public @Nullable Decoded decode(@Nullable Fields value, Supplier<Optional<JsonNode>> recordKey, Origin origin) {
        if (value == null || value.isNull()) {
            return decodeTombstone(recordKey, origin);
        }
        Fields fields = unwrap(value);
        if (fields instanceof DebeziumRecord captured && !captured.isChange()) {
            if (captured.isTruncate() && source.stopsOnTruncate()) {
                throw new StopException("the table behind source " + source.name()
                        + " was truncated, which does not say which keys are gone."
                        + " To keep their history as it is and go on, set the source's on_truncate to ignore");
            }
            return null;
        }
        boolean rowIsGone = fields instanceof DebeziumRecord captured && captured.isDelete();
        if (rowIsGone || (source.deleteWhen() != null && matches(source.deleteWhen(), fields))) {
            return source.rules().ignoresDeletes() ? null : decodeDelete(fields, recordKey, origin, rowIsGone);
        }
        boolean wanted = source.where() == null || matches(source.where(), fields);
        if (source.rowKey().isEmpty()) {
            return wanted ? new Decoded.Keyed(keys.businessKey(fields), upsert(fields, origin, null, true)) : null;
        }
        BusinessKey key = wanted ? keys.optionalBusinessKey(fields) : null;
        if (!wanted && source.rowKey().stream().allMatch(path -> fields.get(path) == null)) {
            // Some other kind of record, on a shared topic.
            return null;
        }
        return new Decoded.OfRow(key, upsert(fields, origin, keys.rowKey(fields), key != null));
    }

    /** The timestamp that a record in a file gives itself, in milliseconds, or -1. */
    public long timestampInFile(Fields fields) {
        JsonNode node = fields.get(FieldPath.RECORD_TIMESTAMP);
        if (node == null || node.isNull()) {
            return -1;
        }
        try {
            TimeReader reader = new TimeReader(
                    ValueFormat.Epoch.MILLISECONDS, source.timing().zone(), "the field");
            return Math.floorDiv(reader.instant(node.asText().strip()), 1000);
        } catch (BadValueException e) {
            throw new RejectedException(
                    FieldPath.RECORD_TIMESTAMP,
                    "is neither an ISO 8601 time nor milliseconds since 1970; write it as one");
        }
    }

    private @Nullable Decoded decodeTombstone(Supplier<Optional<JsonNode>> recordKey, Origin origin) {
        if (source.isDebezium() || source.deleteWhen() != null || source.rules().ignoresDeletes()) {
            return null;
        }
        Fields key = keys.fieldsOf(recordKey
                .get()
                .orElseThrow(() -> new RejectedException(
                        null, "the record has neither key nor value; a tombstone needs a key to say what is deleted")));
        return delete(key, new ChangeOrdering.Place(ordering.ofTombstone(origin), null));
    }

    private @Nullable Decoded decodeDelete(
            Fields fields, Supplier<Optional<JsonNode>> recordKey, Origin origin, boolean rowIsGone) {
        Fields known = rowIsGone ? new DeletedRow((DebeziumRecord) fields, recordKey, source) : fields;
        if (source.rowKey().isEmpty()) {
            Condition where = source.where();
            if (where != null && !matches(where, known)) {
                if (rowIsGone && attributes.stream().allMatch(attribute -> lacks(known.get(attribute.path())))) {
                    where.tests().forEach(test -> requireShown(known, test.field()));
                }
                return null;
            }
            if (rowIsGone) {
                source.key().forEach(part -> requireShown(known, part.path()));
            }
        }
        return delete(known, ordering.of(fields, origin, true));
    }

    private Decoded delete(Fields fields, ChangeOrdering.Place place) {
        BusinessKey row = source.rowKey().isEmpty() ? null : keys.rowKey(fields);
        Change delete = new Change.Delete(source.index(), place.order(), row, place.capture());
        return row == null ? new Decoded.Keyed(keys.businessKey(fields), delete) : new Decoded.OfRow(null, delete);
    }

    private static void requireShown(Fields before, FieldPath path) {
        if (lacks(before.get(path))) {
            throw new RejectedException(
                    path,
                    "is not in this delete, which shows only the primary key; name that in the source's row_key, or set the table's REPLICA IDENTITY to FULL");
        }
    }

    /** A row that has no key here is still followed, for the large values that it may bring with it later. */
    private Change upsert(Fields fields, Origin origin, @Nullable BusinessKey row, boolean mustBeUsable) {
        ChangeOrdering.Place place = ordering.of(fields, origin, false);
        Values values = new Values(attributes.size());
        long size = 0;
        for (int i = 0; i < attributes.size(); i++) {
            byte[] value = value(attributes.get(i), fields, mustBeUsable);
            values.set(i, value);
            size += value == null ? 0 : value.length;
        }
        if (size > MAX_CHANGE_BYTES) {
            throw new RejectedException(
                    attributes.get(ValueReader.longest(values)).path(),
                    "takes the record's values past 1 MiB, which is the limit; leave it out of the dimension");
        }
        return new Change.Upsert(source.index(), place.order(), row, place.capture(), values);
    }

    private byte @Nullable [] value(ValueReader attribute, Fields fields, boolean mustBeUsable) {
        JsonNode node = fields.get(attribute.path());
        if (node == null ? source.rules().partial() || attribute.isWithinUnavailable(fields) : Unavailable.is(node)) {
            return Change.Upsert.unchanged();
        }
        try {
            return attribute.read(node, fields);
        } catch (RejectedException e) {
            if (mustBeUsable) {
                throw e;
            }
            return null;
        }
    }

    private static boolean matches(Condition condition, Fields fields) {
        for (Condition.FieldTest test : condition.tests()) {
            JsonNode node = fields.get(test.field());
            boolean passes = (node == null || node.isNull()) ? test.orNull() : test.accepts(node.asText());
            if (!passes) {
                return false;
            }
        }
        return true;
    }

    private static boolean lacks(@Nullable JsonNode node) {
        return node == null || node.isNull();
    }
}
