package io.dimstream.schemas.internal.layout;

import org.jspecify.annotations.Nullable;

/** A table, in the connection's current schema unless it names one. */
public record TableName(@Nullable String schema, String name) {
    /** Another name in the same schema. */
    public TableName beside(String other) {
        return new TableName(schema, other);
    }

    public TableName withSuffix(String suffix) {
        return beside(name + suffix);
    }

    @Override
    public String toString() {
        return schema == null ? name : schema + "." + name;
    }
}
