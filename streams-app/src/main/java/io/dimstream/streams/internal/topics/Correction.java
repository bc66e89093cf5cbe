package io.dimstream.streams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.rules.Sequence;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;

/** An operator's change to history. The control topic keeps it for rebuilds, and the retry topic takes it to {@code run}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Correction.Withdraw.class, name = "withdraw"),
    @JsonSubTypes.Type(value = Correction.Add.class, name = "add"),
    @JsonSubTypes.Type(value = Correction.Forget.class, name = "forget")
})
public sealed interface Correction {
    /** Marks a record of the retry topic as a correction. Its key is the business key's bytes. */
    String HEADER = "dimstream.correction";

    /** Marks one whose key is that of a source's row. */
    String ROW_HEADER = "dimstream.row";

    /** Its key in the control topic. */
    String id();

    /** Of the business key that it concerns. */
    String digest();

    /**
     * Cancels a source's changes of one instant.
     *
     * @param serial when it was made, in microseconds
     * @param key the business key's bytes, in base64
     */
    record Withdraw(long serial, String key, String source, long instant) implements Correction {
        @Override
        public String id() {
            return Long.toString(serial);
        }

        @Override
        public String digest() {
            return businessKey().digest();
        }

        public BusinessKey businessKey() {
            return new BusinessKey(Base64.getDecoder().decode(key));
        }

        public Decoded.Keyed decode(Source of) {
            return new Decoded.Keyed(
                    businessKey(),
                    new Change.Withdrawal(of.index(), new Order(instant, Sequence.NONE, Order.CORRECTED, serial)));
        }
    }

    /** A record that its source never sent, as JSON, so that a changed definition can read it again. */
    record Add(long serial, String digest, String source, String record, long timestamp) implements Correction {
        @Override
        public String id() {
            return Long.toString(serial);
        }

        public Origin origin() {
            return new Origin(Order.CORRECTED, serial, timestamp);
        }
    }

    record Forget(String digest) implements Correction {
        @Override
        public String id() {
            return digest;
        }
    }

    static Correction read(byte[] json) {
        return Json.bind(Json.parse(json), Correction.class);
    }

    default byte[] toBytes() {
        return Json.MAPPER.valueToTree(this).toString().getBytes(UTF_8);
    }

    /** All that are in force, oldest first. */
    static List<Correction> readAll(Names names, Cluster cluster) {
        Map<String, Correction> byId = new LinkedHashMap<>();
        try (TopicReader reader = cluster.reader()) {
            reader.readAll(
                    names.controlTopic(),
                    record -> byId.compute(
                            new String(record.key(), UTF_8),
                            (id, earlier) -> record.value() == null ? null : read(record.value())));
        }
        return List.copyOf(byId.values());
    }

    /** Only a rebuild takes away what a correction has done. */
    static void revoke(List<Correction> corrections, Names names, Cluster cluster) {
        if (!corrections.isEmpty()) {
            cluster.send(corrections.stream()
                    .map(correction -> new ProducerRecord<byte[], byte[]>(
                            names.controlTopic(), correction.id().getBytes(UTF_8), null))
                    .toList());
        }
    }
}
