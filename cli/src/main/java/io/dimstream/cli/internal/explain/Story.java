package io.dimstream.cli.internal.explain;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Version;
import io.dimstream.schemas.internal.type.ColumnType;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.rules.Timeline;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One key's changes in order of time, each with what it did, and the versions that they gave. */
public record Story(String title, List<String> sources, List<Step> steps, List<Span> versions, List<Long> instants) {
    private static final int SHOWN_CHARACTERS = 40;

    /**
     * A change.
     *
     * @param column its instant's place among {@link Story#instants}
     */
    public record Step(
            int number, int source, long instant, int column, Mark mark, String values, String origin, String effect) {}

    public enum Mark {
        UPSERT,
        DELETE,
        VOID
    }

    /** A version, from one column up to another. A current one ends a column past the last. */
    public record Span(int number, int from, int to, String range, String values, boolean deleted) {}

    private record Place(int source, int partition, long offset, boolean upsert) {
        Place(Change change) {
            this(change.source(), change.order().partition(), change.order().offset(), change instanceof Change.Upsert);
        }

        /** An adopted row has no position of its own. */
        static Object of(Change change) {
            return change.order().partition() == Order.ADOPTED
                    ? List.of(change.source(), change.order().instant())
                    : new Place(change);
        }
    }

    public static Story of(Definition definition, BusinessKey key, List<Change> stored) {
        Rules rules = definition.rules();
        List<Version> rows = Timeline.fold(rules, stored).rows();
        Map<Object, Change> counting = new HashMap<>();
        Timeline.counting(rules, stored).forEach(change -> counting.put(Place.of(change), change));
        Map<Object, Change> distinct = new HashMap<>();
        stored.stream()
                .filter(change -> !(change instanceof Change.Withdrawal))
                .forEach(change -> distinct.put(Place.of(change), change));
        List<Change> changes = distinct.values().stream()
                .sorted(Comparator.<Change>comparingLong(change -> rules.options()
                                .round(counting.getOrDefault(Place.of(change), change)
                                        .order()
                                        .instant()))
                        .thenComparingInt(Change::source)
                        .thenComparing(change ->
                                counting.getOrDefault(Place.of(change), change).order()))
                .toList();
        Effects effects = new Effects(rules, rows, stored, Timeline.counting(rules, stored));
        List<Long> instants = Stream.concat(
                        changes.stream()
                                .map(change -> rules.options()
                                        .round(counting.getOrDefault(Place.of(change), change)
                                                .order()
                                                .instant())),
                        rows.stream().map(Version::from))
                .distinct()
                .sorted()
                .toList();
        List<Step> steps = new ArrayList<>();
        for (Change change : changes) {
            Change counted = counting.get(Place.of(change));
            long applied = rules.options()
                    .round(requireNonNullElse(counted, change).order().instant());
            steps.add(new Step(
                    steps.size() + 1,
                    change.source(),
                    change.order().instant(),
                    Collections.binarySearch(instants, applied),
                    counted == null ? Mark.VOID : change instanceof Change.Upsert ? Mark.UPSERT : Mark.DELETE,
                    values(rules, change),
                    origin(definition, change),
                    counted == null
                            ? effects.ofUncounted(change)
                            : effects.of(counted)
                                    + (counted.order().instant()
                                                    == change.order().instant()
                                            ? ""
                                            : ", moved to "
                                                    + Micros.format(
                                                            counted.order().instant()))));
        }
        List<Span> spans = new ArrayList<>();
        int isDeleted =
                definition.layout().isDeletedIndex() - definition.layout().payloadIndex();
        for (Version row : rows) {
            boolean current = row.to() == rules.options().end();
            spans.add(new Span(
                    spans.size() + 1,
                    Collections.binarySearch(instants, row.from()),
                    current ? instants.size() : Collections.binarySearch(instants, row.to()),
                    Micros.format(row.from()) + " to " + (current ? "now" : Micros.format(row.to())),
                    IntStream.range(0, row.values().size())
                            .filter(i -> row.values().get(i) != null)
                            .mapToObj(i -> pair(
                                    rules.columns().get(i).name(),
                                    rules.columns().get(i).type(),
                                    row.values().get(i)))
                            .collect(joining(", ")),
                    isDeleted >= 0 && row.values().require(isDeleted)[0] != 0));
        }
        return new Story(
                definition.name() + " " + tidy(key.describe(definition.layout().key())),
                definition.sources().stream().map(Source::name).toList(),
                steps,
                spans,
                instants);
    }

    private static String values(Rules rules, Change change) {
        List<Attribute> attributes = rules.sources().get(change.source()).attributes();
        return change instanceof Change.Upsert upsert
                ? IntStream.range(0, attributes.size())
                        .filter(upsert::sets)
                        .mapToObj(i -> pair(
                                attributes.get(i).name(),
                                attributes.get(i).type(),
                                upsert.values().get(i)))
                        .collect(joining(", "))
                : "deleted";
    }

    private static String pair(String name, ColumnType type, byte @Nullable [] value) {
        String text = value == null ? "null" : type.format(value);
        return name + "="
                + tidy(
                        text.codePointCount(0, text.length()) > SHOWN_CHARACTERS
                                ? text.substring(0, text.offsetByCodePoints(0, SHOWN_CHARACTERS)) + "..."
                                : text);
    }

    /** A value must not steer a terminal, or break an XML file. */
    private static String tidy(String text) {
        return text.replaceAll("[\\p{Cc}\\x{fffe}\\x{ffff}]", "?");
    }

    private static String origin(Definition definition, Change change) {
        Order order = change.order();
        if (!order.isFromATopic()) {
            return order.partition() == Order.ADOPTED ? "the adopted table" : "correction " + order.offset();
        }
        return definition.sources().get(change.source()).topic() + " partition "
                + order.partition() % Order.PARTITIONS_PER_TOPIC + " offset " + order.offset();
    }
}
