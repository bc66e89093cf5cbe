package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Values;
import org.jspecify.annotations.Nullable;

/** What a key's sources say after the changes so far, and which of them spoke at the latest instant. */
final class SourceState {
    private final Rules rules;

    /** One value for each of the dimension's attributes. */
    final Values attributes;

    /** By source: the last change at the latest instant. Meaningful for the sources in {@link #changed}. */
    final Order[] lastOrders;

    /** The latest instant with a change, rounded to the grain. */
    long instant = Long.MIN_VALUE;

    /** See {@link Timeline#unknownValue}. It is not stored. */
    @Nullable
    Attribute unknownValue;

    long live;
    long changed;

    SourceState(Rules rules) {
        this.rules = rules;
        attributes = new Values(rules.slots.length);
        lastOrders = new Order[rules.sources().size()];
    }

    boolean isInOrder(Change change) {
        long rounded = rules.options().round(change.order().instant());
        if (rounded != instant) {
            return rounded > instant;
        }
        return !hasChanged(change.source()) || change.order().compareTo(lastOrders[change.source()]) >= 0;
    }

    boolean isAtNewInstant(Change change) {
        return rules.options().round(change.order().instant()) != instant;
    }

    void apply(Change change) {
        if (isAtNewInstant(change)) {
            instant = rules.options().round(change.order().instant());
            changed = 0;
        }
        int source = change.source();
        changed |= 1L << source;
        lastOrders[source] = change.order();
        int first = rules.firstSlots[source];
        int count = rules.sources().get(source).attributes().size();
        if (change instanceof Change.Upsert upsert) {
            // What a row leaves unchanged has been filled in from that row already, where it was known.
            boolean carries = isLive(source) && change.row() == null;
            live |= 1L << source;
            for (int i = 0; i < count; i++) {
                if (upsert.sets(i)) {
                    set(first + i, upsert.values().get(i));
                } else if (!carries) {
                    attributes.set(first + i, null);
                    unknownValue =
                            rules.sources().get(source).partial() ? unknownValue : rules.slots[first + i].attribute();
                }
            }
        } else {
            live &= ~(1L << source);
            for (int i = 0; i < count; i++) {
                attributes.set(first + i, null);
            }
        }
    }

    boolean isAtAdoptedBoundary() {
        for (long rest = changed; rest != 0; rest &= rest - 1) {
            if (lastOrders[Long.numberOfTrailingZeros(rest)].partition() == Order.ADOPTED) {
                return true;
            }
        }
        return false;
    }

    boolean entityExists() {
        return live != 0 && (live & rules.requiredSources) == rules.requiredSources;
    }

    boolean isLive(int source) {
        return (live & 1L << source) != 0;
    }

    boolean hasChanged(int source) {
        return (changed & 1L << source) != 0;
    }

    /** An equal value keeps its first spelling, so that 7.250 after 7.25 writes nothing. */
    private void set(int slot, byte @Nullable [] value) {
        if (!rules.slots[slot].attribute().type().notDistinct(attributes.get(slot), value)) {
            attributes.set(slot, value);
        }
    }
}
