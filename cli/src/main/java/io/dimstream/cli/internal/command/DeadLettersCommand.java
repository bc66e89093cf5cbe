package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.DeadLetters;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "dead-letters", description = "Lists the records that could not be used, with their reasons.")
public final class DeadLettersCommand extends ConnectedCommand {

    @Option(
            names = "--retry",
            description =
                    "Send them again, each in its original place. First restart `run` with the mended definition.")
    private boolean retry;

    public DeadLettersCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) {
        try (Cluster cluster = connections.openKafka()) {
            DeadLetters letters = new DeadLetters(definition, cluster);
            long count = retry
                    ? letters.retry()
                    : letters.forEach(entry -> terminal.print(entry.letter().describe()));
            if (count == 0) {
                terminal.say("There are no dead letters.");
            } else if (retry) {
                terminal.say("Sent " + Terminal.count(count, "dead letter")
                        + " again. Any that still cannot be used will come back.");
            } else {
                terminal.say(Terminal.count(count, "dead letter")
                        + ". Once the definition is mended and `run` restarted, --retry sends them again.");
            }
        }
        return 0;
    }
}
