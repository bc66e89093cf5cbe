package io.dimstream.cli.internal.check;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ValueNode;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.streams.internal.decode.DebeziumRecord;
import io.dimstream.streams.internal.decode.DeletedRow;
import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.decode.JsonFields;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Field;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.text.Nearest;
import io.dimstream.streams.internal.topology.TopicRecord;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** What a sample of records says about one source's part of the definition. */
final class SourceCheck {
    private static final int MAX_FIELD_NAMES = 1000;

    /** The first record that was rejected for one field, and how many were. */
    private record Rejections(String first, int count) {}

    private final Source source;
    private final SourceDecoder decoder;
    private final Map<String, Rejections> rejections = new LinkedHashMap<>();
    private final Set<FieldPath> neverSeen;
    private final Set<String> fieldNames = new TreeSet<>();
    private final Set<String> defaulted = new TreeSet<>();
    private final Set<Finding> others = new LinkedHashSet<>();
    private boolean flattened;
    private int tombstones;
    private int deletes;
    private int records;
    private int rows;
    private int wanted;

    SourceCheck(Definition definition, Source source) {
        this.source = source;
        this.decoder = new SourceDecoder(definition, source);
        this.neverSeen = new LinkedHashSet<>(source.fields());
        neverSeen.remove(FieldPath.RECORD_TIMESTAMP);
    }

    Source source() {
        return source;
    }

    void sample(TopicRecord record, Origin origin) {
        records++;
        String where = "partition " + origin.partition() + " offset " + origin.offset();
        try {
            JsonFields value = record.value();
            if (value != null && !value.isNull()) {
                inspect(value, record);
            } else {
                tombstones++;
            }
            Decoded decoded = record.decode(decoder, origin);
            wanted += decoded == null || (decoded instanceof Decoded.OfRow row && row.key() == null) ? 0 : 1;
        } catch (RejectedException e) {
            rejections.merge(
                    requireNonNullElse(e.field(), ""),
                    new Rejections(where + ": " + e.getMessage(), 1),
                    (first, next) -> new Rejections(first.first(), first.count() + 1));
        } catch (StopException e) {
            others.add(Finding.error(place(), "`run` will stop at " + where + ": " + e.getMessage()));
        }
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        if (rows > 0) {
            neverSeen.forEach(field -> findings.add(missing(field)));
            if (wanted == 0 && source.where() != null && rejections.isEmpty()) {
                findings.add(Finding.warning(
                        place(), "no sampled record matches \"where\"; check its values, which are compared as text"));
            }
        }
        rejections.forEach((field, rejected) -> {
            if (rows == 0 || !neverSeen.contains(FieldPath.of(field))) {
                findings.add(Finding.error(
                        place(),
                        rejected.count() + " of " + Terminal.count(records, "sampled record")
                                + " cannot be used, such as " + rejected.first()));
            }
        });
        if (!defaulted.isEmpty()) {
            findings.add(Finding.warning(
                    place(),
                    "a null in " + String.join(", ", defaulted)
                            + " may reach the topic as the column's default; in the source connector set"
                            + " value.converter."
                            + (source.format() == Source.Format.AVRO
                                    ? "ignore.default.for.nullables=true"
                                    : "replace.null.with.default=false")
                            + ", if it is not set"));
        }
        if (flattened && tombstones > 0 && deletes == 0) {
            findings.add(
                    Finding.error(
                            place(),
                            "deletes arrive only as tombstones, which have no commit time and are ignored; set the transform's delete.tombstone.handling.mode to rewrite"));
        }
        findings.addAll(others);
        return findings;
    }

    private void inspect(JsonFields value, TopicRecord record) {
        Fields fields = decoder.unwrap(value);
        if (fields instanceof DebeziumRecord captured && (!captured.isChange() || captured.isDelete())) {
            if (captured.isDelete()) {
                deletes++;
                inspectDelete(captured);
            }
            return;
        }
        rows++;
        flattened |= fields instanceof DebeziumRecord captured && captured.isFlattened();
        neverSeen.removeIf(field -> fields.get(field) != null);
        if (fieldNames.size() < MAX_FIELD_NAMES) {
            (source.isDebezium() && value.object().has("after") ? value.object().get("after") : value.object())
                    .fieldNames()
                    .forEachRemaining(fieldNames::add);
        }
        for (String name : requireNonNullElse(value.defaulted(), Set.<String>of())) {
            if (source.attributes().stream()
                    .anyMatch(
                            attribute -> FieldPath.looselyEqual(attribute.path().name(), name))) {
                defaulted.add(name);
            }
        }
        if (source.isDebezium()) {
            record.key().filter(JsonNode::isObject).ifPresent(this::inspectKey);
        } else if (value.object().has("op")
                && value.object().has("after")
                && value.object().has("source")) {
            others.add(Finding.error(
                    place(), "the records are Debezium's change events; set the source's envelope to debezium"));
        }
    }

    /** Debezium keys a record by the primary key, which is all that a delete shows by default. */
    private void inspectKey(JsonNode recordKey) {
        Fields primaryKey = new JsonFields(recordKey, null);
        List<String> names =
                recordKey.properties().stream().map(Map.Entry::getKey).toList();
        boolean isBusinessKey = names.size() == source.key().size()
                && source.key().stream().allMatch(part -> primaryKey.get(part.path()) != null);
        if (source.rowKey().isEmpty() && !isBusinessKey) {
            boolean lacks = source.key().stream().anyMatch(part -> primaryKey.get(part.path()) == null);
            if (lacks || source.where() == null) {
                others.add(Finding.warning(
                        place(),
                        "the table's primary key is " + String.join(", ", names) + ", so "
                                + (lacks
                                        ? "a delete will lack the business key unless the REPLICA IDENTITY is FULL, and a row that moves will stay with its old key too"
                                        : "the delete of any one row will delete the key")
                                + "; set row_key: " + names));
            }
        }
    }

    /** Without a schema, a default shows where a delete that holds only the primary key has a value all the same. */
    private void inspectDelete(DebeziumRecord delete) {
        List<FieldPath> attributes = source.attributes().stream()
                .map(Field::path)
                .filter(path -> !source.essentialFields().contains(path))
                .toList();
        List<FieldPath> shown = attributes.stream()
                .filter(path -> delete.get(path) instanceof ValueNode value && !DeletedRow.isBlank(value))
                .toList();
        if (delete.mayHoldUnscaledDecimals() && 2 * shown.size() < attributes.size()) {
            shown.forEach(path -> defaulted.add(path.name()));
        }
    }

    private Finding missing(FieldPath field) {
        String message = "none of " + Terminal.count(rows, "sampled record") + " has the field " + field + "; "
                + Nearest.to(field.name(), fieldNames)
                        .map(name -> "did you mean " + name + "?")
                        .orElse("mend its name.")
                + " They have "
                + String.join(", ", fieldNames.stream().limit(30).toList());
        boolean mayBeRare = source.rules().partial()
                || (source.deleteWhen() != null
                        && source.deleteWhen().tests().stream()
                                .anyMatch(test -> test.field().equals(field)));
        return new Finding(!mayBeRare || source.essentialFields().contains(field), place(), message);
    }

    private String place() {
        return "source " + source.name();
    }
}
