package io.dimstream.cli.internal.pipeline;

import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.Metric;

/** The records that an instance's consumers know of and have not yet read. */
final class Backlog {
    /** About a second's work. */
    private static final long LONG_RECORDS = 100_000;

    /** Roughly, for small changes. */
    private static final int CHANGES_PER_PACK = 40;

    private static final long FRESH_NANOS = Duration.ofMillis(250).toNanos();

    private final List<String> topics;
    private final List<String> packed;
    private final Supplier<Collection<? extends Metric>> metrics;
    private long lookedNanos = System.nanoTime() - FRESH_NANOS;
    private boolean isLong;

    Backlog(Definition definition, Names names, Supplier<Collection<? extends Metric>> metrics) {
        this.topics = Stream.concat(definition.topics().stream(), Stream.of(names.repartitionTopic(Names.ROWS)))
                .toList();
        this.packed = List.of(names.repartitionTopic(Names.CHANGES), names.repartitionTopic(Names.ROW_CHANGES));
        this.metrics = metrics;
    }

    /** Whether the table is so far behind that throughput matters more than how soon a change shows. */
    synchronized boolean isLong() {
        if (System.nanoTime() - lookedNanos >= FRESH_NANOS) {
            isLong = of(topics) + CHANGES_PER_PACK * of(packed) > LONG_RECORDS;
            lookedNanos = System.nanoTime();
        }
        return isLong;
    }

    double of(List<String> wanted) {

        return metrics.get().stream()
                .filter(metric -> metric.metricName().name().equals("records-lag")
                        && wanted.contains(metric.metricName().tags().get("topic")))
                .mapToDouble(metric -> ((Number) metric.metricValue()).doubleValue())
                .filter(Double::isFinite)
                .sum();
    }
}
