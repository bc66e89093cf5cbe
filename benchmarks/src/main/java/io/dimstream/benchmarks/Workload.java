package io.dimstream.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.cli.internal.Connections;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import io.dimstream.streams.internal.topics.Cluster;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Seeded changes to four sources of three attributes, in order of time. A tenth of them change nothing. */
record Workload(int keys, int changes, long seed) {
    static final int SOURCES = 4;

    private static final long FIRST_INSTANT = Micros.parse("2024-01-01T00:00:00Z");

    /** Each source has a text, an int and a bigint attribute. */
    record Entry(long key, int source, long instant, String label, int level, long amount) {
        byte[] json() {
            return ("{\"id\":" + key + ",\"at\":\"" + Micros.format(instant) + "\",\"label\":\"" + label
                            + "\",\"level\":" + level + ",\"amount\":" + amount + "}")
                    .getBytes(UTF_8);
        }
    }

    static Definition definition(String name) {
        StringBuilder yaml = new StringBuilder("dimension: " + name + "\nkey: {id: bigint}\nsources:\n");
        for (int source = 0; source < SOURCES; source++) {
            yaml.append("""
                      s#:
                        topic: NAME.s#
                        time: at
                        attributes:
                          label#: {type: text, from: label}
                          level#: {type: int, from: level}
                          amount#: {type: bigint, from: amount}
                    """.replace("#", Integer.toString(source)).replace("NAME", name));
        }
        return DefinitionReader.parse(name, yaml.toString());
    }

    void forEach(Consumer<Entry> action) {
        SplittableRandom random = new SplittableRandom(seed);
        int[] states = new int[keys * SOURCES];
        int[] seen = new int[states.length];
        int seenCount = 0;
        for (int i = 0; i < changes; i++) {
            int slot;
            if (i % 10 == 9) {
                slot = seen[random.nextInt(seenCount)];
            } else {
                slot = random.nextInt(states.length);
                if (states[slot] == 0) {
                    seen[seenCount++] = slot;
                }
                states[slot] = i + 1;
            }
            SplittableRandom values = new SplittableRandom(seed + states[slot]);
            action.accept(new Entry(
                    slot / SOURCES,
                    slot % SOURCES,
                    FIRST_INSTANT + i * Micros.PER_SECOND,
                    "label-" + values.nextInt(100_000),
                    values.nextInt(1000),
                    values.nextLong(1_000_000_000_000L)));
        }
    }

    /** Keyed as {@code feed} keys them, with the sources interleaved as live ones would be. */
    @SuppressWarnings("FutureReturnValueIgnored") // A lost record would show as a wrong table.
    void fillTopics(Definition definition, Connections connections) {
        try (Cluster cluster = connections.openKafka();
                KafkaProducer<byte[], byte[]> producer = cluster.producer()) {
            forEach(entry -> producer.send(new ProducerRecord<>(
                    definition.sources().get(entry.source()).topic(),
                    ("{\"id\":" + entry.key() + "}").getBytes(UTF_8),
                    entry.json())));
        }
    }
}
