package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.cli.internal.pipeline.SinkDeployment;
import io.dimstream.streams.internal.definition.Definition;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "sink", description = "Prints the sink connector's configuration, or sends it to Connect.")
public final class SinkCommand implements Callable<Integer> {
    @Mixin
    private DefinitionArgument definitionArgument = new DefinitionArgument();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Option(names = "--deploy", description = "Create or update the connector at connect.url.")
    private boolean deploy;

    private final Terminal terminal;

    public SinkCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Definition definition = definitionArgument.read();
        Connections connections = config.read();
        SinkDeployment sink = SinkDeployment.of(definition, connections);
        if (deploy) {
            ConnectClient connect = new ConnectClient(connections);
            connections.require(Connections.JDBC_URL);
            connect.deploy(sink);
            terminal.say("Deployed the connector " + sink.name() + ", which writes "
                    + definition.layout().tableName() + ".");
        } else {
            terminal.print(sink.toPrintableJson());
        }
        return 0;
    }
}
