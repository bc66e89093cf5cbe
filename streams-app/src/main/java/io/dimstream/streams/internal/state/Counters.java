package io.dimstream.streams.internal.state;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.streams.internal.definition.Definition;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What one process has done since it started. Work that an aborted transaction makes it repeat counts twice. */
public final class Counters {
    /** By the source's place in the definition. */
    public record OfSource(LongAdder changes, LongAdder lateChanges, LongAdder deadLetters) {}

    private final List<OfSource> sources;
    private final Map<Operation, LongAdder> events = new EnumMap<>(Operation.class);
    private final LongAdder repairs = new LongAdder();
    private final LongAdder awaitingRepair = new LongAdder();

    public Counters(Definition definition) {
        sources = definition.sources().stream()
                .map(source -> new OfSource(new LongAdder(), new LongAdder(), new LongAdder()))
                .toList();
        EnumSet.allOf(Operation.class).forEach(operation -> events.put(operation, new LongAdder()));
    }

    public OfSource source(int index) {
        return sources.get(index);
    }

    public LongAdder events(Operation operation) {
        return requireNonNull(events.get(operation));
    }

    public LongAdder repairs() {
        return repairs;
    }

    /** The keys in the queues of the partitions that the process has now. */
    public LongAdder awaitingRepair() {
        return awaitingRepair;
    }
}
