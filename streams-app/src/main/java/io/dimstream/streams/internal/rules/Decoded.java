package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.BusinessKey;
import org.jspecify.annotations.Nullable;

/** A change on its way to a key's history. */
public sealed interface Decoded {
    Change change();

    /** A change to a business key. */
    record Keyed(BusinessKey key, Change change) implements Decoded {}

    /**
     * A change to a row that has a key of its own. {@link RowTrack} works out which business keys it concerns.
     *
     * @param key the business key that the row has now; null if it has none, or is not the source's any more
     */
    record OfRow(@Nullable BusinessKey key, Change change) implements Decoded {}
}
