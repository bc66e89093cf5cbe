package io.dimstream.streams.internal.decode;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Decimals;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.schemas.internal.type.NonFinite;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Capture;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.Sequence;
import io.dimstream.streams.internal.text.Moment;
import io.dimstream.streams.internal.text.NumberSpellings;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds a change's place in its key's history: its instant and its sequence. */
final class ChangeOrdering {
    private static final Pattern ISO_TIME = Pattern.compile("\\d{4}-\\d{2}-\\d{2}[T ]\\d{2}:\\d{2}[\\d:.+Z-]*");

    record Place(Order order, @Nullable Capture capture) {}

    private final Source.Timing timing;
    private final HistoryOptions options;
    private final @Nullable Duration maxFuture;
    private final TimeReader times;

    ChangeOrdering(Definition definition, Source source) {
        this.timing = source.timing();
        this.options = definition.rules().options();
        this.maxFuture = definition.maxFuture();
        this.times = new TimeReader(timing.format(), timing.zone(), "the source's time_format");
    }

    Place of(Fields fields, Origin origin, boolean delete) {
        if (fields instanceof DebeziumRecord captured) {
            return ofCaptured(captured, origin, delete);
        }
        long instant = instant(requireNonNull(timing.time()), fields, origin, delete);
        Sequence sequence =
                timing.sequence().isEmpty() ? Sequence.NONE : sequence(fields).build();
        return new Place(new Order(instant, sequence, origin.partition(), origin.offset()), null);
    }

    Order ofTombstone(Origin origin) {
        return new Order(recordTime(origin), Sequence.NONE, origin.partition(), origin.offset());
    }

    private Place ofCaptured(DebeziumRecord record, Origin origin, boolean delete) {
        long committed = withinHistory(record.committed(), record.commitField());
        FieldPath dating = delete ? null : timing.time();
        FieldPath snapshotTime = timing.snapshotTime();
        if (!delete && record.isSnapshot() && snapshotTime != null && !isNull(present(snapshotTime, record))) {
            dating = snapshotTime;
        }
        Capture.Kind kind = delete
                ? Capture.Kind.DELETE
                : record.isSnapshot()
                        ? (dating == null ? Capture.Kind.SNAPSHOT : Capture.Kind.DATED_SNAPSHOT)
                        : (record.isCreate() ? Capture.Kind.CREATE : Capture.Kind.UPDATE);
        Sequence.Builder position = new Sequence.Builder();
        record.position().forEach(value -> add(FieldPath.of("source"), value, position));
        Capture capture = new Capture(kind, committed, position.build());
        long instant = dating == null
                ? notTooEarly(committed, record.commitField(), origin)
                : instant(dating, record, origin, false);
        Sequence sequence =
                sequence(record).addTime(committed).add(capture.position()).build();
        return new Place(new Order(instant, sequence, origin.partition(), origin.offset()), capture);
    }

    private long instant(FieldPath path, Fields fields, Origin origin, boolean delete) {
        if (path.equals(FieldPath.RECORD_TIMESTAMP)) {
            return recordTime(origin);
        }
        JsonNode node = present(path, fields);
        if (isNull(node)) {
            if (delete) {
                throw new RejectedException(path, "is null on a delete; give the time of the delete");
            }
            return options.start();
        }
        try {
            String text = (node.isContainerNode()
                            ? node.toString()
                            : SchemaTypes.infiniteTimestamp(node).asText())
                    .strip();
            if (NonFinite.named(text) != null) {
                throw BadValueException.of(text, "cannot date a change; give it a real time");
            }
            return notTooEarly(withinHistory(times.instant(text), path), path, origin);
        } catch (BadValueException e) {
            throw new RejectedException(path, e.reason());
        }
    }

    private static JsonNode present(FieldPath path, Fields fields) {
        JsonNode node = fields.get(path);
        if (node == null) {
            throw new RejectedException(path, "is absent; add it, or name the right field for the source's time");
        }
        return node;
    }

    private long recordTime(Origin origin) {
        if (origin.timestamp() < 0) {
            throw new RejectedException(
                    FieldPath.RECORD_TIMESTAMP,
                    "the record has no timestamp; in a file, give it in a field of this name");
        }
        return withinHistory(Math.min(origin.timestamp(), Long.MAX_VALUE / 1000) * 1000, FieldPath.RECORD_TIMESTAMP);
    }

    /** Rejects a record that was written too long before the instant that it claims. */
    private long notTooEarly(long instant, FieldPath path, Origin origin) {
        if (maxFuture != null && origin.timestamp() >= 0) {
            Instant written = Instant.ofEpochMilli(origin.timestamp());
            if (Duration.between(written, Micros.toInstant(instant)).compareTo(maxFuture) > 0) {
                throw new RejectedException(
                        path,
                        Micros.format(instant) + " is more than max_future after the record's timestamp, " + written
                                + "; mend it at the source, or raise max_future");
            }
        }
        return instant;
    }

    private long withinHistory(long instant, FieldPath path) {
        if (instant < options.start() || instant >= options.end()) {
            throw new RejectedException(
                    path,
                    Micros.format(instant) + " is outside the history, which runs from "
                            + Micros.format(options.start()) + " until " + Micros.format(options.end())
                            + "; mend it, or change the history's start or end");
        }
        return instant;
    }

    private Sequence.Builder sequence(Fields fields) {
        Sequence.Builder sequence = new Sequence.Builder();
        timing.sequence().forEach(path -> add(path, fields.get(path), sequence));
        return sequence;
    }

    /** CSV has only text, so text that spells a number or a time counts as one. */
    private void add(FieldPath path, @Nullable JsonNode node, Sequence.Builder sequence) {
        if (node == null || isNull(node)) {
            sequence.addNull();
            return;
        }
        if (node.isContainerNode()) {
            throw new RejectedException(path, "holds several values; name a number, a time or text as the sequence");
        }
        String text = node.asText().strip();
        try {
            if (node.isBigDecimal() || node.isIntegralNumber() || NumberSpellings.isNumber(text)) {
                sequence.addNumber(Decimals.parse(text));
            } else if (ISO_TIME.matcher(text).matches()) {
                sequence.addTime(
                        Moment.parseUsual(text, "mend it at the source").instant(timing.zone()));
            } else {
                sequence.addText(text);
            }
        } catch (BadValueException e) {
            throw new RejectedException(path, e.reason());
        }
    }

    private static boolean isNull(JsonNode node) {
        return node.isNull() || node.isMissingNode() || ValueReader.isBlank(node);
    }
}
