package io.dimstream.cli.internal.command;

import static java.util.Objects.requireNonNull;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Logs;
import io.dimstream.cli.internal.StopSignals;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.Application;
import io.dimstream.cli.internal.pipeline.Handover;
import io.dimstream.cli.internal.pipeline.Monitor;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Counters;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.streams.KafkaStreams;
import picocli.CommandLine.Command;

@Command(name = "run", description = "Runs the Kafka Streams application until it is stopped.")
public final class RunCommand extends ConnectedCommand {

    public RunCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws InterruptedException, IOException {
        Counters counters = new Counters(definition);
        // Until the application starts there is nothing to finish.
        AtomicReference<Runnable> stop = new AtomicReference<>(() -> System.exit(0));
        try (StopSignals signals =
                        new StopSignals(() -> requireNonNull(stop.get()).run());
                Monitor monitor = new Monitor(definition, connections, counters)) {
            awaitSourceTopics(definition, connections);
            Logs.turnOn(connections.get(Logs.LEVEL).orElse("WARN"));
            String name = Names.of(definition, connections.kafka()).applicationId();
            Consumer<KafkaStreams.State> announce =
                    state -> terminal.say(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + name + ": "
                            + state.name().toLowerCase(Locale.ROOT).replace('_', ' '));
            try (Application application = new Application(definition, connections, counters, announce)) {

                Handover.updateSink(definition, connections, terminal);
                terminal.say("Metrics are at " + monitor.address() + "/metrics.");
                monitor.watch(application);
                application.start();
                stop.set(application::close);
                application.awaitStop();
            }
        }
        return 0;
    }

    /** Change capture creates a topic with its first record, which may be a while. */
    private void awaitSourceTopics(Definition definition, Connections connections) throws InterruptedException {
        try (Cluster cluster = connections.openKafka()) {
            List<String> announced = List.of();
            for (List<String> missing = TopicSetup.missingSources(definition, cluster);
                    !missing.isEmpty();
                    missing = TopicSetup.missingSources(definition, cluster)) {
                if (!missing.equals(announced)) {
                    terminal.say("Waiting for these source topics to be created: " + String.join(", ", missing));
                    announced = missing;
                }
                Thread.sleep(1000);
            }
        }
    }
}
