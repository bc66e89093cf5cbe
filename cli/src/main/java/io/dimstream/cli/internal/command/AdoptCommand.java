package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.rebuild.TableAdoption;
import io.dimstream.streams.internal.definition.Definition;
import java.io.IOException;
import java.sql.SQLException;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "adopt",
        description =
                "Takes over the definition's first history table, which another tool has kept, with its rows as they are.")
public final class AdoptCommand extends RebuildCommand {
    @Option(
            names = "--cut-off",
            paramLabel = "TIME",
            description = "Up to this instant the table counts, and not the topics. By default, its latest boundary.")
    private @Nullable String cutOff;

    public AdoptCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws IOException, SQLException {
        if (definition.coPartitioned()) {
            throw Failure.wrongUsage(
                    "a table does not say which partition each key is in; remove co_partitioned to adopt it");
        }
        TableAdoption adoption = new TableAdoption(definition, connections);
        terminal.print(adoption.inspect(
                cutOff == null ? OptionalLong.empty() : OptionalLong.of(Arguments.instant("--cut-off", cutOff)),
                yes,
                dryRun));
        return rebuild(definition, connections, rebuild -> rebuild.adopting(adoption));
    }
}
