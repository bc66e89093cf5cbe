package io.dimstream.streams.internal.state;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.rules.SourceRules;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The parts of a definition that stored state depends on. It is stored as JSON, so that the state can be read under
 * whatever definition comes later.
 *
 * @param key each column's name and type
 * @param options the history options, and co_partitioned, by their keys in a definition
 */
public record Meaning(List<Attr> key, List<Src> sources, SortedMap<String, String> options) {
    /** The source's other keys are in {@code options}. */
    public record Src(
            String name, String topic, boolean hasRowKey, SortedMap<String, String> options, List<Attr> attributes) {
        /** Enough to read its stored changes. */
        public SourceRules rules() {
            return new SourceRules(
                    name,
                    false,
                    false,
                    false,
                    attributes.stream()
                            .map(attribute -> new Attribute(
                                    attribute.name(), attribute.columnType(), Attribute.Kind.TYPE_2, null, null))
                            .toList());
        }
    }

    /** The field tells a renamed attribute from a new one. */
    public record Attr(String name, String type, String kind, String field) {
        public ColumnType columnType() {
            return ColumnTypes.named(type).orElseThrow(UnusableStateException::newerFormat);
        }
    }

    public static Meaning of(Definition definition) {
        HistoryOptions history = definition.rules().options();
        return new Meaning(
                definition.layout().key().stream()
                        .map(column -> new Attr(column.name(), column.type().label(), "", ""))
                        .toList(),
                definition.sources().stream().map(Meaning::of).toList(),
                asText(Map.of(
                        "co_partitioned",
                        definition.coPartitioned(),
                        "collapse",
                        history.collapse(),
                        "lineage",
                        history.lineage(),
                        "deleted_rows",
                        history.deletedRows(),
                        "backdate_first",
                        history.backdateFirst(),
                        "grain",
                        Duration.of(history.grain(), ChronoUnit.MICROS),
                        "start",
                        Micros.format(history.start()),
                        "end",
                        Micros.format(history.end()))));
    }

    public Optional<Src> source(String name) {
        return sources.stream()
                .filter(source -> source.name().equalsIgnoreCase(name))
                .findFirst();
    }

    public List<Column> keyColumns() {
        return key.stream()
                .map(part -> new Column(part.name(), part.columnType()))
                .toList();
    }

    public ChangeCodec codec() {
        return new ChangeCodec(sources.stream().map(Src::rules).toList());
    }

    public String toJson() {
        return Json.MAPPER.valueToTree(this).toString();
    }

    /** Throws {@link UnusableStateException}, saying what has changed, unless a restart is all that the other needs. */
    public void requireContinuedBy(Meaning next) {
        List<String> changes = new ArrayList<>();
        if (!key.equals(next.key)) {
            changes.add("the key was " + describe(key) + " and is " + describe(next.key));
        }
        compare("", options, next.options, changes);
        for (Src source : sources) {
            next.source(source.name())
                    .ifPresentOrElse(
                            now -> compare(source, now, changes),
                            () -> changes.add("source " + source.name() + " is gone"));
        }
        List<String> kept = new ArrayList<>();
        for (Src source : next.sources) {
            if (source(source.name()).isPresent()) {
                kept.add(source.name());
            } else if (Boolean.parseBoolean(source.options().get("required"))) {
                changes.add("source " + source.name() + " is new and required");
            } else if (sources.stream().anyMatch(other -> other.topic().equals(source.topic()))) {
                changes.add("source " + source.name() + " is new, on a topic that has been read already");
            }
        }
        if (changes.isEmpty()
                && Boolean.parseBoolean(options.get("lineage"))
                && !kept.equals(sources.stream().map(Src::name).toList())) {
            changes.add("the names or the order of the sources, which lineage shows, are not the same");
        }
        if (!changes.isEmpty()) {
            throw UnusableStateException.changed(changes);
        }
    }

    /** Names the rules that a stored timeline was written under. */
    int checksum() {
        return toJson().hashCode();
    }

    private static Src of(Source source) {
        SourceRules rules = source.rules();
        List<Attr> attributes = new ArrayList<>();
        for (int i = 0; i < rules.attributes().size(); i++) {
            Attribute attribute = rules.attributes().get(i);
            String kind = "scd: " + attribute.kind().name().replace("TYPE_", "").toLowerCase(Locale.ROOT)
                    + (attribute.previous() == null ? "" : ", previous: " + attribute.previous())
                    + (attribute.current() == null ? "" : ", current: " + attribute.current());
            attributes.add(new Attr(
                    attribute.name(),
                    attribute.type().label(),
                    kind,
                    source.attributes().get(i).path().name()));
        }
        return new Src(
                rules.name(),
                source.topic(),
                !source.rowKey().isEmpty(),
                asText(Map.of(
                        "required",
                        rules.required(),
                        "partial",
                        rules.partial(),
                        "on_delete",
                        rules.ignoresDeletes() ? "ignore" : "clear",
                        "envelope",
                        source.isDebezium() ? "debezium" : "flat",
                        "row_key",
                        source.rowKey().size() + " of its fields")),
                attributes);
    }

    private static void compare(Src before, Src now, List<String> changes) {
        String of = " of source " + now.name();
        compare(of, before.options(), now.options(), changes);
        Map<String, Attr> earlier = new LinkedHashMap<>();
        before.attributes().forEach(attribute -> earlier.put(attribute.name(), attribute));
        for (Attr attribute : now.attributes()) {
            Attr was = earlier.remove(attribute.name());
            if (was == null) {
                changes.add("attribute " + attribute.name() + of + " is new");
            } else if (!was.type().equals(attribute.type())) {
                changes.add("attribute " + attribute.name() + " was " + was.type() + " and is " + attribute.type());
            } else if (!was.kind().equals(attribute.kind())) {
                changes.add("attribute " + attribute.name() + " had " + was.kind() + " and has " + attribute.kind());
            }
        }
        earlier.keySet().forEach(name -> changes.add("attribute " + name + of + " is gone"));
    }

    private static void compare(String of, Map<String, String> before, Map<String, String> now, List<String> changes) {
        before.forEach((option, value) -> {
            if (!value.equals(now.get(option))) {
                changes.add(option + of + " was " + value + " and is " + now.get(option));
            }
        });
    }

    private static String describe(List<Attr> key) {
        return key.stream().map(part -> part.name() + ": " + part.type()).collect(joining(", ", "{", "}"));
    }

    private static SortedMap<String, String> asText(Map<String, Object> options) {
        SortedMap<String, String> text = new TreeMap<>();
        options.forEach((option, value) -> text.put(option, value.toString()));
        return text;
    }
}
