package io.dimstream.benchmarks;

import static java.util.Objects.requireNonNull;

import io.dimstream.cli.internal.pipeline.Stages;
import io.dimstream.cli.internal.pipeline.Waiting;
import io.dimstream.sandbox.internal.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code run} in a process of its own, and the sink in the sandbox's worker. */
final class Streaming implements AutoCloseable {
    private final Bench bench;
    private final Bench.Subject subject;
    private @Nullable Process run;

    /** Deploys the sink. */
    Streaming(Bench bench, Bench.Subject subject) {
        this.bench = bench;
        this.subject = subject;
        new Pipeline(subject.definition(), subject.connections(), bench.terminal).deploySink();
    }

    /** The seconds from the start of {@code run} until the table has all that is in the topics. */
    double load() throws Exception {
        return bench.time(() -> {
            run = bench.start("", "run", subject, List.of());
            awaitCaughtUp();
        });
    }

    void awaitCaughtUp() {
        try (Stages stages = new Stages(subject.definition(), subject.connections())) {
            stages.awaitCaughtUp(new Waiting(subject.definition(), subject.connections(), bench.terminal)
                    .andThen(what -> requireRunning()));
        }
    }

    void requireRunning() {
        if (!requireNonNull(run).isAlive()) {
            throw bench.failed("run");
        }
    }

    /** The most memory that {@code run} has had resident. Only Linux tells. */
    double peakMegabytes() throws IOException {
        Path status = Path.of("/proc/" + requireNonNull(run).pid() + "/status");
        return !Files.exists(status)
                ? Double.NaN
                : Files.readAllLines(status).stream()
                                .filter(line -> line.startsWith("VmHWM"))
                                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                                .sum()
                        * 1024
                        / 1e6;
    }

    @Override
    public void close() {
        if (run != null) {
            run.destroy();
            run.onExit().join();
        }
        bench.removeSink(subject);
    }
}
