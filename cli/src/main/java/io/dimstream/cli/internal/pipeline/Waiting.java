package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Shows what a wait for the table is held up by, and ends it if the sink has failed, as it then would never finish. */
public final class Waiting implements Consumer<String> {
    private static final long CHECK_INTERVAL_NANOS = Duration.ofSeconds(2).toNanos();

    /** Without a terminal there is no progress line, so a long wait says now and then what it is for. */
    private static final long REMINDER_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

    private final Terminal terminal;
    private final String connector;
    private final @Nullable ConnectClient connect;
    private final @Nullable Duration limit;
    private final long startedNanos = System.nanoTime();
    private long checkedNanos = System.nanoTime();
    private long remindedNanos = System.nanoTime();

    public Waiting(Definition definition, Connections connections, Terminal terminal) {
        this(definition, connections, terminal, null);
    }

    /** Without a limit it waits for ever. */
    public Waiting(Definition definition, Connections connections, Terminal terminal, @Nullable Duration limit) {
        this.limit = limit;
        this.terminal = terminal;
        this.connector = Names.of(definition, connections.kafka()).connector();
        this.connect = connections.get(Connections.CONNECT_URL).isPresent() ? new ConnectClient(connections) : null;
    }

    @Override
    public void accept(String what) {
        terminal.progress(() -> "Waiting for " + what);
        long now = System.nanoTime();
        if (limit != null && Duration.ofNanos(now - startedNanos).compareTo(limit) >= 0) {
            throw new Failure(Failure.FAILED, "timed out after " + limit.toSeconds() + " s, waiting for " + what);
        }
        if (now - remindedNanos >= REMINDER_INTERVAL_NANOS) {
            remindedNanos = now;
            terminal.say("Still waiting for " + what + ".");
        }
        if (now - checkedNanos >= CHECK_INTERVAL_NANOS) {
            checkedNanos = now;
            sinkStatus().map(ConnectClient.Status::error).ifPresent(error -> {
                throw new Failure(Failure.FAILED, "the sink has stopped: " + error);
            });
        }
    }

    public boolean sinkIsRunning() {
        return sinkStatus()
                .filter(status ->
                        status.state().equals("RUNNING") || status.state().equals("UNASSIGNED"))
                .isPresent();
    }

    private Optional<ConnectClient.Status> sinkStatus() {
        try {
            return connect == null ? Optional.empty() : connect.status(connector);
        } catch (Failure unreachable) {
            // Another worker may be running the sink.
            return Optional.empty();
        }
    }
}
