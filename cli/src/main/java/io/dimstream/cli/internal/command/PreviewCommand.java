package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.CsvResult;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.input.FileInput;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.sort.SortedPass;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "preview", description = "Prints the table that files would give, as CSV. Needs no servers.")
public final class PreviewCommand implements Callable<Integer> {

    @Mixin
    private FileArguments arguments = new FileArguments();

    private final Terminal terminal;

    public PreviewCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws IOException {
        Definition definition = arguments.read();
        FileInput input = new FileInput(definition, terminal, false);
        try (SortedPass pass = new SortedPass(definition)) {
            input.readInto(pass, arguments.files(definition));
            CsvResult csv = new CsvResult(definition.layout(), terminal.out(), terminal);
            pass.forEachStretch(csv::write);
            csv.finish();
            pass.unknownValues()
                    .forEach((attribute, key) -> terminal.say("A value of " + attribute.name()
                            + " was unavailable, and no earlier change gave it, so it is null: see "
                            + key.describe(definition.layout().key()) + "."));
        }
        return input.finish();
    }
}
