package io.dimstream.sandbox.internal;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.Application;
import io.dimstream.cli.internal.pipeline.ConnectClient;
import io.dimstream.cli.internal.pipeline.Feeder;
import io.dimstream.cli.internal.pipeline.Handover;
import io.dimstream.cli.internal.pipeline.SinkDeployment;
import io.dimstream.cli.internal.pipeline.Stages;
import io.dimstream.cli.internal.pipeline.Waiting;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Counters;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicSetup;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One dimension in a sandbox. */
public final class Pipeline implements AutoCloseable {
    private final Definition definition;
    private final Connections connections;
    private final Terminal terminal;
    private final Names names;
    private volatile @Nullable Application application;

    /** Creates the topics. */
    public Pipeline(Definition definition, Connections connections, Terminal terminal) {
        this.definition = definition;
        this.connections = connections;
        this.terminal = terminal;
        Feeder.createMissingTopics(definition, connections);
        try (Cluster cluster = connections.openKafka()) {
            Handover.settle(definition, connections, cluster);
            names = Names.of(definition, TopicSetup.prepare(definition, connections.kafka(), cluster));
        }
    }

    /** Returns once the sink has created the table. */
    public void deploySink() {
        new ConnectClient(connections).deploy(SinkDeployment.of(definition, connections, names));
        try (Stages stages = new Stages(definition, connections)) {
            stages.awaitTable(waiting());
        }
    }

    public void startApplication() {
        Application started = new Application(definition, connections, new Counters(definition), state -> {});
        application = started;
        started.start();
    }

    public void awaitCaughtUp() {
        try (Stages stages = new Stages(definition, connections)) {
            stages.awaitCaughtUp(waiting());
        }
        terminal.clearProgress();
    }

    public void throwIfFailed() {
        Application running = application;
        if (running != null) {
            running.throwIfFailed();
        }
    }

    /** Stops the application. The sink goes on. */
    @Override
    public void close() {
        Application running = application;
        if (running != null) {
            running.close();
        }
    }

    private Consumer<String> waiting() {
        return new Waiting(definition, connections, terminal).andThen(what -> throwIfFailed());
    }
}
