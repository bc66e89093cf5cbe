package io.dimstream.cli.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;

/** Results go to {@link #out}; messages and progress to standard error. */
public final class Terminal {
    private static final long PROGRESS_INTERVAL_NANOS = Duration.ofMillis(100).toNanos();
    private static final int PROGRESS_WIDTH = 78;
    private static final String CLEAR_LINE = "\r\033[K";

    private final OutputStream out;
    private final PrintStream err;
    private final boolean interactive;
    private boolean showingProgress;
    private long progressShownNanos;

    public Terminal(OutputStream out, OutputStream err, boolean interactive) {
        this.out = out;
        this.err = new PrintStream(err, true, UTF_8);
        this.interactive = interactive;
    }

    /** Not {@code System.out}, which hides a full disk. Java cannot tell if standard error is a terminal; the launcher can. */
    public static Terminal system() {
        return new Terminal(
                new FileOutputStream(FileDescriptor.out),
                new FileOutputStream(FileDescriptor.err),
                Boolean.getBoolean("dimstream.terminal"));
    }

    public OutputStream out() {
        clearProgress();
        return out;
    }

    public OutputStream err() {
        return err;
    }

    /** A line of the result. */
    public void print(String line) {
        try {
            out().write((line + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public synchronized void say(String message) {
        clearProgress();
        err.println(message);
    }

    /** One line that the next replaces. It shows only on a terminal, and at most ten times a second. */
    public synchronized void progress(Supplier<String> message) {
        if (interactive && (!showingProgress || System.nanoTime() - progressShownNanos >= PROGRESS_INTERVAL_NANOS)) {
            String text = message.get();
            err.print(CLEAR_LINE + (text.length() > PROGRESS_WIDTH ? text.substring(0, PROGRESS_WIDTH) : text));
            showingProgress = true;
            progressShownNanos = System.nanoTime();
        }
    }

    public synchronized void clearProgress() {
        if (showingProgress) {
            err.print(CLEAR_LINE);
            showingProgress = false;
        }
    }

    /** As in "1 row" and "13,806 rows". */
    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }
}
