package io.dimstream.streams.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.layout.VersionIds;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.rules.Attribute;
import io.dimstream.streams.internal.rules.HistoryOptions;

/** Sums up the parts of a definition that stored state depends on. Topics, field names and formats are not among them. */
public final class Meaning {
    private Meaning() {}

    public static long of(Definition definition) {
        ArrayNode parts = Json.MAPPER.createArrayNode();
        definition
                .layout()
                .key()
                .forEach(column -> parts.add(column.name()).add(column.type().label()));
        parts.add(definition.coPartitioned());
        for (Source source : definition.sources()) {
            ArrayNode described =
                    parts.addArray().add(source.rules().id()).add(source.rules().required());
            described.add(source.isDebezium()).add(source.rowKey().size());
            for (Attribute attribute : source.rules().attributes()) {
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
