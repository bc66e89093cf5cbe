package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Values;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** What one record of one source says about one key. */
public sealed interface Change {
    /** Sources own different attributes, so within one instant the order of their changes does not matter. */
    Comparator<Change> IN_ORDER = Comparator.comparing(Change::order);

    /** The source's index in the definition. */
    int source();

    Order order();

    /** The row that changed, in a source whose rows have a key of their own. */
    @Nullable
    BusinessKey row();

    /** Null unless the change was captured from a database's log or snapshot. */
    @Nullable
    Capture capture();

    Change at(Order order);

    /** Has a value for each of the source's attributes. */
    record Upsert(
            int source,
            Order order,
            @Nullable BusinessKey row,
            @Nullable Capture capture,
            Values values) implements Change {
        private static final byte[] UNCHANGED = new byte[0];

        /** The value that leaves an attribute as it was. It is recognised by identity. */
        public static byte[] unchanged() {
            return UNCHANGED;
        }

        public boolean sets(int attribute) {
            return values.get(attribute) != UNCHANGED;
        }

        @Override
        public Upsert at(Order other) {
            return new Upsert(source, other, row, capture, values);
        }

        /** With each value that it does not set taken from an earlier upsert. */
        Upsert after(@Nullable Upsert earlier) {
            if (earlier == null) {
                return this;
            }
            Values filled = values.copy();
            for (int i = 0; i < filled.size(); i++) {
                filled.set(i, (sets(i) ? values : earlier.values).get(i));
            }
            return new Upsert(source, order, row, capture, filled);
        }
    }

    record Delete(
            int source,
            Order order,
            @Nullable BusinessKey row,
            @Nullable Capture capture) implements Change {
        @Override
        public Delete at(Order other) {
            return new Delete(source, other, row, capture);
        }
    }

    /** Cancels the source's changes of this instant, except those that an operator adds later. */
    record Withdrawal(int source, Order order) implements Change {
        @Override
        public @Nullable BusinessKey row() {
            return null;
        }

        @Override
        public @Nullable Capture capture() {
            return null;
        }

        @Override
        public Withdrawal at(Order other) {
            return new Withdrawal(source, other);
        }

        public boolean cancels(Change change) {
            return change.source() == source
                    && change.order().instant() == order.instant()
                    && (change.order().partition() != Order.CORRECTED
                            || change.order().offset() < order.offset());
        }
    }
}
