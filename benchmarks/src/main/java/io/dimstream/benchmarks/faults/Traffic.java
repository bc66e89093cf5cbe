package io.dimstream.benchmarks.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.dimstream.cli.internal.Failure;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.streams.internal.decode.JsonFields;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.sort.SortedPass;
import io.dimstream.streams.internal.topics.Cluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A seeded stream with deletes, rows that move, and late and repeated changes. It remembers each change once. */
final class Traffic implements AutoCloseable {
    static final String DEFINITION = """
            dimension: faults
            key: {id: int}
            sources:
              core: {topic: core, time: at, time_format: epoch_s, delete_when: {op: D}, attributes: {colour: {type: text, from: value}}}
              name: {topic: name, time: at, time_format: epoch_s, attributes: {name: {type: text, from: value, scd: untracked}}}
              rows: {topic: rows, time: at, time_format: epoch_s, delete_when: {op: D}, row_key: pk, attributes: {place: {type: text, from: value}}}
            tables: [{}, {shape: current}]
            """;

    private static final int KEYS = 5000;
    private static final int CHANGES_PER_TICK = 20;
    private static final long TICK_MILLIS = 100;

    private record Sent(int source, int key, String json) {}

    private final Definition definition;
    private final KafkaProducer<byte[], byte[]> producer;
    private final SplittableRandom random;
    private final List<Sent> made = new ArrayList<>();
    private final List<Sent> held = new ArrayList<>();
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> ticking;

    Traffic(Definition definition, Cluster cluster, long seed) {
        this.definition = definition;
        this.producer = cluster.producer();
        this.random = new SplittableRandom(seed);
        this.ticking = clock.scheduleWithFixedDelay(this::tick, 0, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Stops, sends what was held back, and returns the number of changes. */
    int finish() throws InterruptedException {
        if (ticking.isDone()) {
            Cluster.get(ticking);
        }
        clock.shutdown();
        clock.awaitTermination(10, TimeUnit.MINUTES);
        held.forEach(this::send);
        producer.flush();
        if (failure.get() != null) {
            throw new Failure(Failure.FAILED, "the harness could not send a change: " + failure.get());
        }
        return made.size();
    }

    /** By the sorted pass, from the changes as they were made. */
    List<Values> expectedRows() throws IOException {
        List<SourceDecoder> decoders = definition.sources().stream()
                .map(source -> new SourceDecoder(definition, source))
                .toList();
        List<Values> rows = new ArrayList<>();
        try (SortedPass pass = new SortedPass(definition)) {
            for (int i = 0; i < made.size(); i++) {
                pass.add(requireNonNull(decoders.get(made.get(i).source())
                        .decode(
                                JsonFields.parse(made.get(i).json().getBytes(UTF_8)),
                                SourceDecoder.NO_KEY,
                                new Origin(0, i, -1))));
            }
            pass.forEachRow(rows::add);
        }
        return rows;
    }

    @Override
    public void close() {
        clock.shutdownNow();
        producer.close(Duration.ZERO);
    }

    private void tick() {
        for (int i = 0; i < CHANGES_PER_TICK; i++) {
            int source = random.nextInt(3);
            int id = random.nextInt(KEYS);
            int pk = random.nextInt(KEYS);
            Sent change = new Sent(
                    source,
                    source == 2 ? pk : id,
                    "{\"id\": %s, \"pk\": %s, \"at\": %s, \"op\": \"%s\", \"value\": \"v%s\"}"
                            .formatted(id, pk, made.size(), random.nextInt(10) == 0 ? "D" : "U", random.nextInt(4)));
            made.add(change);
            if (random.nextInt(10) == 0) {
                held.add(change);
            } else {
                send(change);
            }
            if (held.size() > 500) {
                send(held.remove(random.nextInt(held.size())));
            }
            if (random.nextInt(20) == 0) {
                send(made.get(random.nextInt(made.size())));
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback takes the result.
    private void send(Sent change) {
        producer.send(
                new ProducerRecord<>(
                        definition.sources().get(change.source()).topic(),
                        Integer.toString(change.key()).getBytes(UTF_8),
                        change.json().getBytes(UTF_8)),
                (sent, e) -> failure.compareAndSet(null, e));
    }
}
