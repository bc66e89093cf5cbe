package io.dimstream.connect.internal.sql;

/**
 * How much of one partition of the version topic is in the table.
 *
 * @param generation empty before the first event
 * @param offset the next offset to read
 * @param sequence the next event's sequence number
 * @param fillingSince when reading began at the start of the partition, in milliseconds
 * @param convergingUntil events written up to this time may follow some that compaction removed; 0 if none can
 */
public record Position(String generation, long offset, long sequence, long fillingSince, long convergingUntil) {
    /** Allows for the clocks of the application and the worker to differ. */
    public static final long CLOCK_SKEW_MILLIS = 60_000;

    public static Position start(long nowMillis, long convergingUntil) {
        return new Position("", 0, 0, nowMillis, convergingUntil);
    }

    public Position at(long nextOffset) {
        return new Position(generation, nextOffset, sequence, fillingSince, convergingUntil);
    }

    public boolean isStart() {
        return generation.isEmpty();
    }
}
