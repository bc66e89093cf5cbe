package io.dimstream.cli.internal.input;

import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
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
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Decodes files as the topology decodes topics, and reports each unusable record with its file and line. */
public final class FileInput {
    private static final int RECORDS_PER_PROGRESS = 4096;

    /**
     * One record of a file.
     *
     * @param changes one for each source of the file's topic that takes the record
     * @param timestamp the one that the record gives itself, or -1
     */
    public record Item(SourceFile file, FileRecord record, List<Decoded> changes, long timestamp) {}

    private final Definition definition;
    private final Terminal terminal;
    private final boolean feeding;
    private final AtomicLong rejected = new AtomicLong();
    private final Set<FieldPath> neverSeen = new LinkedHashSet<>();
    private boolean sawARow;
    private long records;

    /** When {@code feeding} a topic, a record without a timestamp gets the present time, and a truncate is passed on. */
    public FileInput(Definition definition, Terminal terminal, boolean feeding) {
        this.definition = definition;
        this.terminal = terminal;
        this.feeding = feeding;
    }

    public void read(SourceFile file, Consumer<Item> action) {
        List<Source> readers = definition.readersOfTopic(file.source());
        List<SourceDecoder> decoders = readers.stream()
                .map(source -> new SourceDecoder(definition, source))
                .toList();
        try (InputStream in = file.open()) {
            RecordFile opened = RecordFile.open(file.path(), in, readers);
            opened.warnings().forEach(terminal::say);
            boolean hasHeader = opened.namesItsFields();
            neverSeen.clear();
            sawARow = false;
            file.source().attributes().stream()
                    .map(Field::path)
                    .filter(path -> !hasHeader && !file.source().rules().partial())
                    .forEach(neverSeen::add);
            for (FileRecord record = opened.next(); record != null; record = opened.next()) {
                if (records++ % RECORDS_PER_PROGRESS == 0) {
                    terminal.progress(() -> "Read " + Terminal.count(records, "record") + ", now in "
                            + file.path().getFileName());
                }
                action.accept(decode(file, record, decoders));
            }
            if (sawARow && !neverSeen.isEmpty()) {
                terminal.say(file.path() + ": no record has "
                        + neverSeen.stream().map(FieldPath::name).collect(joining(", ")) + ", which source "
                        + file.source().name() + " reads; taken as null");
            }
        } catch (IOException e) {
            throw file.unreadable(e);
        }
    }

    /** May be called from any thread. */
    public void reject(SourceFile file, long line, String reason) {
        rejected.incrementAndGet();
        terminal.say(file.path() + ":" + line + ": " + reason);
    }

    public long records() {
        return records;
    }

    /** Sums up the rejections, if there were any, and gives the exit status. */
    public int finish() {
        terminal.clearProgress();
        if (rejected.get() == 0) {
            return 0;
        }
        terminal.say("Rejected " + String.format(Locale.ROOT, "%,d", rejected.get()) + " of "
                + Terminal.count(records, "record") + ".");
        return Failure.FAILED;
    }

    private Item decode(SourceFile file, FileRecord record, List<SourceDecoder> decoders) {
        List<Decoded> changes = new ArrayList<>(1);
        Set<String> reasons = new LinkedHashSet<>(0);
        long own = -1;
        for (SourceDecoder decoder : decoders) {
            try {
                Fields fields = record.fields();
                boolean datedByRecord = decoder.source().usesRecordTimestamp();
                own = datedByRecord ? decoder.timestampInFile(fields) : own;
                long timestamp = own >= 0 || (datedByRecord && !feeding) ? own : System.currentTimeMillis();
                Optional.ofNullable(decoder.decode(fields, SourceDecoder.NO_KEY, new Origin(0, records, timestamp)))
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
            reject(file, record.line(), String.join(". Also ", reasons));
        }
        return new Item(file, record, changes, own);
    }
}
