package io.dimstream.connect.internal.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableColumn;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** The statements that change one table. They call the table t, and the given rows u. */
final class TableWriter {
    private final Connection connection;
    private final Target target;
    private final Layout layout;

    TableWriter(Connection connection, Target target) {
        this.connection = connection;
        this.target = target;
        this.layout = target.layout;
    }

    /**
     * Writes a batch to a history table; false if a row to close is not there. Rows that stop being current go first,
     * for the sake of a unique index on current rows.
     */
    boolean write(Batch.Writes writes) throws SQLException {
        retract(writes.retractions());
        if (!close(writes.closes())) {
            return false;
        }
        merge(writes.upserts());
        if (!target.catalog.isUniqueOn(
                        target.identifying().stream().map(TableColumn::name).toList())
                || !target.takesCopy()) {
            merge(writes.inserts());
        } else if (!writes.inserts().isEmpty()) {
            try (BinaryCopy copy = BinaryCopy.into(connection, target)) {
                for (Tuple row : writes.inserts()) {
                    copy.write(row);
                }
                copy.finish();
            }
        }
        return true;
    }

    /** Empties the range of each row that these newer ones overlap. Its own newer event is still to come. */
    void makeRoomFor(List<Tuple> rows) throws SQLException {
        if (!rows.isEmpty()) {
            Relation ranges = Relation.of(layout, rows, 1, layout.payloadIndex());
            String from = target.stored("t", layout.fromIndex());
            String newFrom = target.time(Target.cell("u", layout.fromIndex()));
            ranges.update(
                    connection,
                    emptyRange() + " FROM " + ranges.sql() + " u WHERE " + target.matches(target.key(), "t", "u")
                            + " AND " + target.isVersion("t") + " AND " + from + " <> " + newFrom + " AND " + from
                            + " < " + target.time(Target.cell("u", layout.toIndex())) + " AND "
                            + target.endsAfter("t", newFrom));
        }
    }

    /** Brings some keys of a current or nested table into line with their versions. */
    void refresh(Versions versions, Relation keys) throws SQLException {
        keys.update(
                connection,
                "DELETE FROM " + target.name + " t USING " + keys.sql() + " k WHERE "
                        + target.matches(target.key(), "t", "k") + " AND NOT EXISTS " + versions.last(target));
        merge(versions.rowsFor(target, keys), "true");
    }

    /** Brings the whole table into line. A row that is right is left alone, with its surrogate key and extra columns. */
    void reconcile(Versions versions) throws SQLException {
        Relation rows = versions.rowsFor(target);
        Sql.update(
                connection,
                (target.keepsRetractions() ? emptyRange() : "DELETE FROM " + target.name + " t") + " WHERE "
                        + target.isVersion("t") + " AND NOT EXISTS (SELECT FROM " + rows.sql() + " u WHERE "
                        + target.matches(target.identifying(), "t", "u") + ")");
        if (target.table.holdsHistory()) {
            merge(rows, "NOT r.c" + layout.isCurrentIndex());
            merge(rows, "r.c" + layout.isCurrentIndex());
        } else {
            merge(rows, "true");
        }
    }

    /** Removes kept retractions too, but not the unknown member. */
    int erase(Relation keys) throws SQLException {
        String spared = target.table.holdsHistory()
                ? " AND " + target.stored("t", layout.fromIndex()) + " <> " + target.time(target.end())
                : "";
        return keys.update(
                connection,
                "DELETE FROM " + target.name + " t USING " + keys.sql() + " u WHERE "
                        + target.matches(target.key(), "t", "u") + spared);
    }

    private void retract(List<Tuple> rows) throws SQLException {
        if (!rows.isEmpty()) {
            Relation versions = Relation.of(layout, rows, 1, layout.toIndex());
            versions.update(
                    connection,
                    (target.keepsRetractions() ? emptyRange() + " FROM " : "DELETE FROM " + target.name + " t USING ")
                            + versions.sql() + " u WHERE " + target.matches(target.identifying(), "t", "u"));
        }
    }

    private boolean close(List<Tuple> rows) throws SQLException {
        if (rows.isEmpty()) {
            return true;
        }
        Relation ends = Relation.of(layout, rows, 1, layout.isCurrentIndex());
        return rows.size()
                == ends.update(
                        connection,
                        endAt(target.time(Target.cell("u", layout.toIndex()))) + " FROM " + ends.sql() + " u WHERE "
                                + target.matches(target.identifying(), "t", "u"));
    }

    private void merge(List<Tuple> rows) throws SQLException {
        Map<Boolean, List<Tuple>> byCurrent =
                rows.stream().collect(partitioningBy(row -> row.isTrue(layout.isCurrentIndex())));
        for (boolean current : List.of(false, true)) {
            List<Tuple> part = requireNonNull(byCurrent.get(current));
            if (!part.isEmpty()) {
                merge(Relation.of(layout, part, 0, layout.columns().size()), "true");
            }
        }
    }

    /** Not ON CONFLICT, which needs a unique index that a partitioned table may lack, and uses up surrogate keys. */
    private void merge(Relation rows, String condition) throws SQLException {
        List<TableColumn> changeable = target.changeable();
        String sameRow = target.matches(target.identifying(), "t", "u");
        String update = changeable.isEmpty()
                ? ""
                : ", updated AS (UPDATE " + target.name + " t SET "
                        + Sql.join(
                                changeable,
                                ", ",
                                column -> Sql.quote(column.name()) + " = " + target.value(column, "u"))
                        + stamp()
                        + " FROM dimstream_rows u WHERE " + sameRow + " AND ("
                        + Sql.join(changeable, " OR ", column -> target.differs(column, "t", "u")) + "))";
        boolean stamps = target.table.writtenAt();
        rows.update(
                connection,
                "WITH dimstream_rows AS MATERIALIZED (SELECT * FROM " + rows.sql() + " r WHERE " + condition + ")"
                        + update
                        + " INSERT INTO " + target.name + " (" + Sql.names(target.columns)
                        + (stamps ? ", " + writtenAt() : "") + ") SELECT "
                        + Sql.join(target.columns, ", ", column -> target.value(column, "u"))
                        + (stamps ? ", now()" : "")
                        + " FROM dimstream_rows u WHERE NOT EXISTS (SELECT FROM " + target.name + " t WHERE " + sameRow
                        + ")");
    }

    private String emptyRange() {
        return endAt(target.stored("t", layout.fromIndex()));
    }

    private String endAt(String time) {
        return "UPDATE " + target.name + " t SET " + Sql.quote(target.table.nameOf(Column.TO_TS.name())) + " = " + time
                + target.at(layout.isCurrentIndex())
                        .map(column -> ", " + Sql.quote(column.name()) + " = 'false'")
                        .orElse("")
                + stamp();
    }

    private String stamp() {
        return target.table.writtenAt() ? ", " + writtenAt() + " = now()" : "";
    }

    private String writtenAt() {
        return Sql.quote(target.table.nameOf(Table.WRITTEN_AT));
    }
}
