package io.dimstream.cli.internal.input;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.streams.internal.decode.Fields;
import io.dimstream.streams.internal.decode.KeyedChange;
import io.dimstream.streams.internal.decode.Origin;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.file.FileRecord;
import io.dimstream.streams.internal.file.RecordFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes files as the topology decodes topics, and reports each unusable record with its file and line. */
public final class FileInput {
    private static final int RECORDS_PER_PROGRESS = 4096;

    /**
     * One record of a file.
     *
     * @param change null if the record is unusable, or not the source's
     * @param timestamp the one that the record gives itself, or -1
     */
    public record Item(
            SourceFile file, FileRecord record, @Nullable KeyedChange change, long timestamp) {}

    private final Definition definition;
    private final Terminal terminal;
    private final boolean stampsRecords;
    private final AtomicLong rejected = new AtomicLong();
    private long records;

    /** With {@code stampsRecords}, as when feeding a topic, a record without a timestamp gets the present time. */
    public FileInput(Definition definition, Terminal terminal, boolean stampsRecords) {
        this.definition = definition;
        this.terminal = terminal;
        this.stampsRecords = stampsRecords;
    }

    public void read(SourceFile file, Consumer<Item> action) {
        SourceDecoder decoder = new SourceDecoder(definition, file.source());
        try (InputStream in = file.open()) {
            RecordFile opened = RecordFile.open(file.path(), in, file.source());
            opened.warnings().forEach(terminal::say);
            for (FileRecord record = opened.next(); record != null; record = opened.next()) {
                if (records++ % RECORDS_PER_PROGRESS == 0) {
                    terminal.progress(() -> "Read " + Terminal.count(records, "record") + ", now in "
                            + file.path().getFileName());
                }
                action.accept(decode(file, record, decoder));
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

    private Item decode(SourceFile file, FileRecord record, SourceDecoder decoder) {
        try {
            Fields fields = record.fields();
            boolean datedByRecord = file.source().usesRecordTimestamp();
            long own = datedByRecord ? decoder.timestampInFile(fields) : -1;
            long timestamp = own >= 0 || (datedByRecord && !stampsRecords) ? own : System.currentTimeMillis();
            return new Item(file, record, decoder.decode(fields, new Origin(0, records, timestamp)), own);
        } catch (RejectedException e) {
            reject(file, record.line(), String.valueOf(e.getMessage()));
            return new Item(file, record, null, -1);
        }
    }
}
