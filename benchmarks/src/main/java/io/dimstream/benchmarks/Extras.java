package io.dimstream.benchmarks;

import io.dimstream.cli.internal.Failure;
import io.dimstream.sandbox.internal.server.Apicurio;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Bytes;

/** The measurements beyond the four ratios. Each runs once, and a rate is compared with an in-order load of the same run. */
final class Extras {
    enum Kind {
        TRIGGER,
        LATENCY,
        LATE,
        LONG_HISTORY,
        HOT_KEY,
        PARTITIONS,
        AVRO,
        WIDE
    }

    private final Bench bench;
    private final Workload workload;
    private final Results results;
    private double inOrderRate;
    private String inOrderTable = "";

    Extras(Bench bench, Workload workload, Results results) {
        this.bench = bench;
        this.workload = workload;
        this.results = results;
    }

    void measure(Kind kind) throws Exception {
        if (kind != Kind.LONG_HISTORY && kind != Kind.HOT_KEY) {
            loadInOrder();
        }
        switch (kind) {
            case TRIGGER -> trigger();
            case LATENCY -> {
                new Latency(bench, workload, results).measure("half_rate", inOrderRate / 2);
                new Latency(bench, workload, results).measure("quarter_rate", inOrderRate / 4);
            }
            case HOT_KEY -> new HotKey(bench, results).measure();
            case LATE -> late();
            case LONG_HISTORY ->
                results.add(
                        "long_history_cost_ratio", LongHistory.costRatio(workload, bench.sandbox.file("long-history")));
            case PARTITIONS -> relative("partitions_48", workload, Map.of(AppSettings.PARTITIONS, "48"), true);
            case AVRO -> avro();
            case WIDE -> {
                Workload wide = new Workload("wide", workload.keys(), workload.changes(), 5, false);
                Sources.fill(wide, bench.sandbox.connections());
                relative("attributes_60", wide, Map.of(), false);
            }
        }
    }

    /** Streams so many times the keys and changes, then rebuilds and previews them in a small heap. */
    void scale(int factor) throws Exception {
        loadInOrder();
        Workload large = new Workload(
                "large",
                Math.multiplyExact(workload.keys(), factor),
                Math.multiplyExact(workload.changes(), factor),
                1,
                false);
        Sources.fill(large, bench.sandbox.connections());
        String streamed = relative("scale", large, Map.of(), false);
        Bench.Subject rebuilt = bench.subject(large);
        results.add(
                "scale_rebuild_in_512_mb_changes_per_second",
                large.changes() / bench.run("-Xmx512m", "rebuild", rebuilt, List.of()));
        requireSame(streamed, bench.fingerprint(rebuilt.table(), 1));
        bench.discard(rebuilt);
        results.add(
                "scale_preview_in_512_mb_changes_per_second",
                large.changes()
                        / bench.run(
                                "-Xmx512m",
                                "preview",
                                rebuilt,
                                Contests.previewArguments(large.writeFiles(bench.sandbox.file("")))));
        try (Stream<String> lines = Files.lines(bench.sandbox.file("preview.out"))) {
            requireSame(streamed.split(" ", -1)[0], Long.toString(lines.count() - 1));
        }
    }

    private void loadInOrder() throws Exception {
        if (inOrderRate == 0) {
            // On cold servers it would be too slow a measure for the rest.
            Bench.Subject warmUp = bench.subject(workload);
            try (Streaming streaming = new Streaming(bench, warmUp)) {
                streaming.load();
            }
            bench.discard(warmUp);

            Bench.Subject subject = bench.subject(workload);
            try (Streaming streaming = new Streaming(bench, subject)) {
                inOrderRate = workload.changes() / streaming.load();
                results.add("in_order_changes_per_second", inOrderRate);
                results.add("in_order_resident_mb", streaming.peakMegabytes());
            }
            inOrderTable = bench.fingerprint(subject.table(), 1);
            results.add("state_bytes_per_change", (double) stateBytes(subject) / workload.changes());
            results.add(
                    "table_bytes_per_change",
                    Double.parseDouble(bench.sql("SELECT pg_total_relation_size('" + subject.table() + "')"))
                            / workload.changes());
            bench.discard(subject);
        }
    }

    /** What compaction keeps of the changelog, before compression. */
    private static long stateBytes(Bench.Subject subject) {
        Map<Bytes, Integer> sizes = new HashMap<>();
        try (Cluster cluster = subject.connections().openKafka();
                TopicReader reader = cluster.reader()) {
            reader.readAll(
                    Names.of(subject.definition(), Map.of()).changelog(Names.HISTORY_STORE),
                    record -> sizes.put(
                            Bytes.wrap(record.key()),
                            record.value() == null ? 0 : record.key().length + record.value().length));
        }
        return sizes.values().stream().mapToLong(size -> size).sum();
    }

    /** Returns the table's fingerprint. */
    private String relative(String name, Workload filled, Map<String, String> settings, boolean sameTable)
            throws Exception {
        Bench.Subject subject = bench.subject(filled, settings);
        try (Streaming streaming = new Streaming(bench, subject)) {
            results.add(name + "_share_of_rate", filled.changes() / streaming.load() / inOrderRate);
            results.add(name + "_resident_mb", streaming.peakMegabytes());
        }
        String table = bench.fingerprint(subject.table(), 1);
        requireSame(sameTable ? inOrderTable : table, table);
        bench.discard(subject);
        return table;
    }

    private void trigger() throws Exception {
        Bench.Subject subject = bench.subject(workload);
        bench.createTable(subject);
        TriggerLoader.install(bench, subject.table());
        List<byte[]> parts = TriggerLoader.parts(workload);
        double rate = workload.changes() / bench.time(() -> TriggerLoader.load(bench, parts));
        results.add("trigger_changes_per_second", rate);
        results.add("streaming_vs_trigger", inOrderRate / rate);
        requireSame(inOrderTable, bench.fingerprint(subject.table(), 1));
        bench.discard(subject);
    }

    private void late() throws Exception {
        // Each is held back by a quarter of the workload, which is two or three later changes of its key.
        Workload some = workload.named("some_late");
        try (Sources sources = new Sources(some, bench.sandbox.connections())) {
            SplittableRandom random = new SplittableRandom(2);
            Deque<Workload.Entry> held = new ArrayDeque<>();
            some.forEach(entry -> {
                (random.nextInt(20) == 0 ? (Consumer<Workload.Entry>) held::add : sources).accept(entry);
                if (held.size() > workload.changes() / 80) {
                    sources.accept(held.remove());
                }
            });
            held.forEach(sources);
        }
        relative("late_5_percent", some, Map.of(), true);

        // The late source is produced only once the others are in the table.
        Workload lagging = workload.named("source_late");
        Bench.Subject subject = bench.subject(lagging);
        List<Workload.Entry> last = new ArrayList<>();
        try (Sources sources = new Sources(lagging, subject.connections());
                Streaming streaming = new Streaming(bench, subject)) {
            lagging.forEach(
                    entry -> (entry.source() == 0 ? (Consumer<Workload.Entry>) last::add : sources).accept(entry));
            sources.flush();
            double seconds = streaming.load()
                    + bench.time(() -> {
                        last.forEach(sources);
                        sources.flush();
                        streaming.awaitCaughtUp();
                    });
            results.add("late_source_share_of_rate", workload.changes() / seconds / inOrderRate);
        }
        requireSame(inOrderTable, bench.fingerprint(subject.table(), 1));
        bench.discard(subject);
    }

    private void avro() throws Exception {
        try (Apicurio registry =
                Apicurio.start(Checkout.unpack(Apicurio.ARTIFACT, "registry"), bench.sandbox.file("registry.log"))) {
            Workload inAvro = new Workload("avro", workload.keys(), workload.changes(), 1, true);
            Sources.fill(inAvro, bench.sandbox.connections(registry.settings()));
            relative("avro", inAvro, registry.settings(), true);
        }
    }

    private static void requireSame(String expected, String found) {
        if (!expected.equals(found)) {
            throw new Failure(Failure.FAILED, "two loads of the same changes gave different tables");
        }
    }
}
