package io.dimstream.schemas.internal.layout;

/** One row of a key's history over the half-open range from {@code from} to {@code to}, in microseconds. */
public record Version(long from, long to, Values values) {
    public Version endingAt(long instant) {
        return new Version(from, instant, values);
    }
}
