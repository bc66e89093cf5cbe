package io.dimstream.cli.internal.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.replay.StoredChanges;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Generation;
import io.dimstream.streams.internal.topics.Manifest;
import io.dimstream.streams.internal.topics.Names;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Reads what the state knows of a key, and sends corrections to it. */
public final class Corrections {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Definition definition;
    private final Connections connections;
    private final Cluster cluster;
    private final Names names;
    private final Generation live;

    /** Throws unless there is state, and it was built under this definition. */
    public Corrections(Definition definition, Connections connections, Cluster cluster) {
        this.definition = definition;
        this.connections = connections;
        this.cluster = cluster;
        this.names = Names.of(definition, cluster.config());
        Manifest manifest = Handover.settle(definition, connections, cluster);
        manifest.requireMatch(definition, names, cluster);
        this.live = Optional.ofNullable(manifest.live())
                .orElseThrow(() -> new Failure(
                        Failure.FAILED, "nothing has been loaded; start `dimstream run`, or run `dimstream rebuild`"));
    }

    public StoredChanges.OfKey stored(BusinessKey key) {
        return new StoredChanges(names, live, cluster).of(key, definition);
    }

    public List<Correction> all() {
        return Correction.readAll(names, cluster);
    }

    public boolean isForgotten(BusinessKey key) {
        return all().contains(new Correction.Forget(key.digest()));
    }

    /** The control topic comes first, so that what {@code run} has applied always survives a rebuild. */
    public void send(BusinessKey key, Correction correction, StoredChanges.OfKey stored) {
        List<Integer> partitions = List.of(0);
        if (definition.coPartitioned()) {
            if (stored.partition().isEmpty() && !(correction instanceof Correction.Forget)) {
                throw Failure.wrongUsage(
                        "with co_partitioned, only a key that has changes already can be corrected; produce the record to its topic");
            }
            partitions = stored.partition().isPresent()
                    ? List.of(stored.partition().getAsInt())
                    : cluster.partitions(names.retryTopic()).stream()
                            .map(TopicPartition::partition)
                            .toList();
        }
        cluster.send(new ProducerRecord<>(names.controlTopic(), correction.id().getBytes(UTF_8), correction.toBytes()));
        cluster.send(partitions.stream()
                .map(partition -> new ProducerRecord<>(
                        names.retryTopic(),
                        partition,
                        key.bytes(),
                        correction.toBytes(),
                        new RecordHeaders().add(Correction.HEADER, new byte[0])))
                .toList());
    }

    public void revoke(List<Correction> corrections) {
        Correction.revoke(corrections, names, cluster);
    }

    /** Says whether the corrections have reached the tables, having waited a while if {@code run} is there to apply them. */
    public boolean await(Terminal terminal) {
        if (connections.get(Connections.JDBC_URL).isEmpty()) {
            return false;
        }
        try (Stages stages = new Stages(definition, connections)) {
            if (stages.instances() == 0) {
                return false;
            }
            stages.awaitApplied(new Waiting(definition, connections, terminal, PATIENCE));
            return true;
        } catch (Failure e) {
            terminal.say("Stopped waiting: " + e.getMessage());
            return false;
        }
    }

    /** The retry topic has the key of each correction, and the bytes of each dead letter that was sent again. */
    public void purgeDelivered() {
        Map<TopicPartition, Long> read = new HashMap<>(
                cluster.committedOffsets(names.ofGeneration(live.number()).applicationId()));
        read.keySet().removeIf(partition -> !partition.topic().equals(names.retryTopic()));
        cluster.deleteBefore(read);
    }
}
