package io.dimstream.cli.internal.input;

import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.input.FileInput.Item;
import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Field;
import io.dimstream.streams.internal.definition.FieldPath;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.file.FileRecord;
import io.dimstream.streams.internal.file.RecordFile;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.rules.Decoded;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Decodes one file as the topology decodes a topic. */
final class FileDecoder {
    private static final int RECORDS_PER_COUNT = 4096;

    interface Listener {
        void warn(String message);

        void reject(long line, String reason);

        /** So many more records have been read. */
        void count(int more);
    }

    private final Definition definition;
    private final SourceFile file;
    private final boolean feeding;
    private final long firstOffset;
    private final Listener listener;
    private final Set<FieldPath> neverSeen = new LinkedHashSet<>();
    private boolean sawARow;

    FileDecoder(Definition definition, SourceFile file, boolean feeding, long firstOffset, Listener listener) {
        this.definition = definition;
        this.file = file;
        this.feeding = feeding;
        this.firstOffset = firstOffset;
        this.listener = listener;
    }

    void read(Consumer<Item> action) {
        List<Source> readers = definition.readersOfTopic(file.source());
        List<SourceDecoder> decoders = readers.stream()
                .map(source -> new SourceDecoder(definition, source))
                .toList();
        try (InputStream in = file.open()) {
            RecordFile opened = RecordFile.open(file.path(), in, readers);
            opened.warnings().forEach(listener::warn);
            if (!opened.namesItsFields() && !file.source().rules().partial()) {
                file.source().attributes().stream().map(Field::path).forEach(neverSeen::add);
            }
            long records = 0;
            for (FileRecord record = opened.next(); record != null; record = opened.next()) {
                if (++records % RECORDS_PER_COUNT == 0) {
                    listener.count(RECORDS_PER_COUNT);
                }
                action.accept(decode(record, firstOffset + records, decoders));
            }
            listener.count((int) (records % RECORDS_PER_COUNT));
            if (sawARow && !neverSeen.isEmpty()) {
                listener.warn(file.path() + ": no record has "
                        + neverSeen.stream().map(FieldPath::name).collect(joining(", ")) + ", which source "
                        + file.source().name() + " reads; taken as null");
            }
        } catch (IOException e) {
            throw file.unreadable(e);
        }
    }

    private Item decode(FileRecord record, long offset, List<SourceDecoder> decoders) {
        List<Decoded> changes = new ArrayList<>(1);
        Set<String> reasons = new LinkedHashSet<>(0);
        long own = -1;
        for (SourceDecoder decoder : decoders) {
            try {
                Fields fields = record.fields();
                boolean datedByRecord = decoder.source().usesRecordTimestamp();
                own = datedByRecord ? decoder.timestampInFile(fields) : own;
                long timestamp = own >= 0 || (datedByRecord && !feeding) ? own : System.currentTimeMillis();
                Optional.ofNullable(decoder.decode(fields, SourceDecoder.NO_KEY, new Origin(0, offset, timestamp)))
                        .ifPresent(changes::add);
                if (!neverSeen.isEmpty()
                        && decoder.equals(decoders.get(0))
                        && !changes.isEmpty()
                        && changes.get(0).change() instanceof Change.Upsert) {
                    Fields row = decoder.unwrap(fields);
                    neverSeen.removeIf(path -> row.get(path) != null);
                    sawARow = true;
                }
            } catch (RejectedException e) {
                reasons.add(String.valueOf(e.getMessage()));
            } catch (StopException e) {
                if (!feeding) {
                    throw new StopException(file.path() + ":" + record.line() + ": " + e.getMessage());
                }
            }
        }
        if (!reasons.isEmpty()) {
            listener.reject(record.line(), String.join(". Also ", reasons));
        }
        return new Item(file, record, changes, own);
    }
}
