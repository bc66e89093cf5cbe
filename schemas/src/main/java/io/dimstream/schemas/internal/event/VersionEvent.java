package io.dimstream.schemas.internal.event;

import io.dimstream.schemas.internal.layout.Values;
import java.time.Duration;
import java.util.List;

/**
 * One record of the version topic.
 *
 * @param generation tells a topic from a later one of the same name
 * @param sequence counts a partition's events from 0, with no gaps
 * @param last ends a group of events that must become visible together
 * @param row the whole row, in the order of {@code Layout.columns()}
 */
public record VersionEvent(Operation operation, String generation, long sequence, boolean last, Values row) {
    public static final String OPERATION = "_op";
    public static final String GENERATION = "_generation";
    public static final String SEQUENCE = "_sequence";
    public static final String LAST = "_last";

    /** No column may have one of these names. */
    public static final List<String> FIELDS = List.of(OPERATION, GENERATION, SEQUENCE, LAST);

    /** How long the topic keeps every event. Compaction can remove part of a group, but only of an older one. */
    public static final Duration COMPACTION_LAG = Duration.ofDays(7);
}
