package io.dimstream.streams.internal.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Suggestions for a name that may be misspelt. */
public final class Nearest {
    private Nearest() {}

    /** Empty unless some candidate shares at least half of the word. */
    public static Optional<String> to(String word, Collection<String> candidates) {
        return candidates.stream()
                .min(by(word))
                .filter(best -> 2 * distance(word, best) <= Math.max(word.length(), best.length()));
    }

    public static Comparator<String> by(String word) {
        return Comparator.comparing(candidate -> distance(word, candidate));
    }

    private static int distance(String a, String b) {
        return LevenshteinDistance.getDefaultInstance().apply(a.toLowerCase(Locale.ROOT), b.toLowerCase(Locale.ROOT));
    }
}
