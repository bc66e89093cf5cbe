package io.dimstream.streams.internal.topology;

import static java.util.Objects.requireNonNull;

import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Rules;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.state.RowHistory;
import io.dimstream.streams.internal.topics.Names;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Turns the changes of rows into changes of business keys. */
final class RowProcessor extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
    private final Rules rules;
    private final ChangeCodec codec;
    private @Nullable RowHistory rows;

    RowProcessor(Rules rules) {
        this.rules = rules;
        this.codec = new ChangeCodec(rules);
    }

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
        super.init(context);
        rows = new RowHistory(rules, context.getStateStore(Names.ROW_STORE));
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        for (Decoded.Keyed effect : requireNonNull(rows).add(record.key(), record.value())) {
            context()
                    .forward(new Record<>(
                            effect.key().bytes(),
                            codec.toBytes(effect),
                            context().currentSystemTimeMs()));
        }
    }
}
