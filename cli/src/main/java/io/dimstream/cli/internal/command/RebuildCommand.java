package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.rebuild.Rebuild;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import java.io.IOException;
import java.sql.SQLException;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "rebuild",
        description = "Builds the dimension again in one sorted pass, as a first load or a repair. Stop `run` first.")
public class RebuildCommand extends ConnectedCommand {
    @Option(names = "--dry-run", description = "Count the rows that would change, and change nothing.")
    boolean dryRun;

    @Option(names = "--yes", description = "Go ahead even if history would be discarded.")
    boolean yes;

    public RebuildCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws IOException, SQLException {
        return rebuild(definition, connections, UnaryOperator.identity());
    }

    final int rebuild(Definition definition, Connections connections, UnaryOperator<Rebuild> adjust)
            throws IOException, SQLException {
        connections.database();
        try (Cluster cluster = connections.openKafka()) {
            long rejected = adjust.apply(new Rebuild(definition, connections, cluster, terminal, dryRun, yes))
                    .run();
            if (rejected > 0) {
                terminal.say(Terminal.count(rejected, "record") + " cannot be used"
                        + (dryRun ? "." : "; `dimstream dead-letters` says why."));
            }
            return rejected > 0 ? Failure.FAILED : 0;
        }
    }
}
