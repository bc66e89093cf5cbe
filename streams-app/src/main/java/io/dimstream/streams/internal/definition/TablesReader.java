package io.dimstream.streams.internal.definition;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toCollection;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableColumn;
import io.dimstream.schemas.internal.layout.TableName;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.text.Nearest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads the {@code tables} section. */
final class TablesReader {
    private static final int MAX_TABLES = 16;

    /** What the sink may create beside a history table. */
    private static final List<String> SUFFIXES =
            List.of(Table.VIEW_SUFFIX, "_relink", "_linked", "_one", "_excl", "_pkey");

    private final Layout layout;
    private final HistoryOptions options;
    private final Map<TableName, String> taken = new HashMap<>();

    /** The layout has no tables yet. */
    TablesReader(Layout layout, HistoryOptions options) {
        this.layout = layout;
        this.options = options;
    }

    /** With a history table of our own at the end, where none of the user's holds all that the others are computed from. */
    List<Table> read(Optional<Setting> section) {
        List<Setting> items = section.map(Setting::items).orElse(List.of());
        if (items.size() > MAX_TABLES) {
            section.orElseThrow()
                    .reject("has more than " + MAX_TABLES + " tables, which is the limit; make some of them views");
        }
        List<Table> tables = items.stream().limit(MAX_TABLES).map(this::table).collect(toCollection(ArrayList::new));
        if (tables.isEmpty()) {
            return List.of(Table.plain(defaultName(Table.Shape.HISTORY)));
        }
        Layout declared = layout.withTables(tables);
        if (tables.stream().noneMatch(table -> table.holdsEverything(declared))) {
            Table own = Table.plain(tables.stream()
                    .filter(Table::holdsHistory)
                    .findFirst()
                    .orElse(tables.get(0))
                    .name()
                    .beside(layout.dimension() + "_all"));
            claim(own, items.get(0));
            tables.add(own);
        }
        return tables;
    }

    private Table table(Setting item) {
        Section section = new Section(item, "table");
        Table.Shape shape = section.choice("shape", Table.Shape.class);
        Table.Preset preset = section.choice("preset", Table.Preset.class);
        int room = shape == Table.Shape.HISTORY ? Table.VIEW_SUFFIX.length() : 0;
        Table.OpenEnd openEnd = section.choice("open_end", Table.OpenEnd.class);
        Table.TimeKind timeType = section.choice("time_type", Table.TimeKind.class);
        SortedMap<String, String> rename = new TreeMap<>(presetNames(preset));
        section.optional("rename")
                .map(Setting::entries)
                .orElse(List.of())
                .forEach(entry -> entry.parse(SqlNames::column)
                        .ifPresent(name -> rename.put(entry.name().toLowerCase(Locale.ROOT), name)));
        Set<String> omit = new TreeSet<>(names(section.optional("omit")).orElse(List.of()));
        if (preset != Table.Preset.NONE) {
            Stream.of(Column.VERSION_ID, Column.IS_CURRENT)
                    .map(Column::name)
                    .filter(column -> !rename.containsKey(column))
                    .forEach(omit::add);
        }
        Table table = new Table(
                section.optional("name")
                        .flatMap(setting -> setting.parse(text -> SqlNames.table(text, room)))
                        .orElse(defaultName(shape)),
                shape,
                preset,
                preset == Table.Preset.DBT && section.given("open_end").isEmpty() ? Table.OpenEnd.NONE : openEnd,
                preset != Table.Preset.NONE && section.given("time_type").isEmpty()
                        ? Table.TimeKind.TIMESTAMP
                        : timeType,
                rename,
                List.copyOf(omit),
                section.optional("identity")
                        .flatMap(setting -> setting.parse(SqlNames::column))
                        .orElse(null),
                section.flag("written_at", false),
                section.flag("unknown_member", false),
                section.choice("on_retract", Table.OnRetract.class),
                section.choice("enforce", Table.Enforce.class),
                names(section.optional("history_columns")).orElse(null));
        section.finish();
        checkOptions(table, section);
        checkColumns(table, section, item);
        claim(table, section.given("name").orElse(item));
        return table;
    }

    private TableName defaultName(Table.Shape shape) {
        return new TableName(
                null,
                layout.dimension()
                        + switch (shape) {
                            case HISTORY -> "_scd2";
                            case CURRENT -> "_scd1";
                            case NESTED -> "_nested";
                        });
    }

    private static Map<String, String> presetNames(Table.Preset preset) {
        return switch (preset) {
            case NONE -> Map.of();
            case DBT -> Map.of("version_id", "dbt_scd_id", "from_ts", "dbt_valid_from", "to_ts", "dbt_valid_to");
            case HOP -> Map.of("from_ts", "date_from", "to_ts", "date_to");
        };
    }

    private static Optional<List<String>> names(Optional<Setting> list) {
        return list.map(setting -> setting.anyItems().stream()
                .flatMap(item -> item.text().stream())
                .map(name -> name.toLowerCase(Locale.ROOT))
                .toList());
    }

    private void checkOptions(Table table, Section section) {
        Map<String, Boolean> inUse = Map.of(
                "preset",
                table.preset() != Table.Preset.NONE,
                "unknown_member",
                table.unknownMember(),
                "on_retract",
                table.onRetract() == Table.OnRetract.KEEP,
                "enforce",
                table.enforce() != Table.Enforce.NONE);
        inUse.forEach((key, used) -> {
            if (used && !table.holdsHistory()) {
                section.given(key).orElseThrow().reject("applies only to shape: history; remove it");
            }
        });
        if (table.shape() != Table.Shape.NESTED) {
            section.given("history_columns")
                    .ifPresent(setting -> setting.reject("applies only to shape: nested; remove it"));
        }
        if (table.timeType() == Table.TimeKind.DATE
                && (options.grain() != Micros.PER_DAY || options.start() % Micros.PER_DAY != 0)) {
            section.given("time_type")
                    .orElseThrow()
                    .reject(
                            "date needs \"grain: day\" under history, and a start at midnight; add that, or use timestamp");
        }
    }

    private void checkColumns(Table table, Section section, Setting item) {
        List<String> possible = table.possibleColumns(layout);
        List<String> renameable = Stream.concat(
                        possible.stream(), Stream.of(Table.WRITTEN_AT).filter(column -> table.writtenAt()))
                .toList();
        requireAmong(section.given("rename"), table.rename().keySet(), renameable);
        requireAmong(
                section.given("omit"),
                table.omit(),
                Stream.concat(possible.stream(), Stream.of("version_id", "to_ts", "is_current"))
                        .distinct()
                        .toList());
        requireAmong(
                section.given("history_columns"),
                requireNonNullElse(table.historyColumns(), List.of()),
                layout.payload().stream().map(Column::name).toList());
        List<String> needed =
                new ArrayList<>(layout.key().stream().map(Column::name).toList());
        needed.addAll(
                table.holdsHistory()
                        ? List.of("from_ts", "to_ts")
                        : table.shape() == Table.Shape.NESTED ? List.of(Table.HISTORY) : List.of());
        table.omit().stream()
                .filter(needed::contains)
                .forEach(column -> section.given("omit")
                        .orElse(item)
                        .reject("a table of this shape needs " + column + "; keep it, or rename it"));
        Set<String> names = new HashSet<>();
        Stream.of(
                        table.columns(layout).stream().map(TableColumn::name),
                        Stream.ofNullable(table.identity()),
                        Stream.of(table.nameOf(Table.WRITTEN_AT)).filter(column -> table.writtenAt()))
                .flatMap(Function.identity())
                .filter(name -> !names.add(name))
                .forEach(name -> section.given("rename")
                        .orElse(item)
                        .reject(table.name() + " would have two columns named " + name + "; rename one of them"));
    }

    private static void requireAmong(Optional<Setting> setting, Collection<String> given, List<String> known) {
        given.stream()
                .filter(name -> !known.contains(name))
                .forEach(name -> setting.ifPresent(place ->
                        place.reject("this table has no column " + BadValueException.quote(name)
                                + Nearest.to(name, known)
                                        .map(near -> "; did you mean \"" + near + "\"?")
                                        .orElse("; name one of " + String.join(", ", known)))));
    }

    private void claim(Table table, Setting place) {
        if (table.name().name().matches("dimstream_(dimensions|tables|offsets|rows)")) {
            place.reject(table.name() + " is a name of the sink's own; choose another");
        }
        Stream.concat(Stream.of(""), SUFFIXES.stream().filter(suffix -> table.holdsHistory()))
                .map(suffix -> {
                    String use = suffix.isEmpty()
                            ? "a table"
                            : (suffix.equals(Table.VIEW_SUFFIX) ? "the view of " : "kept for use beside ")
                                    + table.name();
                    String other = taken.putIfAbsent(table.name().withSuffix(suffix), use);
                    return other == null
                            ? ""
                            : table.name().withSuffix(suffix) + " would be both " + other + " and " + use
                                    + "; rename a table";
                })
                .filter(complaint -> !complaint.isEmpty())
                .findFirst()
                .ifPresent(place::reject);
    }
}
