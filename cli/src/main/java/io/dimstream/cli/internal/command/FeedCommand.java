package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.input.SourceFile;
import io.dimstream.cli.internal.pipeline.Feeder;
import io.dimstream.streams.internal.definition.Definition;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "feed", description = "Writes files to the source topics.")
public final class FeedCommand implements Callable<Integer> {

    @Mixin
    private FileArguments arguments = new FileArguments();

    @Mixin
    private ConfigOption config = new ConfigOption();

    private final Terminal terminal;

    public FeedCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Definition definition = arguments.read();
        List<SourceFile> files = arguments.files(definition);
        try (Feeder feeder = new Feeder(definition, config.read(), terminal)) {
            files.forEach(feeder::feed);
            return feeder.input().finish();
        }
    }
}
