package io.dimstream.cli.internal.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.schemas.internal.event.Operation;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.state.Counters;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.streams.KafkaStreams;
import org.jspecify.annotations.Nullable;

/** Serves a running application's metrics, liveness and readiness over HTTP. */
public final class Monitor implements AutoCloseable {
    private static final String LISTEN = Connections.METRICS_LISTEN;

    private static final int DEFAULT_PORT = 9640;

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final ExecutorService threads = Executors.newFixedThreadPool(4);
    private final HttpServer server;
    private volatile @Nullable Application application;

    /** It is alive from now on, and ready once the application that it watches runs. */
    public Monitor(Definition definition, Connections connections, Counters counters) throws IOException {
        server = bind(connections.get(LISTEN));
        registry.config().commonTags("dimension", definition.name());
        for (Source source : definition.sources()) {
            Counters.OfSource own = counters.source(source.index());
            count("changes", "Changes applied to keys", own.changes(), "source", source.name());
            count("late.changes", "Changes that came after a later one", own.lateChanges(), "source", source.name());
            count("dead.letters", "Records that could not be used", own.deadLetters(), "source", source.name());
            Gauge.builder("dimstream.source.lag", () -> lag(source.topic()))
                    .description("Records not yet read in this instance's partitions")
                    .tags("source", source.name())
                    .register(registry);
        }
        EnumSet.allOf(Operation.class)
                .forEach(operation -> count(
                        "version.events",
                        "Versions opened, closed, revised and retracted",
                        counters.events(operation),
                        "operation",
                        operation.label()));
        count("repairs", "Histories computed again", counters.repairs());
        Gauge.builder("dimstream.keys.awaiting.repair", counters.awaitingRepair()::sum)
                .description("Keys in the repair queue")
                .register(registry);
        Gauge.builder("dimstream.ready", () -> isReady() ? 1 : 0)
                .description("1 while the application runs, and is not rebalancing or restoring")
                .register(registry);
        new JvmMemoryMetrics().bindTo(registry);
        new ProcessorMetrics().bindTo(registry);
        server.createContext("/", this::answer);
        server.setExecutor(threads);
        server.start();
    }

    public void watch(Application started) {
        application = started;
    }

    public String address() {
        return "http://" + server.getAddress().getHostString() + ":"
                + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
        registry.close();
    }

    /** A second instance on one machine takes any free port, unless it was told which. */
    private static HttpServer bind(Optional<String> wanted) throws IOException {
        Matcher parts = Pattern.compile("(?:(.+):)?(\\d{1,5})").matcher(wanted.orElse(Integer.toString(DEFAULT_PORT)));
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xFFFF) {
            throw Failure.wrongUsage(LISTEN + " must look like 0.0.0.0:9640, or be a port on loopback");
        }
        String host = requireNonNullElse(parts.group(1), "127.0.0.1");
        try {
            return HttpServer.create(new InetSocketAddress(host, Integer.parseInt(parts.group(2))), 0);
        } catch (IOException e) {
            if (wanted.isPresent()) {
                throw Failure.wrongUsage(
                        "cannot listen on " + wanted.get() + ": " + e.getMessage() + "; change " + LISTEN);
            }
            return HttpServer.create(new InetSocketAddress(host, 0), 0);
        }
    }

    private void count(String name, String description, LongAdder counter, String... tags) {
        FunctionCounter.builder("dimstream." + name, counter, LongAdder::sum)
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private double lag(String topic) {
        Application running = application;
        return running == null ? Double.NaN : running.lag(topic);
    }

    private boolean isReady() {
        Application running = application;
        return running != null && running.state() == KafkaStreams.State.RUNNING;
    }

    private void answer(HttpExchange exchange) throws IOException {
        Application running = application;
        KafkaStreams.State state = running == null ? KafkaStreams.State.CREATED : running.state();
        String described = state.name().toLowerCase(Locale.ROOT) + "\n";
        switch (exchange.getRequestURI().getPath()) {
            case "/metrics" -> send(exchange, 200, registry.scrape());
            case "/health/live" ->
                send(
                        exchange,
                        state == KafkaStreams.State.ERROR || state == KafkaStreams.State.PENDING_ERROR ? 503 : 200,
                        described);
            case "/health/ready" -> send(exchange, state == KafkaStreams.State.RUNNING ? 200 : 503, described);
            default -> send(exchange, 404, "See /metrics, /health/live and /health/ready.\n");
        }
    }

    private static void send(HttpExchange exchange, int status, String body) throws IOException {
        try (exchange) {
            boolean headOnly = exchange.getRequestMethod().equals("HEAD");
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            exchange.sendResponseHeaders(status, headOnly ? -1 : 0);
            if (!headOnly) {
                exchange.getResponseBody().write(body.getBytes(UTF_8));
            }
        }
    }
}
