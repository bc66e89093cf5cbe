package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.UncheckedSqlException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.apache.kafka.common.errors.TimeoutException;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A command that takes a definition and connections. */
abstract class ConnectedCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "DEF", description = "The dimension's definition, in YAML.")
    private Path file = Path.of("");

    @Mixin
    private ConfigOption config = new ConfigOption();

    final Terminal terminal;

    ConnectedCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    /** Returns the exit status. */
    abstract int run(Definition definition, Connections connections)
            throws IOException, SQLException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        Definition definition = DefinitionReader.read(file);
        Connections connections = config.read();
        try {
            return run(definition, connections);
        } catch (SQLException e) {
            throw connections.databaseFailure(e);
        } catch (UncheckedSqlException e) {
            throw connections.databaseFailure(e.sql());
        } catch (TimeoutException e) {
            throw connections.kafkaUnreachable(e);
        }
    }
}
