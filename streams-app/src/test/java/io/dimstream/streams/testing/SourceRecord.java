package io.dimstream.streams.testing;

/** A record of a source, as a line of JSON. */
public record SourceRecord(String source, String json) {}
