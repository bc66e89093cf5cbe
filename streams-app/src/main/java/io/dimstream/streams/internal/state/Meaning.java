package io.dimstream.streams.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.layout.VersionIds;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.HistoryOptions;
import io.dimstream.streams.internal.rules.SourceRules;

/** Sums up the parts of a definition that stored state depends on. Topics, field names and formats are not among them. */
final class Meaning {
    private Meaning() {}

    static long of(Definition definition) {
        ArrayNode parts = Json.MAPPER.createArrayNode();
        definition
                .layout()
                .key()
                .forEach(column -> parts.add(column.name()).add(column.type().label()));
        for (SourceRules source : definition.rules().sources()) {
            ArrayNode described = parts.addArray().add(source.id()).add(source.required());
            for (Attribute attribute : source.attributes()) {
                described
                        .add(attribute.name())
                        .add(attribute.type().label())
                        .add(attribute.kind().name());
                described.add(attribute.previous()).add(attribute.current());
            }
        }
        HistoryOptions options = definition.rules().options();
        parts.add(options.collapse())
                .add(options.lineage())
                .add(options.deletedRows())
                .add(options.backdateFirst());
        parts.add(options.grain()).add(options.start()).add(options.end());
        return new ByteReader(VersionIds.sha256().digest(parts.toString().getBytes(UTF_8))).readLong();
    }
}
