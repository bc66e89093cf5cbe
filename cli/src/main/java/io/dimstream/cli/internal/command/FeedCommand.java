package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.input.SourceFile;
import io.dimstream.cli.internal.pipeline.Feeder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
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
        for (SourceFile file : files) {
            if (file.source().format() == Source.Format.AVRO) {
                throw Failure.wrongUsage(
                        "source " + file.source().name()
                                + " is in Avro, and feed writes JSON; set its format to json, or produce its records with an Avro client");
            }
        }
        try (Feeder feeder = new Feeder(definition, config.read(), terminal)) {
            files.forEach(feeder::feed);
            return feeder.input().finish();
        }
    }
}
