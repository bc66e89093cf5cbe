package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.state.Counters;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicSetup;
import io.dimstream.streams.internal.topology.DimensionTopology;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler;

/** A running Streams application. */
public final class Application implements AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(35);

    private final KafkaStreams streams;
    private final Backlog backlog;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final AtomicReference<Throwable> failure = new AtomicReference<>();

    /** Creates the topics that the application writes. The source topics must exist. */
    public Application(
            Definition definition, Connections connections, Counters counters, Consumer<KafkaStreams.State> onState) {
        Properties config;
        try (Cluster cluster = connections.openKafka()) {
            Handover.settle(definition, connections, cluster);
            config = TopicSetup.prepare(definition, connections.kafka(), cluster);
        }
        backlog = new Backlog(definition, Names.of(definition, config), this::metrics);
        boolean paced = !connections.kafka().containsKey(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG)
                && DimensionTopology.canPaceCommits();
        if (paced) {
            // For catching up: the longer a commit is put off, the more of a key's changes are applied at once.
            config.put(
                    StreamsConfig.COMMIT_INTERVAL_MS_CONFIG,
                    new AppSettings(config).transactionTimeout().toMillis() / 6);
        }
        streams = new KafkaStreams(
                DimensionTopology.build(definition, config, counters, () -> paced && !backlog.isLong()), config);
        streams.setUncaughtExceptionHandler(thrown -> {
            failure.compareAndSet(null, thrown);
            return StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.setStateListener((now, before) -> {
            onState.accept(now);
            if (now.hasCompletedShutdown()) {
                stopped.countDown();
            }
        });
    }

    public void start() {
        streams.start();
    }

    public KafkaStreams.State state() {
        return streams.state();
    }

    public double lag(String topic) {
        return backlog.of(List.of(topic));
    }

    public void awaitStop() throws InterruptedException {
        stopped.await();
        throwIfFailed();
    }

    public void throwIfFailed() {
        Throwable thrown = failure.get();
        if (thrown != null) {
            throw Failure.of(thrown);
        }
    }

    /** Leaving the group lets the next instance start at once, not after the session times out. */
    @Override
    public void close() {
        streams.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP)
                .withTimeout(CLOSE_TIMEOUT));
    }

    private Collection<? extends Metric> metrics() {
        return streams.metrics().values();
    }
}
