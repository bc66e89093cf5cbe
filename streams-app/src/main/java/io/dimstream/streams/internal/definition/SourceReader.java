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

    record Declared(Source source, SourceRules rules) {}

    /** A key column, and the field that holds it unless a source says otherwise. */
    record KeyColumn(Column column, FieldPath field) {}

    private final List<KeyColumn> key;
    private final ColumnNames names;

    SourceReader(List<KeyColumn> key, ColumnNames names) {
        this.key = key;
        this.names = names;
    }

    Declared read(int index, Setting entry) {
        if (!NAME.matcher(entry.name()).matches()) {
            entry.reject("a source's name has up to 63 letters, digits, dots, hyphens and underscores; rename it");
        }
        Section section = new Section(entry);
        rejectUnsupported(section);
        List<AttributeReader.Declared> attributes =
                section.optional("attributes").map(Setting::entries).orElse(List.of()).stream()
                        .map(attribute -> AttributeReader.read(attribute, names))
                        .toList();
        Source source = new Source(
                index,
                entry.name(),
                section.required("topic", "crm.customer")
                        .flatMap(setting -> setting.parse(SourceReader::topic))
                        .orElse(""),
                section.optional("where").map(SourceReader::condition).orElse(null),
                keyFields(section.optional("key").map(Setting::entries).orElse(List.of())),
                time(section),
                section.optional("zone")
                        .flatMap(setting -> setting.parse(SourceReader::zone))
                        .orElse(ZoneOffset.UTC),
                section.optional("sequence").map(SourceReader::fields).orElse(List.of()),
                section.optional("delete_when").map(SourceReader::condition).orElse(null),
                section.choice("on_delete", "clear", "ignore").equals("ignore"),
                section.flag("partial", false),
                attributes.stream().map(AttributeReader.Declared::field).toList());
        SourceRules rules = new SourceRules(
                entry.name(),
                section.flag("required", false),
                attributes.stream().map(AttributeReader.Declared::attribute).toList());
        section.finish();
        return new Declared(source, rules);
    }

    private static void rejectUnsupported(Section section) {
        section.optional("format")
                .filter(setting -> setting.oneOf("json", "avro").equals(Optional.of("avro")))
                .ifPresent(setting -> setting.reject("avro is not supported by this version of Dimstream; use json"));
        section.optional("envelope")
                .filter(setting -> setting.oneOf("flat", "debezium").equals(Optional.of("debezium")))
                .ifPresent(
                        setting -> setting.reject("debezium is not supported by this version of Dimstream; use flat"));
        Stream.of("snapshot_time", "on_truncate", "row_key")
                .forEach(name -> section.optional(name).ifPresent(Setting::rejectAsUnsupported));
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

    private static Field time(Section section) {
        FieldPath path = FieldPath.of(
                section.required("time", "changed_at").flatMap(Setting::text).orElse(""));
        Optional<Setting> format = section.optional("time_format");
        if (path.equals(FieldPath.RECORD_TIMESTAMP)) {
            format.ifPresent(setting -> setting.reject("does not apply to " + path + "; remove it"));
        }
        return new Field(
                path,
                ColumnTypes.TIMESTAMPTZ,
                format.flatMap(setting -> setting.parse(text -> ValueFormat.named(text, ColumnTypes.TIMESTAMPTZ)))
                        .orElse(ValueFormat.USUAL));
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
