package io.dimstream.streams.internal.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32;

/** What the history rules need to know of a source. */
public record SourceRules(
        String name, boolean required, boolean partial, boolean ignoresDeletes, List<Attribute> attributes) {
    /** What stored changes call this source. It covers the attributes, so that no change is read as having others. */
    public int id() {
        CRC32 checksum = new CRC32();
        checksum.update(name.toLowerCase(Locale.ROOT).getBytes(UTF_8));
        attributes.stream()
                .map(attribute ->
                        "\0" + attribute.name() + "\0" + attribute.type().label())
                .sorted()
                .forEach(attribute -> checksum.update(attribute.getBytes(UTF_8)));
        return (int) checksum.getValue();
    }
}
