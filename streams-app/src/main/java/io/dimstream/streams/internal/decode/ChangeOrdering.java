package io.dimstream.streams.internal.decode;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Decimals;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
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

    private final Source source;
    private final HistoryOptions options;
    private final @Nullable Duration maxFuture;
    private final TimeReader times;

    ChangeOrdering(Definition definition, Source source) {
        this.source = source;
        this.options = definition.rules().options();
        this.maxFuture = definition.maxFuture();
        this.times = new TimeReader(source.time().format(), source.zone(), "the source's time_format");
    }

    Order of(Fields fields, Origin origin, boolean delete) {
        long instant = source.usesRecordTimestamp() ? recordTime(origin) : fieldTime(fields, origin, delete);
        return new Order(instant, sequence(fields), origin.partition(), origin.offset());
    }

    Order ofTombstone(Origin origin) {
        return new Order(recordTime(origin), Sequence.NONE, origin.partition(), origin.offset());
    }

    private long readTime(JsonNode node) {
        try {
            return times.instant((node.isContainerNode() ? node.toString() : node.asText()).strip());
        } catch (BadValueException e) {
            throw new RejectedException(source.time().path(), e.reason());
        }
    }

    private long recordTime(Origin origin) {
        if (origin.timestamp() < 0) {
            throw new RejectedException(
                    FieldPath.RECORD_TIMESTAMP,
                    "the record has no timestamp; in a file, give it in a field of this name");
        }
        return withinHistory(Math.min(origin.timestamp(), Long.MAX_VALUE / 1000) * 1000, FieldPath.RECORD_TIMESTAMP);
    }

    private long fieldTime(Fields fields, Origin origin, boolean delete) {
        FieldPath path = source.time().path();
        JsonNode node = fields.get(path);
        if (node == null) {
            throw new RejectedException(path, "is absent; add it, or point the source's \"time\" at the right field");
        }
        if (node.isNull() || ValueReader.isBlank(node)) {
            if (delete) {
                throw new RejectedException(path, "is null on a delete; give the time of the delete");
            }
            return options.start();
        }
        long instant = withinHistory(readTime(node), path);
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

    private Sequence sequence(Fields fields) {
        if (source.sequence().isEmpty()) {
            return Sequence.NONE;
        }
        Sequence.Builder sequence = new Sequence.Builder();
        for (FieldPath path : source.sequence()) {
            try {
                add(fields.get(path), sequence);
            } catch (BadValueException e) {
                throw new RejectedException(path, e.reason());
            }
        }
        return sequence.build();
    }

    /** CSV has only text, so text that spells a number or a time counts as one. */
    private void add(@Nullable JsonNode node, Sequence.Builder sequence) {
        if (node == null || node.isNull() || ValueReader.isBlank(node)) {
            sequence.addNull();
            return;
        }
        if (node.isContainerNode()) {
            throw new BadValueException("holds several values; name a number, a time or text as the sequence");
        }
        String text = node.asText().strip();
        if (node.isNumber() || NumberSpellings.isNumber(text)) {
            sequence.addNumber(Decimals.parse(text));
        } else if (ISO_TIME.matcher(text).matches()) {
            sequence.addTime(Moment.parseUsual(text, "mend it at the source").instant(source.zone()));
        } else {
            sequence.addText(text);
        }
    }
}
