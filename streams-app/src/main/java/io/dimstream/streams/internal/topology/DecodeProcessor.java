package io.dimstream.streams.internal.topology;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.avro.RegistryPatience;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.state.Counters;
import io.dimstream.streams.internal.state.RowHistory;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Names;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns records into changes. What it forwards carries the time of writing, not business time. */
final class DecodeProcessor extends ContextualProcessor<byte[], byte[], byte[], Routed>
        implements RecordDecoder.Outcome {
    static final String NAME = "decode";

    private static final Logger LOG = LoggerFactory.getLogger(DecodeProcessor.class);
    private static final long WARNING_INTERVAL_MILLIS = 60_000;

    private final Definition definition;
    private final String retryTopic;
    private final AtomicReference<String> keySpelling;
    private final ChangeCodec codec;
    private final Counters counters;
    private @Nullable RecordDecoder decoder;
    private @Nullable CoPartitionGuard guard;
    private @Nullable Packs packs;
    private @Nullable BeforeCommit commits;
    private long nextWarningMillis;

    DecodeProcessor(Definition definition, String retryTopic, AtomicReference<String> keySpelling, Counters counters) {
        this.counters = counters;
        this.definition = definition;
        this.retryTopic = retryTopic;
        this.keySpelling = keySpelling;
        this.codec = new ChangeCodec(definition.rules());
    }

    @Override
    public void init(ProcessorContext<byte[], Routed> context) {
        super.init(context);
        AppSettings settings = new AppSettings(context.appConfigs());
        decoder = new RecordDecoder(definition, context.appConfigs(), settings.partitionBases(), this);
        // Without a repartition, a pack that waited here would reach the next processor too late for the commit.
        packs = new Packs(
                definition.coPartitioned() ? OptionalInt.empty() : settings.partitions(),
                (key, pack) -> forward(Routed.Way.TO_KEY, key, pack));
        commits = BeforeCommit.attach(context, NAME, packs::sendAll);
        if (definition.coPartitioned()) {
            guard = new CoPartitionGuard(
                    settings.partitions(), context.getStateStore(Names.HISTORY_STORE), keySpelling);
        }
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        RecordMetadata metadata = context().recordMetadata().orElseThrow();
        RecordDecoder records = requireNonNull(decoder);
        if (!metadata.topic().equals(retryTopic)) {
            // The topology's extractor turns "no timestamp" into 0.
            long timestamp = record.timestamp() == 0 ? -1 : record.timestamp();
            records.offer(
                    metadata.topic(),
                    new Origin(metadata.partition(), metadata.offset(), timestamp),
                    record.headers(),
                    record.key(),
                    record.value());
        } else if (record.headers().lastHeader(Correction.HEADER) != null) {
            correct(record, Correction.read(record.value()));
        } else {
            DeadLetter.of(record.headers())
                    .ifPresent(letter -> records.retry(letter, record.headers(), record.key(), record.value()));
        }
        requireNonNull(commits).worked(context().currentSystemTimeMs());
    }

    @Override
    public void decoded(TopicRecord record, SourceDecoder source, Decoded decoded) {
        if (guard != null
                && decoded instanceof Decoded.Keyed keyed
                && keyed.change().order().isFromATopic()) {
            RegistryPatience.awaitDone(() -> requireNonNull(guard)
                    .check(record, source, keyed.key(), context().taskId().partition()));
        }
        forward(decoded);
    }

    @Override
    public void rejected(TopicRecord record, DeadLetter letter) {
        definition
                .source(letter.source())
                .ifPresent(
                        source -> counters.source(source.index()).deadLetters().increment());
        long now = context().currentSystemTimeMs();
        if (now >= nextWarningMillis) {
            // The reason quotes the record, which does not belong in a log.
            LOG.warn("Records of source {} cannot be used; `dimstream dead-letters` says why", letter.source());
            nextWarningMillis = now + WARNING_INTERVAL_MILLIS;
        }
        context()
                .forward(new Record<>(
                        DeadLetter.fitting(record.keyBytes()),
                        new Routed(Routed.Way.TO_DEAD_LETTERS, Bytes.wrap(DeadLetter.fitting(record.valueBytes()))),
                        now,
                        letter.addedTo(record.headers())));
    }

    @Override
    public void close() {
        Utils.closeQuietly(decoder, "the decoder");
    }

    private void correct(Record<byte[], byte[]> record, Correction correction) {
        if (correction instanceof Correction.Add addition) {
            requireNonNull(decoder).add(addition);
        } else if (correction instanceof Correction.Withdraw withdrawal) {
            definition.source(withdrawal.source()).map(withdrawal::decode).ifPresent(this::forward);
        } else if (record.headers().lastHeader(Correction.ROW_HEADER) != null) {
            forward(Routed.Way.TO_ROW, record.key(), RowHistory.scrubOrder(correction.digest()));
        } else {
            requireNonNull(packs).add(new BusinessKey(record.key()), new byte[0]);
        }
    }

    private void forward(Decoded decoded) {
        if (decoded instanceof Decoded.Keyed keyed) {
            requireNonNull(packs).add(keyed.key(), codec.toBytes(keyed));
        } else {
            forward(Routed.Way.TO_ROW, codec.groupOf(decoded).bytes(), codec.toBytes(decoded));
        }
    }

    private void forward(Routed.Way way, byte[] key, byte[] value) {
        context()
                .forward(new Record<>(
                        key, new Routed(way, Bytes.wrap(value)), context().currentSystemTimeMs()));
    }
}
