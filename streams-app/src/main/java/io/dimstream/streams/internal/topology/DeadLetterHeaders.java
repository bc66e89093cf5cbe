package io.dimstream.streams.internal.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.definition.Source;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** The headers that a dead letter has besides the record's own. Their values are UTF-8 text. */
public final class DeadLetterHeaders {
    public static final String SOURCE = "dimstream.source";
    public static final String TOPIC = "dimstream.topic";
    public static final String PARTITION = "dimstream.partition";
    public static final String OFFSET = "dimstream.offset";
    public static final String TIMESTAMP = "dimstream.timestamp";
    public static final String FIELD = "dimstream.field";
    public static final String REASON = "dimstream.reason";

    private DeadLetterHeaders() {}

    static Headers of(Headers original, Source source, Origin origin, RejectedException rejection) {
        Headers headers = new RecordHeaders(original.toArray());
        add(headers, SOURCE, source.name());
        add(headers, TOPIC, source.topic());
        add(headers, PARTITION, origin.partition());
        add(headers, OFFSET, origin.offset());
        add(headers, TIMESTAMP, origin.timestamp());
        if (rejection.field() != null) {
            add(headers, FIELD, rejection.field());
        }
        add(headers, REASON, rejection.reason());
        return headers;
    }

    private static void add(Headers headers, String name, Object value) {
        headers.add(name, value.toString().getBytes(UTF_8));
    }
}
