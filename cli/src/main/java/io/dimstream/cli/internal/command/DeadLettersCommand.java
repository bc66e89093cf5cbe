package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.DeadLetters;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topology.DeadLetter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "dead-letters", description = "Lists the records that could not be used, with their reasons.")
public final class DeadLettersCommand implements Callable<Integer> {
    @Mixin
    private DefinitionArgument definitionArgument = new DefinitionArgument();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Option(
            names = "--retry",
            description =
                    "Send them again, each in its original place. First restart `run` with the mended definition.")
    private boolean retry;

    private final Terminal terminal;

    public DeadLettersCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Definition definition = definitionArgument.read();
        Connections connections = config.read();
        try (Cluster cluster = connections.openKafka()) {
            DeadLetters letters = new DeadLetters(definition, connections, cluster);
            long count = retry ? letters.retry() : letters.forEach(entry -> terminal.print(describe(entry.letter())));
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

    private static String describe(DeadLetter letter) {
        return letter.topic() + " partition " + letter.origin().partition() + " offset "
                + letter.origin().offset() + ": source " + letter.source() + ": "
                + (letter.field() == null ? "" : "field " + letter.field() + ": ") + letter.reason();
    }
}
