package io.dimstream.streams.internal.definition;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Facts;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.schemas.internal.type.KeyType;
import io.dimstream.streams.internal.rules.Rules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads a definition file. Throws {@link InvalidDefinitionException} with every mistake that it finds. */
public final class DefinitionReader {

    /** PostgreSQL indexes up to 32 columns, and one is from_ts. */
    private static final int MAX_KEY_COLUMNS = 31;

    /** A row must fit a page of 8 kB even when each value is an 18-byte pointer to a large one. */
    private static final int MAX_COLUMNS = 400;

    /** The name is part of topic names and, with suffixes, of PostgreSQL's names. */
    private static final Pattern NAME = Pattern.compile("[a-z0-9_][a-z0-9_-]{0,49}");

    private DefinitionReader() {}

    public static Definition read(Path file) {
        return parse(file.toString(), YamlFile.readText(file));
    }

    public static Definition parse(String fileName, String yaml) {
        return parse(yaml, new Mistakes(fileName));
    }

    static Definition parse(String yaml, Mistakes mistakes) {
        Setting whole = new Setting("the definition", 1, YamlFile.parse(yaml, mistakes), mistakes);
        Section root = new Section(whole, "definition");
        String name = root.required("dimension", "customer")
                .flatMap(setting -> setting.parse(DefinitionReader::name))
                .orElse("");
        HistoryReader.Declared history = HistoryReader.read(
                root.optional("history").orElse(new Setting("history", 1, YamlFile.emptyMapping(), mistakes)));
        ColumnNames names = new ColumnNames(history.options());
        List<SourceReader.KeyColumn> key = root.required("key", "{customer_id: bigint}")
                .map(setting -> key(setting, names))
                .orElse(List.of());
        List<Source> sources = root.required("sources", "{core: {topic: customers, time: changed_at}}")
                .map(setting -> sources(setting, new SourceReader(key, names)))
                .orElse(List.of());
        boolean coPartitioned = root.flag("co_partitioned", false);
        if (coPartitioned
                && sources.stream().anyMatch(source -> !source.rowKey().isEmpty())) {
            root.given("co_partitioned")
                    .orElseThrow()
                    .reject("cannot be true with a row_key, as rows move between partitions; remove one of the two");
        }
        Optional<Setting> tables = root.optional("tables");
        Optional<Setting> facts = root.optional("facts");
        root.finish();

        Rules rules = new Rules(sources.stream().map(Source::rules).toList(), history.options());
        Layout columns = new Layout(
                name,
                key.stream().map(SourceReader.KeyColumn::column).toList(),
                rules.columns(),
                rules.attributeColumns(),
                history.options().end(),
                List.of());
        Layout layout = columns.withTables(new TablesReader(columns, history.options()).read(tables));
        List<Facts> declaredFacts =
                facts.map(setting -> FactsReader.read(setting, layout)).orElse(List.of());
        if (layout.columns().size() > MAX_COLUMNS) {
            whole.reject("has " + layout.columns().size() + " columns, and the limit is " + MAX_COLUMNS
                    + "; gather some in a jsonb attribute");
        }
        mistakes.throwIfAny();
        return new Definition(layout, sources, rules, history.maxFuture(), coPartitioned, declaredFacts);
    }

    private static String name(String text) {
        String name = text.toLowerCase(Locale.ROOT);
        if (!NAME.matcher(name).matches()) {
            throw BadValueException.of(
                    text, "cannot name topics and a table; use up to 50 of a-z, 0-9, hyphen and underscore");
        }
        return name;
    }

    private static List<SourceReader.KeyColumn> key(Setting setting, ColumnNames names) {
        List<SourceReader.KeyColumn> key = new ArrayList<>();
        for (Setting entry : setting.someEntries("customer_id: bigint")) {
            ColumnType type = AttributeReader.type(entry).orElse(ColumnTypes.TEXT);
            if (!(type instanceof KeyType)) {
                entry.reject(type.label() + " cannot be part of a key; use a type that is not jsonb or an array");
            }
            key.add(new SourceReader.KeyColumn(
                    new Column(names.claim(entry.name(), entry), type), FieldPath.of(entry.name())));
        }
        if (key.size() > MAX_KEY_COLUMNS) {
            setting.reject("has more than " + MAX_KEY_COLUMNS + " columns, which PostgreSQL cannot index; use fewer");
        }
        return key;
    }

    private static List<Source> sources(Setting setting, SourceReader reader) {
        List<Setting> entries = setting.someEntries("core: {topic: customers, time: changed_at}");
        if (entries.size() > Rules.MAX_SOURCES) {
            setting.reject("has more than " + Rules.MAX_SOURCES + " sources, which is the limit; split the dimension");
            return List.of();
        }
        Map<Integer, String> namesById = new HashMap<>();
        List<Source> sources = new ArrayList<>();
        for (Setting entry : entries) {
            Source declared = reader.read(sources.size(), entry);
            String other = namesById.put(declared.rules().id(), entry.name());
            if (other != null) {
                entry.reject("has the same checksum as the name " + other + "; rename one of them");
            }
            if (sources.stream()
                    .anyMatch(earlier ->
                            earlier.topic().equals(declared.topic()) && earlier.format() != declared.format())) {
                entry.reject("shares its topic with a source of another format; give both the same format");
            }
            sources.add(declared);
        }
        return sources;
    }
}
