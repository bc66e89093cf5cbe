package io.dimstream.streams.internal.topology;

import static java.util.Objects.requireNonNull;

import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.state.RowHistory;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Names;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Turns the changes of rows into changes of business keys. */
final class RowProcessor extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
    static final String NAME = "follow-rows";

    private final Rules rules;
    private final ChangeCodec codec;
    private @Nullable RowHistory rows;
    private @Nullable Packs packs;
    private @Nullable BeforeCommit commits;

    RowProcessor(Rules rules) {
        this.rules = rules;
        this.codec = new ChangeCodec(rules);
    }

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
        super.init(context);
        rows = new RowHistory(rules, context.getStateStore(Names.ROW_STORE));
        packs = new Packs(
                new AppSettings(context.appConfigs()).partitions(),
                (key, pack) -> context.forward(new Record<>(key, pack, context.currentSystemTimeMs())));
        commits = BeforeCommit.attach(context, NAME, packs::sendAll);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        for (Decoded.Keyed effect : requireNonNull(rows).add(record.key(), record.value())) {
            requireNonNull(packs).add(effect.key(), codec.toBytes(effect));
        }
        requireNonNull(commits).worked(context().currentSystemTimeMs());
    }
}
