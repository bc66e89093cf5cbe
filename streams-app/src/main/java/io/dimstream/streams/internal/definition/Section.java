package io.dimstream.streams.internal.definition;

import io.dimstream.schemas.internal.type.BadValueException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** A mapping with fixed keys. The keys that its reader asks for are the known ones, so each is declared once. */
final class Section {
    private final Setting whole;
    private final Map<String, Setting> unread = new LinkedHashMap<>();
    private final List<String> known = new ArrayList<>();
    private final Map<String, String> missingWithExamples = new LinkedHashMap<>();

    Section(Setting whole) {
        this.whole = whole;
        whole.entries().forEach(entry -> unread.put(entry.name().toLowerCase(Locale.ROOT), entry));
    }

    Optional<Setting> optional(String key) {
        known.add(key);
        return Optional.ofNullable(unread.remove(key));
    }

    Optional<Setting> required(String key, String example) {
        Optional<Setting> setting = optional(key);
        if (setting.isEmpty()) {
            missingWithExamples.put(key, example);
        }
        return setting;
    }

    boolean flag(String key, boolean byDefault) {
        return optional(key).flatMap(Setting::flag).orElse(byDefault);
    }

    /** The first choice is the default. */
    String choice(String key, String... choices) {
        return optional(key).flatMap(setting -> setting.oneOf(choices)).orElse(choices[0]);
    }

    /** Reports the keys that nobody asked for, and the missing ones that are not among them, misspelt. */
    void finish() {
        for (Setting unknown : unread.values()) {
            String nearest = nearest(unknown.name(), known);
            missingWithExamples.remove(nearest);
            whole.mistakes()
                    .add(
                            unknown.line(),
                            "unknown key " + BadValueException.quote(unknown.name()) + "; did you mean \"" + nearest
                                    + "\"?");
        }
        if (whole.isMapping() || whole.isNull()) {
            missingWithExamples.forEach((key, example) ->
                    whole.reject("lacks \"" + key + "\"; add it, as in \"" + key + ": " + example + "\""));
        }
    }

    static String nearest(String word, List<String> candidates) {
        String lower = word.toLowerCase(Locale.ROOT);
        return Collections.min(
                candidates,
                Comparator.comparing(
                        candidate -> LevenshteinDistance.getDefaultInstance().apply(lower, candidate)));
    }
}
