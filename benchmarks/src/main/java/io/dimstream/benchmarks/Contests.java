package io.dimstream.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** The four ratios. In each round the sides run in turn, and the next round starts with the other. */
final class Contests {
    static final String STREAMING = "streaming_vs_per_row";
    static final String SINK = "sink_vs_debezium_jdbc";
    static final String REBUILD = "rebuild_vs_sql";
    static final String PREVIEW = "preview_vs_sql";

    private final Bench bench;
    private final Workload workload;
    private final int share;
    private final Results results;
    private final List<Path> files;
    private boolean oursFirst;

    Contests(Bench bench, Workload workload, int share, Results results) throws IOException {
        this.bench = bench;
        this.workload = workload;
        this.share = share;
        this.results = results;
        this.files = workload.writeFiles(bench.sandbox.file(""));
    }

    void round(Collection<String> wanted) throws Exception {
        oursFirst = !oursFirst;
        if (wanted.contains(STREAMING) || wanted.contains(SINK)) {
            Bench.Subject streamed = bench.subject(workload);
            if (wanted.contains(STREAMING)) {
                streaming(streamed);
            } else {
                stream(streamed);
            }
            if (wanted.contains(SINK)) {
                sinks(streamed);
            }
            bench.discard(streamed);
        }
        if (wanted.contains(REBUILD)) {
            rebuild();
        }
        if (wanted.contains(PREVIEW)) {
            preview();
        }
    }

    static List<String> previewArguments(List<Path> files) {
        return IntStream.range(0, files.size())
                .mapToObj(source -> "s" + source + "=" + files.get(source))
                .toList();
    }

    private void streaming(Bench.Subject streamed) throws Exception {
        Bench.Subject perRow = bench.subject(workload);
        contest(STREAMING, "changes", () -> workload.changes() / stream(streamed), () -> {
            List<Workload.Entry> entries = new ArrayList<>();
            workload.forEach(entry -> {
                if (entry.key() % share == 0) {
                    entries.add(entry);
                }
            });
            bench.createTable(perRow);
            try (Connection connection = bench.connect();
                    PerRowLoader loader =
                            new PerRowLoader(connection, perRow.definition().layout())) {
                return entries.size() / bench.time(() -> loader.load(entries));
            } finally {
                spareFromVacuum(perRow.table());
            }
        });
        bench.requireEqual(streamed.table(), perRow.table(), share);
        bench.discard(perRow);
    }

    private double stream(Bench.Subject subject) throws Exception {
        try (Streaming streaming = new Streaming(bench, subject)) {
            return streaming.load();
        } finally {
            spareFromVacuum(subject.table());
        }
    }

    private void sinks(Bench.Subject streamed) throws Exception {
        Sinks sinks = new Sinks(bench, streamed);
        contest(
                SINK,
                "events",
                () -> checked(sinks.events / sinks.timeOurs(), streamed),
                () -> checked(sinks.events / sinks.timeDebezium(), streamed));
    }

    private double checked(double rate, Bench.Subject streamed) throws SQLException {
        bench.requireEqual(streamed.table(), Sinks.TABLE, 1);
        bench.sql("DROP SCHEMA alone CASCADE");
        return rate;
    }

    private void rebuild() throws Exception {
        Bench.Subject rebuilt = bench.subject(workload);
        contest(
                REBUILD,
                "changes",
                () -> {
                    double seconds = bench.run("", "rebuild", rebuilt, List.of());
                    spareFromVacuum(rebuilt.table());
                    return workload.changes() / seconds;
                },
                () -> {
                    double seconds = bench.time(() -> new SqlLoader(bench, files).toTable("by_sql"));
                    spareFromVacuum("by_sql");
                    return workload.changes() / seconds;
                });
        bench.requireEqual(rebuilt.table(), "by_sql", 1);
        bench.sql("DROP TABLE by_sql");
        bench.discard(rebuilt);
    }

    private void preview() throws Exception {
        Bench.Subject subject = bench.subject(workload);
        Path bySql = bench.sandbox.file("sql.out");
        contest(
                PREVIEW,
                "changes",
                () -> workload.changes() / bench.run("", "preview", subject, previewArguments(files)),
                () -> workload.changes() / bench.time(() -> new SqlLoader(bench, files).toFile(bySql)));
        // The two spell times and booleans differently, so PostgreSQL reads both.
        bench.createTable(subject);
        try (Connection connection = bench.connect()) {
            for (Map.Entry<String, Path> side : Map.of("ours", bench.sandbox.file("preview.out"), "theirs", bySql)
                    .entrySet()) {
                bench.sql("CREATE UNLOGGED TABLE " + side.getKey() + " (LIKE " + subject.table() + ")");
                SqlLoader.copyIn(connection, side.getKey(), side.getValue());
                connection.commit();
                Files.delete(side.getValue());
            }
        }
        bench.requireEqual("ours", "theirs", 1);
        bench.sql("DROP TABLE ours, theirs");
        bench.discard(subject);
    }

    /** Once it is loaded, so that its vacuum does not run on the other side's clock. */
    private void spareFromVacuum(String table) throws SQLException {
        bench.sql("ALTER TABLE " + table + " SET (autovacuum_enabled = off)");
    }

    private void contest(String name, String unit, Callable<Double> ours, Callable<Double> theirs) throws Exception {
        bench.terminal.progress(() -> "Measuring " + name);
        double first = (oursFirst ? ours : theirs).call();
        double second = (oursFirst ? theirs : ours).call();
        results.addRatio(name, unit, oursFirst ? first : second, oursFirst ? second : first);
    }
}
