package io.dimstream.cli.internal.check;

/** Something that {@code check} found. An error loses records or stops the pipeline; a warning may. */
public record Finding(boolean isError, String place, String message) {
    static Finding error(String place, String message) {
        return new Finding(true, place, message);
    }

    static Finding warning(String place, String message) {
        return new Finding(false, place, message);
    }

    @Override
    public String toString() {
        return (isError ? "error: " : "warning: ") + place + ": " + message;
    }
}
