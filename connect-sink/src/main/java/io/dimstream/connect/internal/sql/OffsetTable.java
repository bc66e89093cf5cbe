package io.dimstream.connect.internal.sql;

import static java.util.stream.Collectors.toMap;

import io.dimstream.schemas.internal.layout.Layout;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The positions of a table's writers, kept beside it. They must not outlive its rows: a trigger deletes them when the
 * table is truncated, and a table without that trigger is a new one.
 */
public final class OffsetTable {
    private static final String CREATE = """
            CREATE TABLE dimstream_offsets (
                table_name text NOT NULL,
                topic text NOT NULL,
                partition integer NOT NULL,
                generation text NOT NULL,
                next_offset bigint NOT NULL,
                next_sequence bigint NOT NULL,
                filling_since_ms bigint NOT NULL,
                converging_until_ms bigint NOT NULL,
                written_at timestamptz NOT NULL DEFAULT now(),
                PRIMARY KEY (table_name, topic, partition));
            CREATE OR REPLACE FUNCTION dimstream_truncated() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                EXECUTE format('DELETE FROM %I.dimstream_offsets WHERE table_name = $1', TG_TABLE_SCHEMA)
                    USING TG_TABLE_NAME::text;
                RETURN NULL;
            END $$""";

    private final String table;

    public OffsetTable(Layout layout) {
        table = layout.tableName();
    }

    /** Empty where nothing has been written yet, or the table has since been emptied or replaced. */
    public Map<TopicPartition, Position> read(Connection connection) throws SQLException {
        return isWatching(connection) ? stored(connection) : Map.of();
    }

    private Map<TopicPartition, Position> stored(Connection connection) throws SQLException {
        return Sql.query(
                        connection,
                        "SELECT topic, partition, generation, next_offset, next_sequence, filling_since_ms, converging_until_ms"
                                + " FROM dimstream_offsets WHERE table_name = ?",
                        row -> Map.entry(
                                new TopicPartition(row.getString(1), row.getInt(2)),
                                new Position(
                                        row.getString(3),
                                        row.getLong(4),
                                        row.getLong(5),
                                        row.getLong(6),
                                        row.getLong(7))),
                        table)
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    boolean isWatching(Connection connection) throws SQLException {
        return Sql.query(
                        connection,
                        "SELECT to_regclass('dimstream_offsets') IS NOT NULL AND EXISTS ("
                                + "SELECT FROM pg_trigger WHERE tgrelid = to_regclass(?) AND tgname = 'dimstream_truncated')",
                        row -> row.getBoolean(1),
                        Sql.quote(table))
                .get(0);
    }

    void startWatching(Connection connection) throws SQLException {
        if (Sql.query(connection, "SELECT to_regclass('dimstream_offsets') IS NULL", row -> row.getBoolean(1))
                .get(0)) {
            Sql.execute(connection, CREATE);
        }
        Sql.execute(
                connection,
                "CREATE OR REPLACE TRIGGER dimstream_truncated AFTER TRUNCATE ON " + Sql.quote(table)
                        + " EXECUTE FUNCTION dimstream_truncated()");
        Sql.update(connection, "DELETE FROM dimstream_offsets WHERE table_name = ?", table);
    }

    /** Compare and set. False if another task has written, or the positions were deleted. */
    boolean advance(Connection connection, List<Batch.Advance> advances) throws SQLException {
        if (!isWatching(connection)) {
            return false;
        }
        Map<TopicPartition, Position> stored = stored(connection);
        for (Batch.Advance advance : advances) {
            boolean asExpected = advance.from().equals(advance.to())
                    ? advance.from()
                            .equals(stored.getOrDefault(
                                    advance.partition(),
                                    Position.start(advance.from().fillingSince())))
                    : move(connection, advance);
            if (!asExpected) {
                return false;
            }
        }
        return true;
    }

    private boolean move(Connection connection, Batch.Advance advance) throws SQLException {
        Position from = advance.from();
        Position to = advance.to();
        String topic = advance.partition().topic();
        int partition = advance.partition().partition();
        if (from.isStart()) {
            return 1
                    == Sql.update(
                            connection,
                            "INSERT INTO dimstream_offsets VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                            table,
                            topic,
                            partition,
                            to.generation(),
                            to.offset(),
                            to.sequence(),
                            to.fillingSince(),
                            to.convergingUntil());
        }
        return 1
                == Sql.update(
                        connection,
                        "UPDATE dimstream_offsets SET next_offset = ?, next_sequence = ?, converging_until_ms = ?, written_at = now()"
                                + " WHERE table_name = ? AND topic = ? AND partition = ? AND generation = ? AND next_offset = ?",
                        to.offset(),
                        to.sequence(),
                        to.convergingUntil(),
                        table,
                        topic,
                        partition,
                        from.generation(),
                        from.offset());
    }
}
