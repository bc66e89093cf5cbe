package io.dimstream.streams.internal.topology;

import static java.util.Objects.requireNonNull;

import io.dimstream.streams.internal.avro.AvroRecords;
import io.dimstream.streams.internal.avro.RegistryPatience;
import io.dimstream.streams.internal.decode.JsonRecords;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RecordParser;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Offers each record to the sources of its topic. What it forwards carries the time of writing, not business time. */
final class DecodeProcessor extends ContextualProcessor<byte[], byte[], byte[], Routed> {
    private static final Logger LOG = LoggerFactory.getLogger(DecodeProcessor.class);
    private static final long WARNING_INTERVAL_MILLIS = 60_000;

    private final Definition definition;
    private final String retryTopic;
    private final AtomicReference<String> keySpelling;
    private final List<SourceDecoder> decoders;
    private final Map<String, List<SourceDecoder>> decodersByTopic;
    private final ChangeCodec codec;
    private final JsonRecords json = new JsonRecords();
    private @Nullable AvroRecords avro;
    private @Nullable CoPartitionGuard guard;
    private long nextWarningMillis;

    DecodeProcessor(Definition definition, String retryTopic, AtomicReference<String> keySpelling) {
        this.definition = definition;
        this.retryTopic = retryTopic;
        this.keySpelling = keySpelling;
        this.codec = new ChangeCodec(definition.rules());
        this.decoders = definition.sources().stream()
                .map(source -> new SourceDecoder(definition, source))
                .toList();
        this.decodersByTopic = decoders.stream()
                .collect(Collectors.groupingBy(decoder -> decoder.source().topic()));
    }

    @Override
    public void init(ProcessorContext<byte[], Routed> context) {
        super.init(context);
        avro = definition.readsAvro() ? new AvroRecords(context.appConfigs()) : null;
        if (definition.coPartitioned()) {
            guard = new CoPartitionGuard(
                    new AppSettings(context.appConfigs()).partitions(),
                    context.getStateStore(Names.HISTORY_STORE),
                    keySpelling);
        }
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        RecordMetadata metadata = context().recordMetadata().orElseThrow();
        if (metadata.topic().equals(retryTopic)) {
            DeadLetter.of(record.headers()).ifPresent(letter -> retry(record, letter));
            return;
        }
        // The topology's extractor turns "no timestamp" into 0.
        long timestamp = record.timestamp() == 0 ? -1 : record.timestamp();
        offer(
                record,
                requireNonNull(decodersByTopic.get(metadata.topic())),
                new Origin(metadata.partition(), metadata.offset(), timestamp));
    }

    @Override
    public void close() {
        if (avro != null) {
            avro.close();
        }
    }

    /** Only to the source that rejected it, and in the place that it had. */
    private void retry(Record<byte[], byte[]> record, DeadLetter letter) {
        Optional<Source> source = definition.source(letter.source());
        if (source.isPresent()) {
            offer(record, List.of(decoders.get(source.get().index())), letter.origin());
        } else {
            setAside(
                    record,
                    new DeadLetter(
                            letter.source(),
                            letter.topic(),
                            letter.origin(),
                            null,
                            "the definition has no such source"));
        }
    }

    private void offer(Record<byte[], byte[]> record, List<SourceDecoder> readers, Origin origin) {
        Source first = readers.get(0).source();
        RecordParser parser = first.format() == Source.Format.AVRO ? requireNonNull(avro) : json;
        TopicRecord parsed = new TopicRecord(parser, first.topic(), record.headers(), record.key(), record.value());
        for (SourceDecoder decoder : readers) {
            Decoded decoded;
            try {
                decoded = RegistryPatience.await(() -> decode(parsed, decoder, origin));
            } catch (RejectedException e) {
                setAside(record, new DeadLetter(decoder.source().name(), first.topic(), origin, e.field(), e.reason()));
                continue;
            } catch (StopException e) {
                throw new StopException(first.topic() + "-" + origin.partition() + " at offset " + origin.offset()
                        + ": " + e.getMessage());
            }
            if (decoded != null) {
                Routed.Way way = decoded instanceof Decoded.Keyed ? Routed.Way.TO_KEY : Routed.Way.TO_ROW;
                context()
                        .forward(new Record<>(
                                codec.groupOf(decoded).bytes(),
                                new Routed(way, Bytes.wrap(codec.toBytes(decoded))),
                                context().currentSystemTimeMs()));
            }
        }
    }

    private @Nullable Decoded decode(TopicRecord record, SourceDecoder decoder, Origin origin) {
        Decoded decoded = record.decode(decoder, origin);
        if (guard != null && decoded instanceof Decoded.Keyed keyed) {
            guard.check(record, decoder, keyed.key(), context().taskId().partition());
        }
        return decoded;
    }

    private void setAside(Record<byte[], byte[]> record, DeadLetter letter) {
        long now = context().currentSystemTimeMs();
        if (now >= nextWarningMillis) {
            // The reason quotes the record, which does not belong in a log.
            LOG.warn("Records of source {} cannot be used; `dimstream dead-letters` says why", letter.source());
            nextWarningMillis = now + WARNING_INTERVAL_MILLIS;
        }
        context()
                .forward(new Record<>(
                        record.key(),
                        new Routed(Routed.Way.TO_DEAD_LETTERS, Bytes.wrap(record.value())),
                        now,
                        letter.addedTo(record.headers())));
    }
}
