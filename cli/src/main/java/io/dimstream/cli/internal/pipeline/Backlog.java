package io.dimstream.cli.internal.pipeline;
import java.util.List;
import java.time.Duration;
import java.util.function.Supplier;
import io.dimstream.streams.internal.definition.Definition;
import java.util.Collection;

import org.apache.kafka.common.Metric;

/** The source records that an instance's consumers know of and have not yet read. */
final class Backlog {
    /** About a second's work. */
    private static final long LONG_RECORDS = 100_000;

    private static final long FRESH_NANOS = Duration.ofMillis(250).toNanos();

    private final List<String> topics;
    private final Supplier<Collection<? extends Metric>> metrics;
    private long lookedNanos = System.nanoTime() - FRESH_NANOS;
    private boolean isLong;

    Backlog(Definition definition, Supplier<Collection<? extends Metric>> metrics) {
        this.topics = definition.topics();
        this.metrics = metrics;
    }

    /** Whether the table is so far behind that throughput matters more than how soon a change shows. */
    synchronized boolean isLong() {
        if (System.nanoTime() - lookedNanos >= FRESH_NANOS) {
            isLong = of(topics) > LONG_RECORDS;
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
