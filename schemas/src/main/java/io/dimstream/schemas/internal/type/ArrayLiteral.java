package io.dimstream.schemas.internal.type;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's text form of an array: <code>{a,"b c",NULL}</code>. */
public final class ArrayLiteral {
    private static final Pattern BARE = Pattern.compile("[^{}\",\\\\\\s]+");

    private ArrayLiteral() {}

    static String quote(String item) {
        if (BARE.matcher(item).matches() && !item.equalsIgnoreCase("NULL")) {
            return item;
        }
        return '"' + item.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    public static List<@Nullable String> split(String text) {
        if (!text.startsWith("{") || !text.endsWith("}")) {
            throw malformed(text);
        }
        List<@Nullable String> items = new ArrayList<>();
        if (text.substring(1, text.length() - 1).isBlank()) {
            return items;
        }
        int start = 1;
        boolean quoted = false;
        int at = 1;
        while (at < text.length()) {
            char c = text.charAt(at);
            if (c == '"') {
                quoted = !quoted;
            } else if (!quoted && (c == ',' || at == text.length() - 1)) {
                items.add(unquote(text.substring(start, at).trim(), text));
                start = at + 1;
            }
            at += c == '\\' ? 2 : 1;
        }
        if (start != text.length()) {
            throw malformed(text);
        }
        return items;
    }

    private static @Nullable String unquote(String item, String whole) {
        boolean quoted = item.length() >= 2 && item.startsWith("\"") && item.endsWith("\"");
        if (!quoted && (item.isEmpty() || item.contains("{") || item.contains("}") || item.contains("\""))) {
            throw malformed(whole);
        }
        if (item.equalsIgnoreCase("NULL")) {
            return null;
        }
        String inner = quoted ? item.substring(1, item.length() - 1) : item;
        return inner.indexOf('\\') < 0 ? inner : inner.replaceAll("(?s)\\\\(.)", "$1");
    }

    private static BadValueException malformed(String text) {
        return BadValueException.of(text, "is not an array of one dimension; write it like [\"a\", \"b\"] or {a,b}");
    }
}
