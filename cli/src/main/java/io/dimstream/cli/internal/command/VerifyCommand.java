package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.rebuild.Verify;
import io.dimstream.connect.internal.sql.Difference;
import io.dimstream.streams.internal.definition.Definition;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "verify",
        description = "Computes the history again, and compares the tables with it. Exits with 1 if they differ.")
public final class VerifyCommand extends ConnectedCommand {
    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "How long to wait for changes that are on their way to the tables. The default is 10m.")
    private Duration timeout = Duration.ofMinutes(10);

    public VerifyCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws IOException, SQLException {
        Verify.Result result = new Verify(definition, connections, terminal).run(timeout);
        for (Difference difference : result.differences()) {
            terminal.print(difference.table() + ": "
                    + Terminal.count(
                            difference.rows(),
                            switch (difference.kind()) {
                                case MISSING -> "missing row";
                                case EXTRA -> "extra row";
                                case DIFFERING -> "differing row";
                                case OVERLAPPING -> "overlapping row";
                                case DOUBLE_CURRENT -> "double current row";
                            }));
            difference.examples().forEach(example -> terminal.print("  " + example.replaceAll("\\p{Cc}", "?")));
            if (difference.rows() > difference.examples().size()) {
                terminal.print("  ...");
            }
        }
        String expected = Terminal.count(result.versions(), "version") + " of " + Terminal.count(result.keys(), "key");
        terminal.print(
                result.differences().isEmpty()
                        ? "The tables are right: " + expected + "."
                        : "The tables should hold " + expected + ". `dimstream rebuild` mends them.");
        if (result.unsettledKeys() > 0) {
            terminal.print("The newest rows of " + Terminal.count(result.unsettledKeys(), "key")
                    + " were changing, and were not compared.");
        }
        if (result.unread() > 0) {
            terminal.print("That leaves out " + Terminal.count(result.unread(), "source record")
                    + " that `dimstream run` has yet to read.");
        }
        return result.differences().isEmpty() ? 0 : Failure.FAILED;
    }
}
