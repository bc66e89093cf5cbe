package io.dimstream.streams.internal.topology;

import static java.util.Objects.requireNonNull;

import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.decode.JsonFields;
import io.dimstream.streams.internal.decode.KeyedChange;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Offers each record to the sources of its topic. What it forwards carries the time of writing, not business time. */
final class DecodeProcessor extends ContextualProcessor<byte[], byte[], byte[], Decoded> {
    private static final Logger LOG = LoggerFactory.getLogger(DecodeProcessor.class);
    private static final long WARNING_INTERVAL_MILLIS = 60_000;

    private final Map<String, List<SourceDecoder>> decodersByTopic;
    private long nextWarningMillis;

    DecodeProcessor(Definition definition) {
        decodersByTopic = definition.sources().stream()
                .map(source -> new SourceDecoder(definition, source))
                .collect(Collectors.groupingBy(decoder -> decoder.source().topic()));
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        RecordMetadata metadata = context().recordMetadata().orElseThrow();
        // The topology's extractor turns "no timestamp" into 0.
        long timestamp = record.timestamp() == 0 ? -1 : record.timestamp();
        Origin origin = new Origin(metadata.partition(), metadata.offset(), timestamp);
        Fields fields = null;
        for (SourceDecoder decoder : requireNonNull(decodersByTopic.get(metadata.topic()))) {
            KeyedChange keyed;
            try {
                if (fields == null && record.value() != null) {
                    fields = JsonFields.parse(record.value());
                }
                keyed = fields == null ? decoder.decodeTombstone(record.key(), origin) : decoder.decode(fields, origin);
            } catch (RejectedException rejection) {
                reject(record, decoder.source(), origin, rejection);
                continue;
            }
            if (keyed != null) {
                context()
                        .forward(new Record<>(
                                keyed.key().bytes(),
                                new Decoded.Accepted(keyed.change()),
                                context().currentSystemTimeMs()));
            }
        }
    }

    private void reject(Record<byte[], byte[]> record, Source source, Origin origin, RejectedException rejection) {
        long now = context().currentSystemTimeMs();
        if (now >= nextWarningMillis) {
            // The reason quotes the record, which does not belong in a log.
            LOG.warn(
                    "Records of source {} are going to the dead-letter topic, such as {}-{} at offset {}",
                    source.name(),
                    source.topic(),
                    origin.partition(),
                    origin.offset());
            nextWarningMillis = now + WARNING_INTERVAL_MILLIS;
        }
        Headers headers = DeadLetterHeaders.of(record.headers(), source, origin, rejection);
        context().forward(new Record<>(record.key(), new Decoded.Rejected(Bytes.wrap(record.value())), now, headers));
    }
}
