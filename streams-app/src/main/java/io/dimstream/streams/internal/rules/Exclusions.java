package io.dimstream.streams.internal.rules;

import static java.util.stream.Collectors.toSet;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What an operator has taken out of one key's history.
 *
 * @param withdrawn the instants at which some change is withdrawn
 * @param cutOff up to here, the rows of an adopted table stand for the changes
 */
record Exclusions(List<Long> withdrawn, long cutOff) {
    static final Exclusions NONE = new Exclusions(List.of(), Long.MIN_VALUE);

    static Exclusions among(List<Change> changes) {
        Exclusions found = NONE;
        for (Change change : changes) {
            Order order = change.order();
            if (change instanceof Change.Withdrawal) {
                found = new Exclusions(
                        Stream.concat(found.withdrawn.stream(), Stream.of(order.instant()))
                                .distinct()
                                .toList(),
                        found.cutOff);
            } else if (order.partition() == Order.ADOPTED) {
                found = new Exclusions(found.withdrawn, Math.max(found.cutOff, order.instant() + order.offset()));
            }
        }
        return found;
    }

    /** Whether only a fold of the whole history can say what the change does. */
    boolean mayConcern(Change change) {
        long instant = change.order().instant();
        return !change.order().isFromATopic()
                || instant <= cutOff
                || (!withdrawn.isEmpty() && withdrawn.contains(instant));
    }

    List<Change> withoutWithdrawn(List<Change> changes) {
        if (withdrawn.isEmpty()) {
            return changes;
        }
        List<Change.Withdrawal> withdrawals = changes.stream()
                .filter(Change.Withdrawal.class::isInstance)
                .map(Change.Withdrawal.class::cast)
                .toList();
        return changes.stream()
                .filter(change -> !(change instanceof Change.Withdrawal)
                        && withdrawals.stream().noneMatch(withdrawal -> withdrawal.cancels(change)))
                .toList();
    }

    /** A source that was added after the adoption keeps its earlier changes. */
    void removeSuperseded(List<Change> changes) {
        if (cutOff != NONE.cutOff) {
            Set<Integer> adopted = changes.stream()
                    .filter(change -> change.order().partition() == Order.ADOPTED)
                    .map(Change::source)
                    .collect(toSet());
            changes.removeIf(change -> change.order().isFromATopic()
                    && change.order().instant() <= cutOff
                    && adopted.contains(change.source()));
        }
    }

    void write(ByteWriter out) {
        out.writeByte(equals(NONE) ? 0 : 1);
        if (!equals(NONE)) {
            out.writeLong(cutOff);
            out.writeVarLong(withdrawn.size());
            withdrawn.forEach(out::writeLong);
        }
    }

    static Exclusions read(ByteReader in) {
        if (in.readByte() == 0) {
            return NONE;
        }
        long cutOff = in.readLong();
        return new Exclusions(
                LongStream.range(0, in.readVarInt())
                        .mapToObj(i -> in.readLong())
                        .toList(),
                cutOff);
    }
}
