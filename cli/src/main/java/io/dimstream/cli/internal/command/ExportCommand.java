package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.TableExport;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "export", description = "Prints the history table from PostgreSQL, as CSV.")
public final class ExportCommand implements Callable<Integer> {
    @Mixin
    private DefinitionArgument definitionArgument = new DefinitionArgument();

    @Mixin
    private ConfigOption config = new ConfigOption();

    private final Terminal terminal;

    public ExportCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws IOException {
        TableExport.toCsv(definitionArgument.read(), config.read(), terminal.out(), terminal);
        return 0;
    }
}
