package io.dimstream.benchmarks;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.connect.internal.sql.Destination;
import io.dimstream.sandbox.internal.Pipeline;
import io.dimstream.sandbox.internal.Sandbox;
import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.logging.LogManager;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "benchmark",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description = "Measures the pipeline against a loader that works row by row, on the sandbox's servers.")
public final class Benchmark implements Callable<Integer> {
    @Option(names = "--keys", description = "Business keys in the workload.")
    private int keys = 200_000;

    @Option(names = "--changes", description = "Changes in the workload.")
    private int changes = 2_000_000;

    @Option(names = "--baseline-share", paramLabel = "N", description = "The row-by-row loader takes one key in N.")
    private int share = 10;

    @Option(names = "--rounds", description = "How often each side runs. The median counts.")
    private int rounds = 3;

    private final Terminal terminal;

    Benchmark(Terminal terminal) {
        this.terminal = terminal;
    }

    public static void main(String[] args) {
        LogManager.getLogManager().reset();
        Terminal terminal = Terminal.system();
        System.exit(new CommandLine(new Benchmark(terminal))
                .setExecutionExceptionHandler(
                        (e, command, parsed) -> Failure.of(e).report(terminal))
                .execute(args));
    }

    @Override
    public Integer call() throws Exception {
        if (keys < 1 || changes < 1 || share < 1 || rounds < 1) {
            throw Failure.wrongUsage("--keys, --changes, --baseline-share and --rounds must be at least 1");
        }
        Workload workload = new Workload(keys, changes, 1);
        List<Double> ours = new ArrayList<>();
        List<Double> theirs = new ArrayList<>();
        try (Sandbox sandbox = Sandbox.start(null, terminal)) {
            for (int round = 0; round < rounds; round++) {
                Definition streamed = Workload.definition("streamed_" + round);
                Layout perRow = Workload.definition("per_row_" + round).layout();
                ours.add(pipeline(workload, streamed, sandbox));
                theirs.add(perRow(workload, perRow, sandbox.connections()));
                requireEqual(streamed.layout(), perRow, sandbox.connections());
            }
        }
        terminal.print(
                Terminal.count(changes, "change") + " on " + Terminal.count(keys, "key") + "; the tables are equal.");
        report("Dimstream, changes a second", "%,.0f", ours);
        report("Row by row, on one key in " + share, "%,.0f", theirs);
        report(
                "Ratio",
                "%.1f",
                IntStream.range(0, rounds)
                        .mapToObj(i -> ours.get(i) / theirs.get(i))
                        .toList());
        return 0;
    }

    private void report(String label, String format, List<Double> figures) {
        List<String> sorted = figures.stream()
                .sorted()
                .map(figure -> String.format(Locale.ROOT, format, figure))
                .toList();
        terminal.print(String.format(
                Locale.ROOT,
                "%-32s%8s  (%s to %s)",
                label,
                sorted.get((rounds - 1) / 2),
                sorted.get(0),
                sorted.get(rounds - 1)));
    }

    /** From filled source topics to the complete table, the application's start included. */
    private double pipeline(Workload workload, Definition definition, Sandbox sandbox) throws Exception {
        try (Pipeline pipeline = sandbox.keep(() -> new Pipeline(definition, sandbox.connections(), terminal))) {
            terminal.progress(() -> "Filling the source topics");
            workload.fillTopics(definition, sandbox.connections());
            pipeline.deploySink();
            long started = System.nanoTime();
            pipeline.startApplication();
            pipeline.awaitCaughtUp();
            return rate(workload.changes(), started);
        } finally {
            new ConnectClient(sandbox.connections())
                    .delete(Names.of(definition, new Properties()).connector());
        }
    }

    private double perRow(Workload workload, Layout layout, Connections connections) throws SQLException {
        terminal.progress(() -> "Loading row by row");
        List<Workload.Entry> entries = new ArrayList<>();
        workload.forEach(entry -> {
            if (entry.key() % share == 0) {
                entries.add(entry);
            }
        });
        try (Destination sameTable =
                new Destination(connections.database(), layout, new VersionTopic(layout.dimension(), 1))) {
            sameTable.start();
        }
        try (Connection connection = connections.openDatabase();
                Statement statement = connection.createStatement();
                PerRowLoader loader = new PerRowLoader(connection, layout)) {
            // The pipeline's unwritten pages must not slow the baseline down.
            statement.execute("CHECKPOINT");
            long started = System.nanoTime();
            loader.load(entries);
            return rate(entries.size(), started);
        }
    }

    private void requireEqual(Layout ours, Layout theirs, Connections connections) throws SQLException {
        String sample = "(SELECT * FROM " + ours.tableName() + " WHERE id % " + share + " = 0)";
        String baseline = "(TABLE " + theirs.tableName() + ")";
        try (Connection connection = connections.openDatabase();
                Statement statement = connection.createStatement();
                ResultSet differing = statement.executeQuery("SELECT count(*) FROM ((" + sample + " EXCEPT ALL "
                        + baseline + ") UNION ALL (" + baseline + " EXCEPT ALL " + sample + ")) d")) {
            if (differing.next() && differing.getLong(1) != 0) {
                throw new Failure(
                        Failure.FAILED, "the two tables differ in " + Terminal.count(differing.getLong(1), "row"));
            }
        }
    }

    private static double rate(long changes, long startedNanos) {
        return changes / ((System.nanoTime() - startedNanos) / 1e9);
    }
}
