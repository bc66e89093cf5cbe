package io.dimstream.streams.internal.topology;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.registry.WireReader;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.Field;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Holds the user to {@code co_partitioned: true}. One business key in two partitions would get two histories, and
 * neither task could tell; so each record must show that its key's bytes follow from the business key alone, in the one
 * way that all sources share, and that murmur2 chose its partition.
 */
final class CoPartitionGuard {
    private static final Bytes SPELLING_KEY = Bytes.wrap(new byte[] {'K'});
    private static final Pattern JSON_VALUE = Pattern.compile("(:\\s*+)(?:(\")(?:[^\"\\\\]|\\\\.)*+\"|[\\w.+-]++)");

    private final OptionalInt partitions;
    private final KeyValueStore<Bytes, byte[]> store;
    private final AtomicReference<String> spellingInProcess;
    private @Nullable String spelling;

    /** The spelling of keys is kept in the store for later runs, and shared with the other tasks of this process. */
    CoPartitionGuard(
            OptionalInt partitions, KeyValueStore<Bytes, byte[]> store, AtomicReference<String> spellingInProcess) {
        this.partitions = partitions;
        this.store = store;
        this.spellingInProcess = spellingInProcess;
        byte[] stored = store.get(SPELLING_KEY);
        if (stored != null) {
            spelling = new String(stored, UTF_8);
            spellingInProcess.compareAndSet(null, spelling);
        }
    }

    /** Throws {@link StopException} for a record that breaks the promise. */
    void check(TopicRecord record, SourceDecoder decoder, BusinessKey businessKey, int partition) {
        byte[] key = record.keyBytes();
        if (key == null) {
            throw broken("it has no key");
        }
        if (partitions.isPresent()) {
            int expected = Utils.toPositive(Utils.murmur2(key)) % partitions.getAsInt();
            if (expected != partition) {
                throw broken("Kafka's default partitioner puts its key in partition " + expected);
            }
        }
        if (!isOpaque(key, decoder.source()) && !holds(record, decoder, businessKey)) {
            throw broken("its key is not the business key");
        }
        String own = spelling(key, decoder.source());
        if (spelling == null) {
            spelling = own;
            store.put(SPELLING_KEY, own.getBytes(UTF_8));
            spellingInProcess.compareAndSet(null, own);
        }
        if (!own.equals(spelling) || !own.equals(spellingInProcess.get())) {
            throw broken("its key is spelt " + BadValueException.quote(own) + " and others are spelt "
                    + BadValueException.quote(own.equals(spelling) ? String.valueOf(spellingInProcess.get()) : spelling)
                    + ", so equal keys are not equal bytes");
        }
    }

    private static boolean holds(TopicRecord record, SourceDecoder decoder, BusinessKey businessKey) {
        try {
            JsonNode key = record.key().orElseThrow();
            List<FieldPath> paths =
                    decoder.source().key().stream().map(Field::path).toList();
            if (key.isObject() && key.size() != paths.size()) {
                return false;
            }
            Fields byName = decoder.keys().fieldsOf(key);
            List<JsonNode> values = key.valueStream().toList();
            return decoder.keys()
                    .businessKey(path ->
                            Optional.ofNullable(byName.get(path)).orElseGet(() -> values.get(paths.indexOf(path))))
                    .equals(businessKey);
        } catch (RejectedException e) {
            return false;
        }
    }

    /** As Kafka's serializers for whole numbers write it, which cannot be told from other bytes. */
    private static boolean isOpaque(byte[] key, Source source) {
        return source.key().size() == 1
                && source.key().get(0).type() instanceof IntegerType
                && (key.length == Integer.BYTES || key.length == Long.BYTES)
                && !new String(key, ISO_8859_1).matches("-?\\d+|\\{\".*}|\"-?\\d+\"")
                && !(source.format() == Source.Format.AVRO && key.length == Long.BYTES && WireReader.isFramed(key));
    }

    /** What is left of a key without its values. */
    private static String spelling(byte[] key, Source source) {
        if (isOpaque(key, source)) {
            return "bare";
        }
        if (source.format() == Source.Format.AVRO && WireReader.isFramed(key)) {
            return "Avro " + HexFormat.of().formatHex(key, 1, key[0] == 0 ? 5 : 17);
        }
        String text = new String(key, UTF_8);
        if (!text.startsWith("{\"") && !text.startsWith("{ ")) {
            return text.length() > 1 && text.startsWith("\"") && text.endsWith("\"") ? "quoted" : "bare";
        }
        int payload = Math.max(0, text.lastIndexOf("\"payload\""));
        return text.substring(0, payload)
                + JSON_VALUE.matcher(text.substring(payload)).replaceAll("$1$2_$2");
    }

    private static StopException broken(String reason) {
        return new StopException(
                "co_partitioned is true, but " + reason + ". Remove co_partitioned, and run `dimstream rebuild`");
    }
}
