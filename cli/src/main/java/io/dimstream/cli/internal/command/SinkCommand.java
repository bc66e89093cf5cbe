package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.cli.internal.pipeline.SinkDeployment;
import io.dimstream.connect.internal.SinkSettings;
import io.dimstream.connect.internal.sql.Ddl;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "sink", description = "Prints the sink connector's configuration, or sends it to Connect.")
public final class SinkCommand extends ConnectedCommand {

    @Option(names = "--deploy", description = "Create or update the connector at connect.url.")
    private boolean deploy;

    @Option(
            names = "--ddl",
            description = "Print the SQL that creates all that the sink needs, for an administrator to run.")
    private boolean ddl;

    @Option(
            names = "--format",
            paramLabel = "json|strimzi",
            description = "Print it for Connect's REST API, or as Strimzi's KafkaConnector.")
    private String format = "json";

    @Option(
            names = "--cluster",
            paramLabel = "NAME",
            description = "For Strimzi, the KafkaConnect resource. The default is connect.")
    private String connectCluster = "connect";

    public SinkCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) {
        if (!format.matches("(?i)json|strimzi")) {
            throw Failure.wrongUsage("--format must be json or strimzi");
        }
        if (ddl) {
            if (deploy) {
                throw Failure.wrongUsage("--ddl only prints; run its SQL, and then deploy without it");
            }
            Ddl.all(definition.layout(), connections.get(Connections.JDBC_USER).orElse(null))
                    .forEach(statement -> terminal.print(statement + ";\n"));
            return 0;
        }
        SinkDeployment sink = SinkDeployment.of(definition, connections, names(definition, connections));
        if (deploy) {
            ConnectClient connect = new ConnectClient(connections);
            connections.require(Connections.JDBC_URL);
            connect.deploy(sink);
            terminal.say("Deployed the connector " + sink.name() + ", which writes "
                    + definition.layout().tableName() + ".");
        } else {
            terminal.print(
                    format.equalsIgnoreCase("json") ? sink.toPrintableJson() : sink.toStrimziYaml(connectCluster));
        }
        return 0;
    }

    /** Only a database that has never seen the dimension needs to be told its generation. */
    private Names names(Definition definition, Connections connections) {
        Names names = Names.of(definition, connections.kafka());
        if (connections.get(Connections.BOOTSTRAP_SERVERS).isEmpty()) {
            return names;
        }
        try (Cluster cluster = connections.openKafka()) {
            return Manifest.read(names, cluster).liveNames(names);
        } catch (Failure e) {
            if (!e.isOutage()) {
                throw e;
            }
            terminal.say("Kafka cannot be reached, so " + SinkSettings.TOPIC + " names the first generation.");
            return names;
        }
    }
}
