package io.dimstream.schemas.internal.layout;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.type.ColumnTypes;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The columns of a dimension's rows. A whole row is {@code version_id}, the key, {@code from_ts}, {@code to_ts},
 * {@code is_current} and the payload, in that order.
 *
 * @param payload the columns that a {@link Version} holds
 * @param end where a current row ends
 */
public record Layout(String dimension, List<Column> key, List<Column> payload, long end) {
    public List<Column> columns() {
        return Stream.of(
                        List.of(Column.VERSION_ID),
                        key,
                        List.of(Column.FROM_TS, Column.TO_TS, Column.IS_CURRENT),
                        payload)
                .flatMap(List::stream)
                .toList();
    }

    public String tableName() {
        return dimension + "_scd2";
    }

    /** The key and {@code from_ts}. In a whole row they follow {@code version_id}. */
    public List<Column> primaryKey() {
        return columns().subList(1, toIndex());
    }

    public int fromIndex() {
        return 1 + key.size();
    }

    public int toIndex() {
        return fromIndex() + 1;
    }

    public int isCurrentIndex() {
        return fromIndex() + 2;
    }

    public int payloadIndex() {
        return fromIndex() + 3;
    }

    /** The whole row of a version. */
    public Values row(BusinessKey businessKey, Version version) {
        Values row = new Values(payloadIndex() + payload.size());
        row.set(0, VersionIds.of(businessKey, version.from()));
        Values keyValues = businessKey.values(key);
        for (int i = 0; i < key.size(); i++) {
            row.set(1 + i, keyValues.get(i));
        }
        row.set(fromIndex(), ColumnTypes.TIMESTAMPTZ.of(version.from()));
        row.set(toIndex(), ColumnTypes.TIMESTAMPTZ.of(version.to()));
        row.set(isCurrentIndex(), ColumnTypes.BOOLEAN.of(version.to() == end));
        for (int i = 0; i < payload.size(); i++) {
            row.set(payloadIndex() + i, version.values().get(i));
        }
        return row;
    }

    /** For messages: {@code id=7, from_ts=2024-01-10T00:00:00Z}. */
    public String identify(Values row) {
        List<Column> columns = columns();
        return IntStream.rangeClosed(1, fromIndex())
                .mapToObj(
                        i -> columns.get(i).name() + "=" + columns.get(i).type().format(row.require(i)))
                .collect(joining(", "));
    }
}
