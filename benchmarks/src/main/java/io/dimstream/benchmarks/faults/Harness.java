package io.dimstream.benchmarks.faults;

import io.dimstream.benchmarks.Checkout;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.Stages;
import io.dimstream.cli.internal.pipeline.TableExport;
import io.dimstream.cli.internal.pipeline.Waiting;
import io.dimstream.sandbox.internal.server.Apicurio;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.topics.Cluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.logging.LogManager;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "faults",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description =
                "Injects faults into real, separate processes under a stream of changes, and fails if a row is lost, doubled or wrong.")
public final class Harness implements Callable<Integer> {
    private static final Duration RECOVERY = Duration.ofMinutes(6);

    /** In between, faults strike a pipeline that is still recovering. */
    private static final int FAULTS_PER_RECOVERY = 4;

    @Option(names = "--faults", description = "How many to inject. The first eleven are one of each kind.")
    private int faults = 100;

    @Option(names = "--seed", description = "Decides the changes and the faults, but not the timing.")
    private long seed = 1;

    @Option(
            names = "--brief",
            description = "Pause for 12 s and not 30, and stop the database for 5 s and not two minutes.")
    private boolean brief;

    @Option(
            names = "--registry",
            paramLabel = "DIR",
            description = "Where Apicurio is unpacked. By default Maven fetches it.")
    private @Nullable Path registry;

    private final Terminal terminal;

    private Harness(Terminal terminal) {
        this.terminal = terminal;
    }

    public static void main(String[] args) {
        LogManager.getLogManager().reset();
        System.exit(run(Terminal.system(), args));
    }

    static int run(Terminal terminal, String... args) {
        return new CommandLine(new Harness(terminal))
                .setExecutionExceptionHandler(
                        (e, command, parsed) -> Failure.of(e).report(terminal))
                .execute(args);
    }

    @Override
    public Integer call() throws Exception {
        Path directory = Files.createTempDirectory("dimstream-faults-");
        terminal.say("The logs are in " + directory + ", which is kept only after a failure.");
        try (Deployment deployment = new Deployment(
                directory, registry != null ? registry : Checkout.unpack(Apicurio.ARTIFACT, "registry"))) {
            deployment.start(terminal);
            try (Cluster cluster = deployment.connections.openKafka();
                    Traffic traffic = new Traffic(deployment.definition, cluster, seed);
                    Watcher watcher = new Watcher(deployment.postgres.database())) {
                injectAll(deployment, watcher);
                int changes = traffic.finish();
                awaitCaughtUp(deployment);
                List<Values> rows = new ArrayList<>();
                TableExport.forEachRow(deployment.definition, deployment.connections, rows::add);
                if (!rows.equals(traffic.expectedRows())) {
                    throw new Failure(Failure.FAILED, "the table differs from the sorted pass");
                }
                terminal.print("Survived " + Terminal.count(Math.max(0, faults), "fault") + " under "
                        + Terminal.count(changes, "change") + ". All " + Terminal.count(rows.size(), "row")
                        + " equal the sorted pass, and a reader saw nothing wrong in "
                        + Terminal.count(watcher.check(), "look") + ".");
            }
        }
        Utils.delete(directory.toFile());
        return 0;
    }

    private void injectAll(Deployment deployment, Watcher watcher) throws Exception {
        Random random = new Random(seed);
        List<Fault> plan = Fault.plan(Math.max(0, faults), random);
        for (int i = 0; i < plan.size(); i++) {
            if (i % FAULTS_PER_RECOVERY == 0) {
                awaitCaughtUp(deployment);
            }
            Thread.sleep(500 + random.nextInt(2500));
            terminal.say(LocalTime.now(ZoneOffset.UTC).withNano(0) + " " + (i + 1) + ": "
                    + plan.get(i).name().toLowerCase(Locale.ROOT).replace('_', ' '));
            plan.get(i).inject(deployment, random, brief);
            supervise(deployment);
            watcher.check();
        }
    }

    /** A failed sink task fails the run, as nothing would restart it. */
    private void awaitCaughtUp(Deployment deployment) throws InterruptedException {
        Waiting waiting = new Waiting(deployment.definition, deployment.connections, terminal, RECOVERY);
        while (true) {
            try (Stages stages = new Stages(deployment.definition, deployment.connections)) {
                stages.awaitCaughtUp(waiting.andThen(what -> supervise(deployment)));
                return;
            } catch (Failure | KafkaException e) {
                if (e instanceof Failure failure && !failure.isOutage()) {
                    throw e;
                }
                waiting.accept("the servers");
                Thread.sleep(500);
            }
        }
    }

    private void supervise(Deployment deployment) {
        try {
            deployment.restartEnded();
            deployment.endings.forEach(
                    line -> terminal.say("Started an instance again, which had ended with: " + line));
            deployment.endings.clear();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
