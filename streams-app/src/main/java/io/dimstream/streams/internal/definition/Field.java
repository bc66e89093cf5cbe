package io.dimstream.streams.internal.definition;

import io.dimstream.schemas.internal.type.ColumnType;

/** A field of a record, and how to read its value. */
public record Field(FieldPath path, ColumnType type, ValueFormat format) {}
