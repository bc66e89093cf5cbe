package io.dimstream.cli.internal.command;

import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.TableExport;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.streams.internal.definition.Definition;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "export", description = "Prints the history table from PostgreSQL, as CSV.")
public final class ExportCommand extends ConnectedCommand {

    @Option(
            names = "--table",
            paramLabel = "NAME",
            description = "Print this table of the definition instead, with its own columns.")
    private @Nullable String tableName;

    public ExportCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws IOException {
        if (tableName == null) {
            TableExport.toCsv(definition, connections, terminal.out(), terminal);
            return 0;
        }
        List<Table> tables = definition.layout().tables();
        Table table = tables.stream()
                .filter(own -> own.name().toString().equalsIgnoreCase(tableName)
                        || own.name().name().equalsIgnoreCase(tableName))
                .findFirst()
                .orElseThrow(() -> Failure.wrongUsage("the definition has no table " + tableName + "; name one of "
                        + tables.stream().map(own -> own.name().toString()).collect(joining(", "))));
        TableExport.toCsv(definition, table, connections, terminal.out());
        return 0;
    }
}
