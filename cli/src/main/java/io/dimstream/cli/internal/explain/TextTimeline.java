package io.dimstream.cli.internal.explain;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Terminal;
import io.dimstream.schemas.internal.type.Micros;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A story for the terminal: lanes of numbered changes over the versions, then both as lists. */
public final class TextTimeline {
    private static final int LINE_WIDTH = 110;

    private final Story story;
    private final int margin;
    private final int cell;
    private final List<String> lines = new ArrayList<>();

    private TextTimeline(Story story) {
        this.story = story;
        this.margin = 2
                + Math.max(
                        "versions".length(),
                        story.sources().stream().mapToInt(String::length).max().orElse(0));
        this.cell = Math.max(12, 4 + Integer.toString(story.steps().size()).length());
    }

    public static List<String> draw(Story story) {
        TextTimeline text = new TextTimeline(story);
        text.lines.add(story.title() + ": " + Terminal.count(story.steps().size(), "change") + ", "
                + Terminal.count(story.versions().size(), "version"));
        Map<Integer, List<Story.Step>> byColumn = story.steps().stream().collect(groupingBy(Story.Step::column));
        Story.@Nullable Span[] spans = new Story.Span[story.instants().size()];
        story.versions().forEach(span -> Arrays.fill(spans, span.from(), span.to(), span));
        int perBand = Math.max(1, (LINE_WIDTH - text.margin) / text.cell);
        for (int first = 0; first < spans.length; first += perBand) {
            text.band(first, Math.min(spans.length, first + perBand), byColumn, spans);
        }
        text.lists();
        return text.lines;
    }

    private void band(int first, int end, Map<Integer, List<Story.Step>> byColumn, Story.@Nullable Span[] spans) {
        lines.add("");
        row(
                "",
                first,
                end,
                ' ',
                column -> Micros.format(story.instants().get(column)).substring(0, 10));
        for (int source = 0; source < story.sources().size(); source++) {
            int lane = source;
            row(story.sources().get(source), first, end, '.', column -> {
                List<Story.Step> steps = byColumn.getOrDefault(column, List.of()).stream()
                        .filter(step -> step.source() == lane)
                        .toList();
                return steps.isEmpty() ? "" : mark(steps.get(steps.size() - 1)) + (steps.size() > 1 ? "+" : "");
            });
        }
        row("versions", first, end, ' ', column -> {
            Story.Span span = spans[column];
            return span == null
                    ? ""
                    : pad(span.from() == column ? "|v" + span.number() : "", cell - 1, span.deleted() ? '~' : '=')
                            + (span.to() == spans.length && column == spans.length - 1
                                    ? ">"
                                    : span.deleted() ? "~" : "=");
        });
    }

    private void row(String label, int first, int end, char fill, IntFunction<String> cells) {
        lines.add((pad(label, margin, ' ')
                        + IntStream.range(first, end)
                                .mapToObj(column -> pad(cells.apply(column), cell, fill))
                                .collect(joining()))
                .stripTrailing());
    }

    private void lists() {
        lines.add("");
        for (Story.Step step : story.steps()) {
            lines.add(pad(mark(step), 7, ' ') + Micros.format(step.instant()) + "  "
                    + pad(story.sources().get(step.source()), margin, ' ') + step.values());
            lines.add(" ".repeat(7) + step.effect() + "; from " + step.origin());
        }
        lines.add("");
        story.versions()
                .forEach(span -> lines.add(pad("v" + span.number(), 7, ' ') + span.range() + "  " + span.values()));
    }

    private static String mark(Story.Step step) {
        return switch (step.mark()) {
            case UPSERT -> "#" + step.number();
            case DELETE -> "x" + step.number();
            case VOID -> "(" + step.number() + ")";
        };
    }

    private static String pad(String text, int width, char fill) {
        return text + String.valueOf(fill).repeat(Math.max(0, width - text.length()));
    }
}
