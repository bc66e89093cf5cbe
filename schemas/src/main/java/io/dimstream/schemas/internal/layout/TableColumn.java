package io.dimstream.schemas.internal.layout;

import io.dimstream.schemas.internal.type.ColumnType;

/**
 * A column of a table, and where its value comes from.
 *
 * @param index the value's place in a whole row; one past its end for a nested table's history
 * @param insertOnly whether the value is written once and never compared
 */
public record TableColumn(Column column, int index, boolean insertOnly) {
    public String name() {
        return column.name();
    }

    public ColumnType type() {
        return column.type();
    }
}
