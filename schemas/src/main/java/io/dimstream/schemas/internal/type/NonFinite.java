package io.dimstream.schemas.internal.type;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The values beyond the number line that numeric, double, date and timestamp columns can hold. */
public enum NonFinite {
    NEGATIVE_INFINITY("-Infinity"),
    INFINITY("Infinity"),
    NAN("NaN");

    private final String spelling;

    NonFinite(String spelling) {
        this.spelling = spelling;
    }

    public static @Nullable NonFinite named(String text) {
        if (text.isEmpty() || text.charAt(text.length() - 1) <= '9' || text.length() > "-infinity".length()) {
            return null;
        }
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "-infinity", "-inf" -> NEGATIVE_INFINITY;
            case "infinity", "+infinity", "inf", "+inf" -> INFINITY;
            case "nan" -> NAN;
            default -> null;
        };
    }

    String spelling() {
        return spelling;
    }
}
