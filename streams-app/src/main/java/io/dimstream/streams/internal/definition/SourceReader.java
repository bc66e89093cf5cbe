package io.dimstream.streams.internal.definition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.streams.internal.rules.SourceRules;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads one entry of {@code sources}. */
final class SourceReader {
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]{0,62}");
    private static final Pattern TOPIC = Pattern.compile("(?!\\.{1,2}$)[A-Za-z0-9._-]{1,249}");

    /** A key column, and the field that holds it unless a source says otherwise. */
    record KeyColumn(Column column, FieldPath field) {}

    private final List<KeyColumn> key;
    private final ColumnNames names;

    SourceReader(List<KeyColumn> key, ColumnNames names) {
        this.key = key;
        this.names = names;
    }

    Source read(int index, Setting entry) {
        if (!NAME.matcher(entry.name()).matches()) {
            entry.reject("a source's name has up to 63 letters, digits, dots, hyphens and underscores; rename it");
        }
        Section section = new Section(entry, "source");
        List<AttributeReader.Declared> attributes =
                section.optional("attributes").map(Setting::entries).orElse(List.of()).stream()
                        .map(attribute -> AttributeReader.read(attribute, names))
                        .toList();
        boolean debezium = section.choice("envelope", "flat", "debezium").equals("debezium");
        Source source = new Source(
                index,
                section.required("topic", "crm.customer")
                        .flatMap(setting -> setting.parse(SourceReader::topic))
                        .orElse(""),
                section.choice("format", "json", "avro").equals("avro") ? Source.Format.AVRO : Source.Format.JSON,
                debezium ? Source.Envelope.DEBEZIUM : Source.Envelope.FLAT,
                section.optional("where").map(SourceReader::condition).orElse(null),
                keyFields(section.optional("key").map(Setting::entries).orElse(List.of())),
                section.optional("row_key").map(SourceReader::fields).orElse(List.of()),
                timing(section, debezium),
                section.optional("delete_when").map(SourceReader::condition).orElse(null),
                section.choice("on_truncate", "stop", "ignore").equals("stop"),
                attributes.stream().map(AttributeReader.Declared::field).toList(),
                new SourceRules(
                        entry.name(),
                        section.flag("required", false),
                        section.flag("partial", false),
                        section.choice("on_delete", "clear", "ignore").equals("ignore"),
                        attributes.stream()
                                .map(AttributeReader.Declared::attribute)
                                .toList()));
        if (!debezium) {
            Stream.of("snapshot_time", "on_truncate")
                    .forEach(name -> section.given(name)
                            .ifPresent(setting ->
                                    setting.reject("applies only with envelope: debezium; add that, or remove this")));
        }
        section.finish();
        return source;
    }

    private List<Field> keyFields(List<Setting> renamed) {
        Map<String, FieldPath> fields = new LinkedHashMap<>();
        key.forEach(part -> fields.put(part.column().name(), part.field()));
        for (Setting entry : renamed) {
            String column = entry.name().toLowerCase(Locale.ROOT);
            if (fields.containsKey(column)) {
                entry.text().ifPresent(field -> fields.put(column, FieldPath.of(field)));
            } else if (!key.isEmpty()) {
                entry.reject("is not a key column; write \"column: field\" with one of "
                        + String.join(", ", fields.keySet()));
            }
        }
        return key.stream()
                .map(KeyColumn::column)
                .map(column -> new Field(requireNonNull(fields.get(column.name())), column.type(), ValueFormat.USUAL))
                .toList();
    }

    private static Source.Timing timing(Section section, boolean debezium) {
        Optional<FieldPath> time = (debezium ? section.optional("time") : section.required("time", "changed_at"))
                .flatMap(Setting::text)
                .map(FieldPath::of);
        Optional<FieldPath> snapshotTime =
                section.optional("snapshot_time").flatMap(Setting::text).map(FieldPath::of);
        Optional<Setting> format = section.optional("time_format");
        if (snapshotTime.isEmpty()
                && time.map(FieldPath.RECORD_TIMESTAMP::equals).orElse(debezium)) {
            format.ifPresent(setting -> setting.reject("has no time field to apply to; remove it"));
        }
        return new Source.Timing(
                time.orElse(null),
                snapshotTime.orElse(null),
                format.flatMap(setting -> setting.parse(text -> ValueFormat.named(text, ColumnTypes.TIMESTAMPTZ)))
                        .orElse(ValueFormat.USUAL),
                section.optional("zone")
                        .flatMap(setting -> setting.parse(SourceReader::zone))
                        .orElse(ZoneOffset.UTC),
                section.optional("sequence").map(SourceReader::fields).orElse(List.of()));
    }

    private static List<FieldPath> fields(Setting setting) {
        return setting.items().stream()
                .flatMap(item -> item.text().stream())
                .map(FieldPath::of)
                .toList();
    }

    private static Condition condition(Setting setting) {
        List<Condition.FieldTest> tests = new ArrayList<>();
        for (Setting entry : setting.someEntries("op: D")) {
            List<Setting> items = entry.items();
            Set<String> values = items.stream()
                    .filter(item -> !item.isNull())
                    .flatMap(item -> item.text().stream())
                    .collect(toSet());
            tests.add(new Condition.FieldTest(
                    FieldPath.of(entry.name()), values, items.stream().anyMatch(Setting::isNull)));
        }
        return new Condition(tests);
    }

    private static String topic(String text) {
        if (!TOPIC.matcher(text).matches()) {
            throw BadValueException.of(
                    text, "is not a topic's name; use up to 249 of a-z, A-Z, 0-9, dot, hyphen and underscore");
        }
        return text;
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                            .filter(text::equalsIgnoreCase)
                            .findFirst()
                            .orElse(text))
                    .normalized();
        } catch (DateTimeException e) {
            throw BadValueException.of(
                    text, "is not a time zone; use a name such as Europe/Brussels, or an offset such as +02:00");
        }
    }
}
