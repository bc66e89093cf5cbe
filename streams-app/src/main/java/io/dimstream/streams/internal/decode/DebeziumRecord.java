package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change event from Debezium, in its envelope or flattened by ExtractNewRecordState. Its fields are those of the
 * row, and under names such as {@code source.lsn} those of the envelope.
 */
public final class DebeziumRecord implements Fields {
    private static final FieldPath OP = FieldPath.of("op");
    private static final FieldPath SOURCE = FieldPath.of("source");

    /** For PostgreSQL, MySQL and MariaDB, SQL Server, and Oracle: the fields that order the changes of one moment. */
    private static final List<List<String>> POSITIONS = List.of(
            List.of("lsn"),
            List.of("file", "pos", "row"),
            List.of("commit_lsn", "change_lsn", "event_serial_no"),
            List.of("scn", "rs_id", "ssn"));

    private final JsonFields whole;
    private final boolean flattened;
    private final String op;
    private final JsonFields row;

    /** Throws {@link RejectedException} for a record that is not Debezium's. */
    public DebeziumRecord(JsonFields whole) {
        this.whole = whole;
        JsonNode value = whole.object();
        flattened = isFlattened(value);
        op = flattened
                ? value.path("__op").asText(value.path("__deleted").asBoolean() ? "d" : "u")
                : value.path("op").asText();
        if (op.length() != 1 || !"crudtm".contains(op)) {
            throw new RejectedException(
                    OP,
                    (op.isEmpty() ? "is absent" : BadValueException.quote(op) + " is none of c, r, u, d and t")
                            + ", so this is not a Debezium change event; for other records set the source's envelope to flat");
        }
        JsonNode image = flattened ? value : value.path(isDelete() ? "before" : "after");
        if (!image.isObject() && isChange() && !isDelete()) {
            throw new RejectedException(
                    FieldPath.of("after"), "does not hold the row; use a connector for a relational database");
        }
        row = new JsonFields(image.isObject() ? image : Json.MAPPER.createObjectNode(), whole.defaulted());
    }

    static boolean isFlattened(JsonNode value) {
        return value.has("__op") || value.has("__deleted");
    }

    public boolean isDelete() {
        return op.equals("d");
    }

    public boolean isTruncate() {
        return op.equals("t");
    }

    /** False for a truncate, and for a message that was written to the log. */
    public boolean isChange() {
        return !isTruncate() && !op.equals("m");
    }

    /** The row's own values, without those that flattening adds. */
    Stream<JsonNode> values() {
        return row.object()
                .propertyStream()
                .filter(field -> !flattened || !field.getKey().startsWith("__"))
                .map(Map.Entry::getValue);
    }

    public boolean isFlattened() {
        return flattened;
    }

    boolean isSnapshot() {
        return op.equals("r");
    }

    boolean isCreate() {
        return op.equals("c");
    }

    @Override
    public @Nullable JsonNode get(FieldPath path) {
        JsonNode own = row.get(path);
        return own != null
                        || !path.steps().get(0).equals(SOURCE.name())
                        || path.steps().size() == 1
                ? own
                : whole.get(path);
    }

    @Override
    public boolean mayHoldUnscaledDecimals() {
        return whole.defaulted() == null;
    }

    /** When the change was committed or the snapshot read, in microseconds. */
    long committed() {
        // Oracle's ts fields say when the statement ran.
        if (source("commit_ts_ms").asLong() > 0) {
            return millis(source("commit_ts_ms"));
        }
        if (isCount(source("ts_us"))) {
            return source("ts_us").asLong();
        }
        if (isCount(source("ts_ns"))) {
            return Math.floorDiv(source("ts_ns").asLong(), 1000);
        }
        if (isCount(source("ts_ms"))) {
            return millis(source("ts_ms"));
        }
        throw new RejectedException(
                commitField(),
                flattened
                        ? "is absent; add source.ts_us to the transform's add.fields"
                        : "is absent, so the change has no commit time; send Debezium's whole envelope");
    }

    FieldPath commitField() {
        return FieldPath.of(flattened ? "__source_ts_ms" : "source.ts_ms");
    }

    /** The values that place the change in the log; none if the record lacks them. */
    List<JsonNode> position() {
        for (List<String> names : POSITIONS) {
            if (!source(names.get(0)).isMissingNode() && !source(names.get(0)).isNull()) {
                List<JsonNode> values =
                        new ArrayList<>(names.stream().map(this::source).toList());
                // A change of primary key is a delete and a create at one position. Oracle's positions are too coarse
                // to tell.
                if (!names.get(0).equals("scn")) {
                    values.add(IntNode.valueOf(isDelete() ? 0 : 1));
                }
                return values;
            }
        }
        return List.of();
    }

    private JsonNode source(String name) {
        if (!flattened) {
            return whole.object().path("source").path(name);
        }
        // A bare ts field is the envelope's: when the connector saw the change.
        JsonNode named = whole.object().path("__source_" + name);
        return named.isMissingNode() && !name.startsWith("ts_") ? whole.object().path("__" + name) : named;
    }

    private static boolean isCount(JsonNode value) {
        return value.isNumber() || value.asText().matches("-?\\d{1,19}");
    }

    private static long millis(JsonNode count) {
        return Math.max(Long.MIN_VALUE / 1000, Math.min(count.asLong(), Long.MAX_VALUE / 1000)) * 1000;
    }
}
