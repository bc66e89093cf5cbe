package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Values;
import java.util.Comparator;

/** What one record of one source says about one key. */
public sealed interface Change {
    /** Sources own different attributes, so within one instant the order of their changes does not matter. */
    Comparator<Change> IN_ORDER = Comparator.comparing(Change::order);

    /** The source's index in the definition. */
    int source();

    Order order();

    /** Has a value for each of the source's attributes. */
    record Upsert(int source, Order order, Values values) implements Change {
        private static final byte[] UNCHANGED = new byte[0];

        /** The value that leaves an attribute as it was. It is recognised by identity. */
        public static byte[] unchanged() {
            return UNCHANGED;
        }

        public boolean sets(int attribute) {
            return values.get(attribute) != UNCHANGED;
        }
    }

    record Delete(int source, Order order) implements Change {}
}
