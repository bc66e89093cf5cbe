package io.dimstream.schemas.internal.event;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;

/** A dimension's version events as Avro records. */
public final class AvroEvents {
    private final Layout layout;
    private final List<Column> columns;
    private final Schema keySchema;
    private final Schema valueSchema;

    public AvroEvents(Layout layout) {
        this.layout = layout;
        this.columns = layout.columns();
        Schema common = commonSchema();
        List<Schema.Field> fields = new ArrayList<>();
        common.getFields().forEach(field -> fields.add(new Schema.Field(field, field.schema())));
        IntStream.range(0, columns.size()).mapToObj(this::field).forEach(fields::add);
        String namespace = common.getNamespace() + "." + fieldName(layout.dimension());
        valueSchema = Schema.createRecord(common.getName(), null, namespace, false, fields);
        keySchema = Schema.createRecord(
                "VersionKey",
                null,
                namespace,
                false,
                IntStream.range(1, layout.toIndex()).mapToObj(this::field).toList());
    }

    /** A column's name with each character that Avro forbids written as _X, its code in hex, and _. No column's name has a capital X. */
    public static String fieldName(String column) {
        StringBuilder name = new StringBuilder();
        column.codePoints().forEach(c -> {
            boolean allowed = c == '_' || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9' && !name.isEmpty());
            name.append(allowed ? Character.toString(c) : "_X" + Integer.toHexString(c) + "_");
        });
        return name.toString();
    }

    public Schema keySchema() {
        return keySchema;
    }

    public Schema valueSchema() {
        return valueSchema;
    }

    public GenericRecord key(Values row) {
        GenericRecord key = new GenericData.Record(keySchema);
        for (int i = 1; i < layout.toIndex(); i++) {
            key.put(i - 1, AvroValues.toDatum(columns.get(i).type(), row.get(i)));
        }
        return key;
    }

    public GenericRecord value(VersionEvent event) {
        GenericRecord value = new GenericData.Record(valueSchema);
        value.put(VersionEvent.OPERATION, event.operation().label());
        value.put(VersionEvent.GENERATION, event.generation());
        value.put(VersionEvent.SEQUENCE, event.sequence());
        value.put(VersionEvent.LAST, event.last());
        for (int i = 0; i < columns.size(); i++) {
            value.put(
                    VersionEvent.FIELDS.size() + i,
                    AvroValues.toDatum(columns.get(i).type(), event.row().get(i)));
        }
        return value;
    }

    private Schema.Field field(int index) {
        Column column = columns.get(index);
        Schema type = AvroValues.schema(column.type());
        return index < layout.payloadIndex()
                ? new Schema.Field(fieldName(column.name()), type, column.type().label())
                : new Schema.Field(
                        fieldName(column.name()),
                        AvroValues.nullable(type),
                        column.type().label(),
                        Schema.Field.NULL_DEFAULT_VALUE);
    }

    private static Schema commonSchema() {
        try (InputStream in =
                requireNonNull(AvroEvents.class.getResourceAsStream("/io/dimstream/schemas/version-event.avsc"))) {
            return new Schema.Parser().parse(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
