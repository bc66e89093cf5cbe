package io.dimstream.benchmarks;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.utils.Utils;

/** The time from a change's being sent to its row's being readable, under a steady load. */
record Latency(Bench bench, Workload workload, Results results) {
    private static final int WARM_UP_SECONDS = 20;
    private static final int MEASURED_SECONDS = 40;
    private static final int PROBES_PER_SECOND = 50;

    /** Each probe is the first change of a key of its own, among the workload's. */
    void measure(String name, double changesPerSecond) throws Exception {
        Workload steady = new Workload(
                name, workload.keys(), (int) (changesPerSecond * (WARM_UP_SECONDS + MEASURED_SECONDS)), 1, false);
        Bench.Subject subject = bench.subject(steady);
        Map<Long, Long> sentNanos = new ConcurrentHashMap<>();
        List<Double> seconds = new ArrayList<>();
        try (Sources sources = new Sources(steady, subject.connections());
                Streaming streaming = new Streaming(bench, subject);
                Connection connection = bench.connect();
                Statement settings = connection.createStatement();
                PreparedStatement arrived =
                        connection.prepareStatement("SELECT id FROM " + subject.table() + " WHERE id = ANY (?)")) {
            connection.setAutoCommit(true);
            // Planned while the table is empty, each look would scan it, on the cores that are being measured.
            settings.execute("SET enable_seqscan = off");
            streaming.load();
            CompletableFuture<Void> sending = CompletableFuture.runAsync(
                    () -> send(steady, changesPerSecond, sources, sentNanos), task -> new Thread(task).start());
            while (!sending.isDone() || !sentNanos.isEmpty()) {
                arrived.setArray(
                        1, connection.createArrayOf("int8", sentNanos.keySet().toArray()));
                try (ResultSet rows = arrived.executeQuery()) {
                    while (rows.next()) {
                        seconds.add((System.nanoTime() - requireNonNull(sentNanos.remove(rows.getLong(1)))) / 1e9);
                    }
                }
                streaming.requireRunning();
                Thread.sleep(25);
            }
            sending.join();
        }
        Collections.sort(seconds);
        results.add(name + "_changes_per_second", changesPerSecond);
        results.add(name + "_latency_median_seconds", seconds.get(seconds.size() / 2));
        results.add(name + "_latency_99_percent_seconds", seconds.get(seconds.size() * 99 / 100));
        bench.discard(subject);
    }

    private static void send(Workload steady, double changesPerSecond, Sources sources, Map<Long, Long> sentNanos) {
        long started = System.nanoTime();
        long perProbe = Math.max(1, (long) (changesPerSecond / PROBES_PER_SECOND));
        AtomicLong sent = new AtomicLong();
        steady.forEach(entry -> {
            sources.accept(entry);
            long count = sent.incrementAndGet();
            if (count % perProbe == 0) {
                // The clock starts when the probe is due, so a sender that falls behind hides nothing.
                long due = started + (long) (count / changesPerSecond * 1e9);
                Utils.sleep(Math.max(0, (due - System.nanoTime()) / 1_000_000));
                if (count >= changesPerSecond * WARM_UP_SECONDS) {
                    sentNanos.put(-count, due);
                    sources.accept(new Workload.Entry(
                            -count, entry.source(), entry.instant(), entry.label(), entry.level(), entry.amount()));
                }
            }
        });
    }
}
