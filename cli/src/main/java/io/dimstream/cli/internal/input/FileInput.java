package io.dimstream.cli.internal.input;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.file.FileRecord;
import io.dimstream.streams.internal.rules.Decoded;
import io.dimstream.streams.internal.sort.Futures;
import io.dimstream.streams.internal.sort.SortedPass;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Reads a command's files, counts their records, and reports each unusable one with its file and line. */
public final class FileInput {
    private static final int MOST_THREADS = 4;

    /** A record's offset starts with the number of its file, so it follows those of all earlier files. */
    private static final long OFFSETS_PER_FILE = 1L << 36;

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
    private final AtomicLong records = new AtomicLong();
    private final AtomicLong rejected = new AtomicLong();
    private long files;

    /** When {@code feeding} a topic, a record without a timestamp gets the present time, and a truncate is passed on. */
    public FileInput(Definition definition, Terminal terminal, boolean feeding) {
        this.definition = definition;
        this.terminal = terminal;
        this.feeding = feeding;
    }

    public void read(SourceFile file, Consumer<Item> action) {
        decoder(file, CompletableFuture.completedFuture(null)).read(action);
    }

    /** Reads several files at a time. The changes, messages and failure are those of reading them in turn. */
    public void readInto(SortedPass pass, List<SourceFile> sourceFiles) {
        ExecutorService threads = Executors.newFixedThreadPool(
                Math.min(MOST_THREADS, Runtime.getRuntime().availableProcessors()));
        try {
            CompletableFuture<Void> soFar = CompletableFuture.completedFuture(null);
            for (SourceFile file : sourceFiles) {
                FileDecoder decoder = decoder(file, soFar);
                CompletableFuture<Void> read = CompletableFuture.runAsync(
                        () -> {
                            SortedPass.Inlet inlet = pass.inlet();
                            decoder.read(item -> item.changes().forEach(inlet::add));
                            inlet.flush();
                        },
                        threads);
                soFar = soFar.thenCompose(done -> read);
            }
            Futures.await(soFar);
        } finally {
            threads.shutdownNow();
        }
    }

    /** May be called from any thread. */
    public void reject(SourceFile file, long line, String reason) {
        rejected.incrementAndGet();
        terminal.say(file.path() + ":" + line + ": " + reason);
    }

    public long records() {
        return records.get();
    }

    /** Sums up the rejections, if there were any, and gives the exit status. */
    public int finish() {
        terminal.clearProgress();
        if (rejected.get() == 0) {
            return 0;
        }
        terminal.say("Rejected " + String.format(Locale.ROOT, "%,d", rejected.get()) + " of "
                + Terminal.count(records(), "record") + ".");
        return Failure.FAILED;
    }

    /** It waits for the earlier files before it says anything, and stops there if one of them failed. */
    private FileDecoder decoder(SourceFile file, CompletableFuture<?> earlierFiles) {
        return new FileDecoder(definition, file, feeding, files++ * OFFSETS_PER_FILE, new FileDecoder.Listener() {
            @Override
            public void warn(String message) {
                earlierFiles.join();
                terminal.say(message);
            }

            @Override
            public void reject(long line, String reason) {
                earlierFiles.join();
                FileInput.this.reject(file, line, reason);
            }

            @Override
            public void count(int more) {
                if (earlierFiles.isCompletedExceptionally()) {
                    earlierFiles.join();
                }
                long all = records.addAndGet(more);
                terminal.progress(() -> "Read " + Terminal.count(all, "record") + ", now in "
                        + file.path().getFileName());
            }
        });
    }
}
