package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.Stages;
import io.dimstream.cli.internal.pipeline.StatusReport;
import io.dimstream.cli.internal.pipeline.Waiting;
import io.dimstream.streams.internal.definition.Definition;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Shows how far the table is behind the source topics.")
public final class StatusCommand extends ConnectedCommand {
    @Option(names = "--wait", description = "Return once all that is in the source topics now is in the table.")
    private boolean waitForTable;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "With --wait, give up with exit status 1 after this long, as in 90s or 5m.")
    private @Nullable Duration timeout;

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    public StatusCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) {
        if (timeout != null && !waitForTable) {
            throw Failure.wrongUsage("--timeout limits --wait; add that");
        }
        try (Stages stages = new Stages(definition, connections)) {
            if (waitForTable) {
                stages.awaitCaughtUp(new Waiting(definition, connections, terminal, timeout));
            }
            StatusReport report = StatusReport.of(definition, connections, stages);
            (json ? List.of(report.toJson()) : report.lines()).forEach(terminal::print);
            // A wait that has succeeded shows that some worker runs the sink.
            return report.sinkIsUnreachable() && !waitForTable ? Failure.UNREACHABLE : 0;
        }
    }
}
