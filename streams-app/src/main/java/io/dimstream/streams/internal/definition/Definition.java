package io.dimstream.streams.internal.definition;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.streams.internal.rules.Rules;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A definition file, checked.
 *
 * @param maxFuture how far past its record's timestamp a change may be dated
 */
public record Definition(
        Layout layout,
        List<Source> sources,
        Rules rules,
        @Nullable Duration maxFuture) {
    public String name() {
        return layout.dimension();
    }

    public Optional<Source> source(String name) {
        return sources.stream()
                .filter(source -> source.name().equalsIgnoreCase(name))
                .findFirst();
    }

    public List<String> topics() {
        return sources.stream().map(Source::topic).distinct().toList();
    }
}
