package io.dimstream.sandbox.internal.command;

import static java.util.Objects.requireNonNullElse;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.input.SourceFile;
import io.dimstream.cli.internal.pipeline.Feeder;
import io.dimstream.cli.internal.pipeline.TableExport;
import io.dimstream.sandbox.internal.Pipeline;
import io.dimstream.sandbox.internal.Sandbox;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "sandbox",
        description = "Starts Kafka, Connect and PostgreSQL on this machine, and runs a dimension on them.")
final class SandboxCommand implements Callable<Integer> {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "DEF",
            description = "The dimension's definition. Without it, only the servers start.")
    private @Nullable Path definitionFile;

    @Parameters(index = "1..*", paramLabel = "SOURCE=FILE", description = "Records to feed, as CSV or JSON Lines.")
    private List<String> fileArguments = new ArrayList<>();

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description =
                    "Keep the data here for the next start. Once the sandbox is ready, DIR/dimstream.properties says how to connect.")
    private @Nullable Path directory;

    @Option(names = "--no-run", description = "Leave the Streams application to your own `dimstream run`.")
    private boolean noRun;

    @Option(names = "--one-by-one", description = "Let each file reach the table before the next is fed.")
    private boolean oneByOne;

    @Option(
            names = "--export",
            paramLabel = "FILE",
            description = "Write the table as CSV once it has caught up, and exit.")
    private @Nullable Path export;

    private final Terminal terminal;

    SandboxCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws Exception {
        if (definitionFile == null) {
            if (export != null || oneByOne) {
                throw Failure.wrongUsage("--export and --one-by-one need a definition; name it first");
            }
            try (Sandbox sandbox = Sandbox.start(directory, terminal)) {
                announce(sandbox);
                return serve(() -> {});
            }
        }
        Definition declared = DefinitionReader.read(definitionFile);
        if (declared.readsAvro() && !noRun) {
            terminal.say("The sandbox has no registry, so it reads every source as JSON.");
        }
        Definition definition = declared.withJsonSources();
        List<SourceFile> files = SourceFile.parse(definition, fileArguments);
        if (export != null) {
            requireWritable(export);
        }
        try (Sandbox sandbox = Sandbox.start(directory, terminal)) {
            return run(definition, files, sandbox);
        }
    }

    private int run(Definition definition, List<SourceFile> files, Sandbox sandbox) throws Exception {
        Pipeline pipeline = sandbox.keep(() -> new Pipeline(definition, sandbox.connections(), terminal));
        if (!noRun) {
            pipeline.startApplication();
        }
        pipeline.deploySink();
        // The user's own application cannot start before it knows where to connect.
        boolean feedingNeedsTheUser = noRun && oneByOne;
        if (feedingNeedsTheUser) {
            announce(sandbox);
        }
        int status;
        try (Feeder feeder = new Feeder(definition, sandbox.connections(), terminal)) {
            for (SourceFile file : files) {
                feeder.feed(file);
                if (oneByOne) {
                    pipeline.awaitCaughtUp();
                }
            }
            status = feeder.input().finish();
        }
        if (!noRun) {
            pipeline.awaitCaughtUp();
        }
        if (!feedingNeedsTheUser && (export == null || noRun)) {
            announce(sandbox);
        }
        if (export == null) {
            return serve(pipeline::throwIfFailed);
        }
        if (noRun) {
            pipeline.awaitCaughtUp();
        }
        try (OutputStream out = Files.newOutputStream(export)) {
            long rows = TableExport.toCsv(definition, sandbox.connections(), out, terminal);
            terminal.say("Wrote " + Terminal.count(rows, "row") + " to " + export + ".");
        }
        return status;
    }

    private void announce(Sandbox sandbox) throws Exception {
        Path properties = sandbox.announce();
        Map<String, String> settings = sandbox.settings();
        terminal.print("The sandbox is ready. Ctrl-C stops it" + (directory == null ? " and deletes its data." : "."));
        terminal.print("  Kafka       " + settings.get(Connections.BOOTSTRAP_SERVERS));
        terminal.print("  Connect     " + settings.get(Connections.CONNECT_URL));
        terminal.print("  PostgreSQL  " + sandbox.psqlCommand());
        terminal.print("  Logs        " + sandbox.file(""));
        terminal.print("  Commands    dimstream " + (noRun ? "run " : "status ")
                + requireNonNullElse(definitionFile, "DEF") + " --config " + properties);
    }

    /** Ends only by a signal, or by what the check throws. */
    private static int serve(Runnable check) throws InterruptedException {
        while (true) {
            check.run();
            Thread.sleep(500);
        }
    }

    private static void requireWritable(Path file) {
        Path parent = file.toAbsolutePath().getParent();
        boolean writable = Files.exists(file)
                ? Files.isWritable(file) && !Files.isDirectory(file)
                : parent != null && Files.isDirectory(parent) && Files.isWritable(parent);
        if (!writable) {
            throw Failure.wrongUsage(file + ": cannot be written; give --export a file in a directory that exists");
        }
    }
}
