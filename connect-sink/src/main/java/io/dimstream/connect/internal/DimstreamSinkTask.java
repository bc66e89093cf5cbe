package io.dimstream.connect.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.dimstream.connect.internal.sql.Batch;
import io.dimstream.connect.internal.sql.Destination;
import io.dimstream.connect.internal.sql.Position;
import io.dimstream.connect.internal.sql.SqlErrors;
import io.dimstream.schemas.internal.Product;
import io.dimstream.schemas.internal.registry.RegistryException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Buffers events and writes whole groups. The database holds the offsets; Connect's own copy serves only to show lag.
 * All writing happens in {@link #put}, the one place from which Connect retries.
 */
public final class DimstreamSinkTask extends SinkTask {
    private static final Logger LOG = LoggerFactory.getLogger(DimstreamSinkTask.class);
    private static final long MAX_BATCH_BYTES = 32L << 20;

    /** How soon an idle task notices that its table was dropped or truncated. */
    private static final Duration IDLE_CHECK = Duration.ofSeconds(2);

    private static final Duration UNASSIGNED_POLL = Duration.ofMillis(250);
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long LONGEST_RETRY_MILLIS = 10_000;

    private record Started(SinkSettings settings, EventDecoder decoder, Destination destination) {}

    private final Map<TopicPartition, PartitionBuffer> buffers = new HashMap<>();
    private final Set<TopicPartition> assigned = new HashSet<>();

    /** The partitions of a generation that is being built, or is about to be deleted. */
    private final Set<TopicPartition> paused = new HashSet<>();

    private final SinkMetrics metrics = new SinkMetrics();
    private long newestEventMillis;
    private boolean positioned = true;

    private @Nullable Started started;
    private long waitingSinceNanos;
    private long lastWriteNanos;
    private long retryMillis = FIRST_RETRY_MILLIS;

    @Override
    public String version() {
        return Product.version();
    }

    @Override
    public void start(Map<String, String> config) {
        SinkSettings settings = SinkSettings.of(config);
        started = new Started(
                settings,
                new EventDecoder(settings.layout(), config),
                new Destination(settings.database(), settings.layout(), settings.topic()));
        metrics.register(
                config.getOrDefault("name", settings.topic().stream()), config.getOrDefault(SinkSettings.TASK, "0"));
        // Partitions are assigned during a poll, which would otherwise last a minute on a quiet topic.
        context.timeout(UNASSIGNED_POLL.toMillis());
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
        assigned.addAll(partitions);
        unposition();
    }

    @Override
    public void close(Collection<TopicPartition> partitions) {
        partitions.forEach(buffers::remove);
        partitions.forEach(assigned::remove);
        partitions.forEach(paused::remove);
    }

    @Override
    public void put(Collection<SinkRecord> records) {
        Started task = requireNonNull(started);
        if (waitingEvents() == 0) {
            waitingSinceNanos = System.nanoTime();
        }
        try {
            for (SinkRecord record : records) {
                PartitionBuffer buffer =
                        buffers.get(new TopicPartition(record.originalTopic(), record.originalKafkaPartition()));
                if (buffer != null) {
                    buffer.add(record, task.decoder());
                    newestEventMillis = requireNonNullElse(record.timestamp(), newestEventMillis);
                }
            }
            if (positioned && isDue(task.settings())) {
                write(task.destination());
            }
            // Last, because Connect would deliver these records again if anything failed after a seek.
            seek(task.destination());
        } catch (SQLException e) {
            throw failure(
                    "PostgreSQL at " + task.settings().database().address() + ": " + SqlErrors.reason(e),
                    SqlErrors.isTransient(e));
        } catch (RegistryException e) {
            throw failure(String.valueOf(e.getMessage()), e.kind() == RegistryException.Kind.OUTAGE);
        }
        Duration idle = buffers.isEmpty() ? UNASSIGNED_POLL : IDLE_CHECK;
        context.timeout(Math.max(1, (waitingEvents() > 0 ? task.settings().linger() : idle).toMillis()));
    }

    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> consumed) {
        Map<TopicPartition, OffsetAndMetadata> written = new HashMap<>();
        // A commit that names a deleted topic blocks the task for a minute.
        if (buffers.isEmpty() || !paused.isEmpty() || mayHaveMovedOn()) {
            return written;
        }
        buffers.forEach((partition, buffer) -> {
            if (consumed.containsKey(partition)) {
                written.put(partition, new OffsetAndMetadata(buffer.stored().offset()));
            }
        });
        return written;
    }

    @Override
    public void stop() {
        metrics.unregister();
        if (started != null) {
            started.destination().close();
        }
    }

    private int waitingEvents() {
        return buffers.values().stream()
                .mapToInt(buffer -> buffer.complete().size())
                .sum();
    }

    private boolean isDue(SinkSettings settings) {
        int events = waitingEvents();
        if (events == 0) {
            return !assigned.isEmpty() && System.nanoTime() - lastWriteNanos >= IDLE_CHECK.toNanos();
        }
        return events >= settings.batchSize()
                || System.nanoTime() - waitingSinceNanos >= settings.linger().toNanos()
                || buffers.values().stream().mapToLong(PartitionBuffer::bytes).sum() >= MAX_BATCH_BYTES;
    }

    private void write(Destination destination) throws SQLException {
        Batch batch = new Batch(waitingEvents());
        buffers.values().forEach(buffer -> buffer.addTo(batch));
        if (destination.write(batch)) {
            metrics.wrote(waitingEvents(), newestEventMillis);
            buffers.values().forEach(PartitionBuffer::written);
        } else {
            LOG.info("The stored offsets have changed; reading them again");
            unposition();
        }
        lastWriteNanos = System.nanoTime();
        retryMillis = FIRST_RETRY_MILLIS;
    }

    private void unposition() {
        buffers.clear();
        positioned = assigned.isEmpty();
    }

    private void seek(Destination destination) throws SQLException {
        if (positioned) {
            return;
        }
        Destination.Start start = destination.start();
        for (TopicPartition partition : assigned) {
            if (partition.topic().equals(start.topic().name())) {
                Position position = start.of(partition.partition());
                buffers.put(partition, new PartitionBuffer(partition, position));
                context.offset(partition, position.offset());
                if (paused.remove(partition)) {
                    context.resume(partition);
                }
            } else if (paused.add(partition)) {
                context.pause(partition);
            }
        }
        positioned = true;
    }

    private boolean mayHaveMovedOn() {
        try {
            return requireNonNull(started).destination().hasMovedOn();
        } catch (SQLException e) {
            return true;
        }
    }

    private ConnectException failure(String message, boolean passing) {
        if (!passing) {
            return new ConnectException(message);
        }
        LOG.warn("{}; trying again in {} ms", message, retryMillis);
        metrics.retrying();
        context.timeout(retryMillis);
        retryMillis = Math.min(2 * retryMillis, LONGEST_RETRY_MILLIS);
        return new RetriableException(message);
    }
}
