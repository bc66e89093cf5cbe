package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.SinkSettings;
import io.dimstream.connect.internal.sql.TableReader;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Generation;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Keeps Kafka, the database and the connector in agreement on the live generation and its layout. */
public final class Handover {
    private Handover() {}

    /** Where a rebuild was stopped around its commit, the database knows which generation is live. */
    public static Manifest settle(Definition definition, Connections connections, Cluster cluster) {
        Names names = Names.of(definition, cluster.config());
        Manifest manifest = Manifest.read(names, cluster);
        Generation next = manifest.next();
        if (next == null || connections.get(Connections.JDBC_URL).isEmpty()) {
            return manifest;
        }
        boolean committed = new TableQueries(definition, connections)
                .read(TableReader::settledTopic)
                .filter(topic -> topic.generation() == next.number())
                .isPresent();
        Manifest settled = new Manifest(committed ? next : manifest.live(), null);
        settled.write(names, cluster);
        return settled;
    }

    /** Gives a deployed connector the definition's columns and tables, if it has others. */
    public static void updateSink(Definition definition, Connections connections, Terminal terminal) {
        updateSink(definition, connections, terminal, Optional.empty());
    }

    /** With a new generation, it also restarts a connector that has failed. */
    public static void updateSink(
            Definition definition, Connections connections, Terminal terminal, Optional<Names> rebuilt) {
        if (connections.get(Connections.CONNECT_URL).isEmpty()) {
            return;
        }
        String connector = Names.of(definition, connections.kafka()).connector();
        ConnectClient connect = new ConnectClient(connections);
        try {
            connect.config(connector).ifPresent(deployed -> {
                Map<String, String> config = new HashMap<>(deployed);
                config.put(SinkSettings.LAYOUT, LayoutJson.write(definition.layout()));
                rebuilt.ifPresent(names -> config.put(SinkSettings.TOPIC, names.versionTopic()));
                if (!config.equals(deployed)) {
                    connect.deploy(new SinkDeployment(connector, config));
                    terminal.say("Updated the connector " + connector + ".");
                }
            });
        } catch (Failure e) {
            terminal.say("If the columns or tables have changed, run `dimstream sink DEF --deploy`: " + e.getMessage());
        }
    }
}
