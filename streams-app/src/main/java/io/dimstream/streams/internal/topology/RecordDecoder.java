package io.dimstream.streams.internal.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.avro.AvroRecords;
import io.dimstream.streams.internal.avro.RegistryPatience;
import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.decode.JsonRecords;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RecordParser;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.topics.Correction;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** Offers records to the sources of their topic, for the topology and for a replay alike. For one thread. */
public final class RecordDecoder implements AutoCloseable {
    /** What becomes of a record, once for each source that wants or rejects it. */
    public interface Outcome {
        Outcome IGNORED = new Outcome() {
            @Override
            public void decoded(TopicRecord record, SourceDecoder decoder, Decoded decoded) {}

            @Override
            public void rejected(TopicRecord record, DeadLetter letter) {}
        };

        /** May throw {@link StopException}. */
        void decoded(TopicRecord record, SourceDecoder decoder, Decoded decoded);

        void rejected(TopicRecord record, DeadLetter letter);
    }

    private final Definition definition;
    private final List<Integer> partitionBases;
    private final Outcome outcome;
    private final List<SourceDecoder> decoders;
    private final Map<String, List<SourceDecoder>> decodersByTopic;
    private final JsonRecords json = new JsonRecords();
    private final @Nullable AvroRecords avro;

    /** The bases are by source, and may be empty for zeros. */
    public RecordDecoder(Definition definition, Map<String, ?> config, List<Integer> partitionBases, Outcome outcome) {
        this.definition = definition;
        this.partitionBases = partitionBases.isEmpty()
                ? Collections.nCopies(definition.sources().size(), 0)
                : partitionBases;
        this.outcome = outcome;
        this.decoders = definition.sources().stream()
                .map(source -> new SourceDecoder(definition, source))
                .toList();
        this.decodersByTopic =
                decoders.stream().collect(groupingBy(decoder -> decoder.source().topic()));
        this.avro = definition.readsAvro() ? new AvroRecords(config) : null;
    }

    public void offer(String topic, Origin origin, Headers headers, byte @Nullable [] key, byte @Nullable [] value) {
        List<SourceDecoder> readers = requireNonNull(decodersByTopic.get(topic));
        TopicRecord record = new TopicRecord(parser(readers.get(0).source()), topic, headers, key, value);
        for (SourceDecoder decoder : readers) {
            int base = partitionBases.get(decoder.source().index());
            decode(
                    record,
                    decoder,
                    base == 0 ? origin : new Origin(base + origin.partition(), origin.offset(), origin.timestamp()));
        }
    }

    /** Only to the source that rejected it, and in the place that it had. */
    public void retry(DeadLetter letter, Headers headers, byte @Nullable [] key, byte @Nullable [] value) {
        Optional<Source> source = definition.source(letter.source());
        boolean added = letter.origin().partition() == Order.CORRECTED;
        TopicRecord record = new TopicRecord(
                added ? json : source.map(this::parser).orElse(json), letter.topic(), headers, key, value);
        if (source.isPresent()) {
            decode(record, decoders.get(source.get().index()), letter.origin());
        } else {
            outcome.rejected(
                    record,
                    new DeadLetter(
                            letter.source(),
                            letter.topic(),
                            letter.origin(),
                            null,
                            "the definition has no such source"));
        }
    }

    public void add(Correction.Add addition) {
        retry(
                new DeadLetter(addition.source(), "a correction", addition.origin(), null, ""),
                new RecordHeaders(),
                null,
                addition.record().getBytes(UTF_8));
    }

    /** Whether a dead letter is about one of these keys, as far as it can be read. */
    public boolean concerns(
            DeadLetter letter,
            Headers headers,
            byte @Nullable [] key,
            byte @Nullable [] value,
            Predicate<BusinessKey> keys) {
        return definition
                .source(letter.source())
                .map(source -> {
                    TopicRecord record = new TopicRecord(parser(source), letter.topic(), headers, key, value);
                    SourceDecoder decoder = decoders.get(source.index());
                    return hasKey(
                                    decoder,
                                    () -> Optional.ofNullable(record.value()).map(decoder::unwrap),
                                    keys)
                            || (source.rowKey().isEmpty()
                                    && hasKey(decoder, () -> record.key().map(decoder.keys()::fieldsOf), keys));
                })
                .orElse(false);
    }

    @Override
    public void close() {
        if (avro != null) {
            avro.close();
        }
    }

    private static boolean hasKey(
            SourceDecoder decoder, Supplier<Optional<Fields>> fields, Predicate<BusinessKey> keys) {
        try {
            return fields.get().map(decoder.keys()::businessKey).filter(keys).isPresent();
        } catch (RejectedException e) {
            return false;
        }
    }

    private RecordParser parser(Source source) {
        return source.format() == Source.Format.AVRO ? requireNonNull(avro) : json;
    }

    private void decode(TopicRecord record, SourceDecoder decoder, Origin origin) {
        try {
            Decoded decoded = RegistryPatience.await(() -> record.decode(decoder, origin));
            if (decoded != null) {
                outcome.decoded(record, decoder, decoded);
            }
        } catch (RejectedException e) {
            outcome.rejected(
                    record, new DeadLetter(decoder.source().name(), record.topic(), origin, e.field(), e.reason()));
        } catch (StopException e) {
            throw new StopException(record.topic() + "-" + origin.topicPartition() + " at offset " + origin.offset()
                    + ": " + e.getMessage());
        }
    }
}
