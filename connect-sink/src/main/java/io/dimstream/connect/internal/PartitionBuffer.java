package io.dimstream.connect.internal;

import static java.util.Objects.requireNonNullElse;

import io.dimstream.connect.internal.sql.Batch;
import io.dimstream.connect.internal.sql.Position;
import io.dimstream.connect.internal.sql.ReceivedEvent;
import io.dimstream.connect.internal.sql.Tuple;
import io.dimstream.schemas.internal.event.VersionEvent;
import io.dimstream.schemas.internal.type.BadValueException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;

/** One partition's events between the topic and the table: checked for gaps, and held until their group is whole. */
final class PartitionBuffer {
    private final TopicPartition partition;
    private final List<ReceivedEvent> events = new ArrayList<>();
    private int completeEvents;
    private long bytes;
    private boolean mayHaveMissedEvents;
    private Position stored;
    private Position afterComplete;
    private Position afterAll;

    PartitionBuffer(TopicPartition partition, Position stored) {
        this.partition = partition;
        this.stored = stored;
        this.afterComplete = stored;
        this.afterAll = stored;
    }

    void add(SinkRecord record, EventDecoder decoder) {
        long offset = record.originalKafkaOffset();
        if (record.value() == null) {
            passTombstone(offset);
            return;
        }
        VersionEvent event = read(record, decoder, false);
        if (!afterAll.isStart() && !event.generation().equals(afterAll.generation())) {
            throw stop(
                    offset, "the topic was created again since the table was filled from it. Run `dimstream rebuild`");
        }
        if (offset < afterAll.offset()) {
            return;
        }
        long timestamp = requireNonNullElse(record.timestamp(), Long.MAX_VALUE);
        long convergingUntil = event.sequence() == afterAll.sequence()
                ? afterAll.convergingUntil()
                : acceptGap(event, offset, timestamp);
        if (timestamp > convergingUntil) {
            convergingUntil = 0;
        }
        mayHaveMissedEvents |= convergingUntil != 0;
        afterAll = new Position(
                event.generation(), offset + 1, event.sequence() + 1, afterAll.fillingSince(), convergingUntil);
        ReceivedEvent received = ReceivedEvent.of(
                event, decoder.layout(), () -> read(record, decoder, true).row());
        events.add(received);
        bytes += record.value() instanceof byte[] value
                ? value.length
                : Tuple.of(event.row()).size();
        if (event.last()) {
            completeEvents = events.size();
            afterComplete = afterAll;
        }
    }

    Position stored() {
        return stored;
    }

    List<ReceivedEvent> complete() {
        return events.subList(0, completeEvents);
    }

    long bytes() {
        return bytes;
    }

    void addTo(Batch batch) {
        batch.add(new Batch.Advance(partition.partition(), stored, afterComplete), complete(), !mayHaveMissedEvents);
    }

    void written() {
        complete().clear();
        completeEvents = 0;
        bytes = 0;
        mayHaveMissedEvents &= !events.isEmpty();
        stored = afterComplete;
    }

    /** It only lets compaction remove the events of a key whose rows an earlier event has erased. */
    private void passTombstone(long offset) {
        if (!afterAll.isStart() && offset >= afterAll.offset()) {
            afterAll = afterAll.at(offset + 1);
            afterComplete = events.size() == completeEvents ? afterAll : afterComplete;
        }
    }

    /**
     * Compaction removes an event only for a later one of the same version, which it has already seen. So events up to
     * the present may stand for others that we missed, and must be written whole.
     */
    private long acceptGap(VersionEvent event, long offset, long timestamp) {
        String found = "its sequence number is " + event.sequence() + " where " + afterAll.sequence() + " was due";
        if (event.sequence() < afterAll.sequence()) {
            throw stop(
                    offset,
                    found
                            + ", so the application has started again without its state. Stop it, and run `dimstream rebuild`");
        }
        long now = System.currentTimeMillis();
        long compactable = Math.max(now - VersionEvent.COMPACTION_LAG.toMillis(), afterAll.fillingSince());
        if (timestamp > compactable) {
            throw stop(
                    offset,
                    found
                            + ", and it is too recent for compaction to explain that. Check the topic's cleanup.policy and min.compaction.lag.ms, then run `dimstream rebuild`");
        }
        return now + Position.CLOCK_SKEW_MILLIS;
    }

    private VersionEvent read(SinkRecord record, EventDecoder decoder, boolean whole) {
        try {
            return decoder.decode(record, whole);
        } catch (BadValueException e) {
            throw stop(
                    record.originalKafkaOffset(),
                    "it " + e.reason()
                            + ". Deploy the sink from the definition and settings that the application runs with");
        }
    }

    private ConnectException stop(long offset, String reason) {
        return new ConnectException(
                "Cannot apply the record at offset " + offset + " of " + partition + ": " + reason + ".");
    }
}
