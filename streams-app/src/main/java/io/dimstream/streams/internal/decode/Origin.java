package io.dimstream.streams.internal.decode;

/**
 * Where a record stands in its topic. Files count as one partition.
 *
 * @param timestamp the record's own, in milliseconds; negative if it has none
 */
public record Origin(int partition, long offset, long timestamp) {}
