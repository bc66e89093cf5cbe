package io.dimstream.streams.internal.definition;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.streams.internal.rules.Attribute;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads one entry of a source's {@code attributes}. */
final class AttributeReader {
    /** What an attribute means, and where its value comes from. */
    record Declared(Attribute attribute, Field field) {}

    private AttributeReader() {}

    static Declared read(Setting entry, ColumnNames names) {
        String name = names.claim(entry.name(), entry);
        if (!entry.isMapping()) {
            ColumnType type = type(entry).orElse(ColumnTypes.TEXT);
            return new Declared(
                    new Attribute(name, type, Attribute.Kind.TYPE_2, null, null),
                    new Field(FieldPath.of(entry.name()), type, ValueFormat.USUAL));
        }
        Section section = new Section(entry, "attribute");
        Optional<ColumnType> declared = section.required("type", "text").flatMap(AttributeReader::type);
        ColumnType type = declared.orElse(ColumnTypes.TEXT);
        Attribute.Kind kind = switch (section.choice("scd", "2", "1", "0", "untracked")) {
            case "0" -> Attribute.Kind.TYPE_0;
            case "1" -> Attribute.Kind.TYPE_1;
            case "untracked" -> Attribute.Kind.UNTRACKED;
            default -> Attribute.Kind.TYPE_2;
        };
        String from = section.optional("from").flatMap(Setting::text).orElse(entry.name());
        ValueFormat format = section.optional("format")
                .filter(setting -> declared.isPresent())
                .flatMap(setting -> setting.parse(text -> ValueFormat.named(text, type)))
                .orElse(ValueFormat.USUAL);
        String previous = companion(section.optional("previous"), kind, names);
        String current = companion(section.optional("current"), kind, names);
        section.finish();
        return new Declared(
                new Attribute(name, type, kind, previous, current), new Field(FieldPath.of(from), type, format));
    }

    static Optional<ColumnType> type(Setting setting) {
        if (setting.isNull()) {
            setting.reject("has no type; add one, such as text");
            return Optional.empty();
        }
        return setting.parse(text -> ColumnTypes.named(text).orElseThrow(() -> notAType(text)));
    }

    private static BadValueException notAType(String text) {
        if (text.toLowerCase(Locale.ROOT).matches("(numeric|decimal)\\s*\\(.*")) {
            return BadValueException.of(
                    text,
                    "is not a type; write \"numeric(10,2)\", in quotes, with a precision of 1 to 1000 and a scale no larger");
        }
        String types = ColumnTypes.scalars().stream().map(ColumnType::label).collect(joining(", "));
        return BadValueException.of(text, "is not a type; use " + types + ", numeric(p,s), or an array such as text[]");
    }

    private static @Nullable String companion(Optional<Setting> given, Attribute.Kind kind, ColumnNames names) {
        if (given.isEmpty()) {
            return null;
        }
        Setting setting = given.get();
        if (kind != Attribute.Kind.TYPE_2) {
            setting.reject("needs an attribute with scd: 2; remove one of the two");
        }
        return setting.text().map(name -> names.claim(name, setting)).orElse(null);
    }
}
