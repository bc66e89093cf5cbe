package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.cli.internal.pipeline.Stages;
import io.dimstream.cli.internal.pipeline.Waiting;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.apache.kafka.common.errors.RetriableException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Shows how far the table is behind the source topics.")
public final class StatusCommand implements Callable<Integer> {
    @Mixin
    private DefinitionArgument definitionArgument = new DefinitionArgument();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Option(names = "--wait", description = "Return once all that is in the source topics now is in the table.")
    private boolean waitForTable;

    private final Terminal terminal;

    public StatusCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Definition definition = definitionArgument.read();
        Connections connections = config.read();
        try (Stages stages = new Stages(definition, connections)) {
            if (waitForTable) {
                stages.awaitCaughtUp(new Waiting(definition, connections, terminal));
            }
            Stages.Lag lag = stages.lag();
            line(
                    "Application",
                    stages.applicationHasStarted()
                            ? Names.of(definition, connections.kafka()).applicationId()
                            : "has not run yet");
            if (connections.get(Connections.CONNECT_URL).isPresent()) {
                line(
                        "Sink",
                        sink(
                                new ConnectClient(connections),
                                Names.of(definition, connections.kafka()).connector()));
            }
            line("Table", stages.tableExists() ? definition.layout().tableName() : "not created yet");
            line("Source records to read", lag.sourceRecords());
            line("Changes to apply", lag.changes());
            line("Keys to repair", lag.keysAwaitingRepair());
            line("Events to write", lag.events());
            line("Dead letters", stages.deadLetters());
        } catch (RetriableException e) {
            throw connections.kafkaUnreachable(e);
        }
        return 0;
    }

    private String sink(ConnectClient connect, String connector) {
        try {
            return connect.status(connector)
                    .map(status -> status.error() != null
                            ? "failed: " + status.error()
                            : status.state().toLowerCase(Locale.ROOT) + ", "
                                    + Terminal.count(status.runningTasks(), "task"))
                    .orElse("not deployed");
        } catch (Failure unreachable) {
            // The wait has succeeded, so some worker runs the sink.
            if (waitForTable) {
                return String.valueOf(unreachable.getMessage());
            }
            throw unreachable;
        }
    }

    private void line(String label, long count) {
        line(label, String.format(Locale.ROOT, "%,d", count));
    }

    private void line(String label, String value) {
        terminal.print(String.format(Locale.ROOT, "%-24s%s", label, value));
    }
}
