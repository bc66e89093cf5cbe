package io.dimstream.streams.internal.replay;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.rules.Order;
import io.dimstream.streams.internal.sort.Grouper;
import io.dimstream.streams.internal.sort.SortedPass;
import io.dimstream.streams.internal.state.ChangeCodec;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Generation;
import io.dimstream.streams.internal.topics.Names;
import io.dimstream.streams.internal.topics.TopicReader;
import io.dimstream.streams.internal.topology.DeadLetter;
import io.dimstream.streams.internal.topology.RecordDecoder;
import io.dimstream.streams.internal.topology.TopicRecord;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;

/**
 * All that a dimension's history is made of, gathered in a sorted pass: the source topics, the stored changes that are
 * not in them, and the corrections.
 */
public final class Replay implements Closeable {
    private static final int RECORDS_PER_PROGRESS = 1 << 14;

    private final Definition definition;
    private final Cluster cluster;
    private final Names names;
    private final Optional<Generation> earlier;
    private final List<Integer> partitionBases;
    private final BiConsumer<TopicRecord, DeadLetter> rejections;
    private final LongConsumer progress;
    private final SortedPass pass;
    private final RecordDecoder decoder;
    private final Map<TopicPartition, Extent> extents = new HashMap<>();
    private final Set<String> forgotten = new HashSet<>();
    private final SortedMap<String, Long> losses = new TreeMap<>();
    private final List<Correction> voidCorrections = new ArrayList<>();

    /** By serial. One that the state holds is carried over like any stored change, as its field names may be out of date. */
    private final Set<Long> additions = new HashSet<>();

    private final Set<Long> unstoredAdditions = new HashSet<>();
    private long records;
    private long changes;
    private long expired;

    /**
     * Reads nothing yet.
     *
     * @param earlier the generation whose stored changes count
     * @param progress hears the number of records read
     */
    public Replay(
            Definition definition,
            Cluster cluster,
            Optional<Generation> earlier,
            BiConsumer<TopicRecord, DeadLetter> rejections,
            LongConsumer progress) {
        this.definition = definition;
        this.cluster = cluster;
        this.names = Names.of(definition, cluster.config());
        this.earlier = earlier;
        this.partitionBases = Generation.partitionBases(definition, Generation.topicIds(definition, earlier, cluster));
        this.progress = progress;
        this.pass = new SortedPass(definition);
        this.rejections = rejections;
        this.decoder = decoder(this::add);
    }

    /** Reads the source topics up to these offsets, and then what the state has of the records before them. */
    public void read(Map<TopicPartition, Long> ends, List<Correction> corrections) throws IOException {
        for (Correction correction : corrections) {
            if (correction instanceof Correction.Add addition) {
                additions.add(addition.serial());
            } else if (correction instanceof Correction.Forget) {
                forgotten.add(correction.digest());
            }
        }
        unstoredAdditions.addAll(additions);
        try (TopicReader reader = cluster.reader()) {
            reader.extents(cluster.partitions(definition.topics()))
                    .forEach((partition, all) -> extents.put(
                            partition, new Extent(all.from(), Math.min(all.to(), ends.getOrDefault(partition, 0L)))));
        }
        SourceReaders.read(cluster, extents, this::decoder, this::addAll);
        Optional<Migration> migration = earlier.map(generation -> new Migration(generation.meaning(), definition));
        if (migration.isPresent() && mayHoldMore(earlier.orElseThrow())) {
            readStored(new StoredChanges(names, earlier.orElseThrow(), cluster), migration.get());
        }
        corrections.forEach(correction -> correct(correction, migration));
        migration.ifPresent(used -> losses.putAll(used.losses));
    }

    /** Dead letters that were sent again and that {@code run} has not read, where their topic has lost them. */
    public void readRetries(Map<TopicPartition, TopicReader.Range> unread) {
        try (TopicReader reader = cluster.reader()) {
            reader.read(
                    unread,
                    record -> DeadLetter.of(record.headers())
                            .filter(letter -> definition
                                    .source(letter.source())
                                    .filter(source -> isMissing(
                                            source,
                                            letter.origin().partition(),
                                            letter.origin().offset()))
                                    .isPresent())
                            .ifPresent(
                                    letter -> decoder.retry(letter, record.headers(), record.key(), record.value())));
        }
    }

    public void add(Decoded decoded) {
        try {
            pass.add(decoded);
            changes++;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void run(SortedPass.Listener listener) throws IOException {
        pass.run(this::isForgotten, listener);
    }

    /** Where a change stands in a topic that is read now; empty for any other change. */
    public Optional<TopicPartition> partitionOf(Change change) {
        return partitionOf(
                definition.sources().get(change.source()), change.order().partition());
    }

    public long changes() {
        return changes;
    }

    /** How many of the changes only the state still had. */
    public long expired() {
        return expired;
    }

    /** Whether the source topics surely have every record that they were given. */
    public boolean topicsAreWhole() {
        return extents.values().stream().allMatch(Extent::isWhole);
    }

    /** The corrections that the definition has no place for. They are among the {@link #losses}. */
    public List<Correction> voidCorrections() {
        return voidCorrections;
    }

    /** By reason, the number of stored changes that the definition has no place for, whole or in part. */
    public SortedMap<String, Long> losses() {
        return losses;
    }

    /** The digests of the keys that are kept out. */
    public Set<String> forgotten() {
        return forgotten;
    }

    @Override
    public void close() throws IOException {
        try (pass) {
            decoder.close();
        }
    }

    private RecordDecoder decoder(Consumer<Decoded> changes) {
        return new RecordDecoder(
                definition, Utils.propsToMap(cluster.config()), partitionBases, new RecordDecoder.Outcome() {
                    @Override
                    public void decoded(TopicRecord record, SourceDecoder source, Decoded decoded) {
                        changes.accept(decoded);
                    }

                    @Override
                    public void rejected(TopicRecord record, DeadLetter letter) {
                        reject(record, letter);
                    }
                });
    }

    private synchronized void addAll(List<Decoded> decoded, int fromRecords) {
        decoded.forEach(this::add);
        records += fromRecords;
        progress.accept(records);
    }

    private synchronized void reject(TopicRecord record, DeadLetter letter) {
        if (!isOfForgottenKey(record, letter)) {
            rejections.accept(record, letter);
        }
    }

    private boolean isOfForgottenKey(TopicRecord record, DeadLetter letter) {
        return !forgotten.isEmpty()
                && decoder.concerns(
                        letter, record.headers(), record.keyBytes(), record.valueBytes(), this::isForgotten);
    }

    private boolean isForgotten(BusinessKey key) {
        return !forgotten.isEmpty() && forgotten.contains(key.digest());
    }

    private boolean mayHoldMore(Generation generation) {
        return generation.adopted()
                || partitionBases.stream().anyMatch(base -> base > 0)
                || !topicsAreWhole()
                || !unstoredAdditions.isEmpty()
                || generation.meaning().sources().stream()
                        .anyMatch(source -> definition.source(source.name()).isEmpty());
    }

    /** A changelog repeats a key's newest changes in one head after another, so they are sorted and told apart first. */
    private void readStored(StoredChanges stored, Migration migration) throws IOException {
        ChangeCodec codec = stored.codec();

        ByteWriter encoded = new ByteWriter(256);
        try (Grouper groups = new Grouper(Runtime.getRuntime().maxMemory() / 10)) {
            stored.forEach(
                    decoded -> {
                        if (isWanted(decoded, stored, migration)) {
                            encoded.clear();
                            encoded.writeByte(decoded instanceof Decoded.Keyed ? 0 : 1);
                            encoded.write(codec.groupOf(decoded).bytes());
                            BusinessKey kindAndGroup = new BusinessKey(encoded.takeFrom(0));
                            encoded.writeSized(codec.toBytes(decoded));
                            try {
                                groups.add(kindAndGroup, encoded);
                            } catch (IOException e) {
                                throw new UncheckedIOException(e);
                            }
                        }
                    },
                    this::count);
            groups.forEachGroup((kindAndGroup, parts) -> {
                ByteReader group = new ByteReader(kindAndGroup.bytes());
                boolean keyed = group.readByte() == 0;
                BusinessKey key = new BusinessKey(group.readRest());
                Set<Bytes> seen = new HashSet<>();
                for (ByteReader part : parts) {
                    while (part.hasMore()) {

                        byte[] bytes = part.readSized();
                        if (seen.add(Bytes.wrap(bytes)) && !(keyed && isForgotten(key))) {
                            expired++;
                            migration
                                    .carry(
                                            keyed
                                                    ? new Decoded.Keyed(key, codec.read(new ByteReader(bytes)))
                                                    : codec.readOfRow(new ByteReader(bytes)))
                                    .ifPresent(this::add);
                        }
                    }
                }
            });
        }
    }

    private boolean isWanted(Decoded decoded, StoredChanges stored, Migration migration) {
        Change change = decoded.change();
        Optional<Source> source = migration.source(change);
        boolean followsRows = stored.hadRowKey(change)
                && source.map(now -> !now.rowKey().isEmpty()).orElse(true);
        boolean derived = decoded instanceof Decoded.Keyed ? followsRows && change.row() != null : !followsRows;
        if (derived || change instanceof Change.Withdrawal) {
            return false;
        }
        if (change.order().partition() == Order.CORRECTED) {
            unstoredAdditions.remove(change.order().offset());
            return additions.contains(change.order().offset());
        }
        return source.map(now -> isMissing(
                        now, change.order().partition(), change.order().offset()))
                .orElse(true);
    }

    /** Whether a record that belongs in the replay was not found in its topic. */
    private boolean isMissing(Source source, int partition, long offset) {
        return partitionOf(source, partition)
                .map(extents::get)
                .map(extent -> offset < extent.end && !extent.has(offset))
                .orElse(true);
    }

    private Optional<TopicPartition> partitionOf(Source source, int partition) {
        int own = partition - partitionBases.get(source.index());
        return own >= 0 && own < Order.PARTITIONS_PER_TOPIC
                ? Optional.of(new TopicPartition(source.topic(), own))
                : Optional.empty();
    }

    private void correct(Correction correction, Optional<Migration> migration) {
        if (correction instanceof Correction.Add addition) {
            if (definition.source(addition.source()).isEmpty()) {
                voidCorrections.add(correction);
            } else if (unstoredAdditions.contains(addition.serial())) {
                decoder.add(addition);
            }
        } else if (!migration.map(Migration::keepsKeyBytes).orElse(true)) {
            makeVoid(
                    correction,
                    "they withdraw or forget a key of the old kind; make these corrections again afterwards");
        } else if (correction instanceof Correction.Withdraw withdrawal) {
            definition
                    .source(withdrawal.source())
                    .map(withdrawal::decode)
                    .ifPresentOrElse(
                            this::add,
                            () -> makeVoid(
                                    correction,
                                    "they are withdrawals from source " + withdrawal.source() + ", which is gone"));
        }
    }

    private void makeVoid(Correction correction, String reason) {
        voidCorrections.add(correction);
        losses.merge(reason, 1L, Long::sum);
    }

    private void count() {
        if (++records % RECORDS_PER_PROGRESS == 0) {
            progress.accept(records);
        }
    }
}
