package io.dimstream.connect.internal.sql;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.ArrayType;
import io.dimstream.schemas.internal.type.TextType;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The SQL of the history table. */
public final class HistoryTable {
    private static final String STAGE = "pg_temp.dimstream_stage";

    /**
     * The timeout frees the locks of a task that hangs, for the task that replaces it. The rest keeps the planner to the
     * primary key: its statistics trail a growing table, and it would scan the whole table for each batch.
     */
    private static final String TRANSACTION_SETTINGS = """
    SET LOCAL idle_in_transaction_session_timeout = '20s';
    SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
    SET LOCAL jit = off;
    """;

    private final Layout layout;
    private final List<Column> columns;
    private final String name;

    public HistoryTable(Layout layout) {
        this.layout = layout;
        this.columns = layout.columns();
        this.name = Sql.quote(layout.tableName());
    }

    public boolean exists(Connection connection) throws SQLException {
        return Sql.query(connection, "SELECT to_regclass(?) IS NOT NULL", row -> row.getBoolean(1), name)
                .get(0);
    }

    /** Every row, in the order of the sorted pass. */
    public void read(Connection connection, Consumer<Values> action) throws SQLException {
        requireFit(connection);
        String order = layout.primaryKey().stream()
                .map(column -> Sql.quote(column.name()) + (column.type() instanceof TextType ? " COLLATE \"C\"" : ""))
                .collect(joining(", "));
        BinaryCopy.from(connection, "SELECT " + Sql.names(columns) + " FROM " + name + " ORDER BY " + order, action);
    }

    /** The room left in each page lets a close update its row without touching an index. */
    void create(Connection connection) throws SQLException {
        String declarations = IntStream.range(0, columns.size())
                .mapToObj(i -> Sql.declare(columns.get(i)) + (i < layout.payloadIndex() ? " NOT NULL" : ""))
                .collect(joining(", "));
        Sql.execute(
                connection,
                "CREATE TABLE " + name + " (" + declarations + ", PRIMARY KEY (" + Sql.names(layout.primaryKey())
                        + "), UNIQUE (" + Sql.quote(Column.VERSION_ID.name()) + ")) WITH (fillfactor = 85)");
    }

    /** Binary COPY would put the bytes of one type into a column of another without complaint. */
    public void requireFit(Connection connection) throws SQLException {
        Map<String, String> types = Sql.query(
                        connection,
                        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
                                + " WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped",
                        row -> Map.entry(row.getString(1), row.getString(2)),
                        name)
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
        List<String> mends = new ArrayList<>();
        for (Column column : columns) {
            String found = types.get(column.name());
            if (found == null) {
                mends.add("ADD COLUMN " + Sql.declare(column));
            } else if (!found.equals(column.type().sql())) {
                mends.add("ALTER COLUMN " + Sql.quote(column.name()) + " TYPE "
                        + column.type().sql());
            }
        }
        if (!mends.isEmpty()) {
            throw new SQLException(
                    "the table " + name + " does not fit the definition; this would mend it: ALTER TABLE " + name + " "
                            + String.join(", ", mends));
        }
    }

    /** Keeps the table from being dropped, truncated or altered until the transaction ends. */
    void lock(Connection connection) throws SQLException {
        Sql.execute(connection, TRANSACTION_SETTINGS + "LOCK TABLE " + name + " IN ROW EXCLUSIVE MODE");
    }

    void insert(Connection connection, List<Tuple> rows) throws SQLException {
        if (!rows.isEmpty()) {
            BinaryCopy.into(connection, name, columns, rows);
        }
    }

    /** False if some of the rows are not in the table. */
    boolean close(Connection connection, List<Tuple> rows) throws SQLException {
        List<Column> given = columns.subList(1, layout.isCurrentIndex());
        String toTs = Sql.quote(Column.TO_TS.name());
        String sql = "UPDATE " + name + " t SET " + toTs + " = u." + toTs + ", " + Sql.quote(Column.IS_CURRENT.name())
                + " = false FROM " + joinTo(given);
        return rows.isEmpty() || Sql.update(connection, sql, arrays(given, rows)) == rows.size();
    }

    void delete(Connection connection, List<Tuple> rows) throws SQLException {
        if (!rows.isEmpty()) {
            Sql.update(
                    connection,
                    "DELETE FROM " + name + " t USING " + joinTo(layout.primaryKey()),
                    arrays(layout.primaryKey(), rows));
        }
    }

    /** At most once in a transaction. */
    void upsert(Connection connection, List<Tuple> rows) throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        Sql.execute(
                connection,
                "CREATE TEMPORARY TABLE " + STAGE + " ("
                        + columns.stream().map(Sql::declare).collect(joining(", ")) + ") ON COMMIT DROP");
        BinaryCopy.into(connection, STAGE, columns, rows);
        Sql.execute(
                connection,
                "INSERT INTO " + name + " (" + Sql.names(columns) + ") SELECT * FROM " + STAGE
                        + " ORDER BY " + Sql.quote(Column.IS_CURRENT.name()) + " ON CONFLICT ("
                        + Sql.names(layout.primaryKey()) + ") DO UPDATE SET "
                        + Sql.each(
                                columns.stream()
                                        .filter(column -> !layout.primaryKey().contains(column))
                                        .toList(),
                                ", ",
                                column -> column + " = excluded." + column));
    }

    private String joinTo(List<Column> given) {
        return "unnest(" + String.join(", ", Collections.nCopies(given.size(), "?")) + ") AS u (" + Sql.names(given)
                + ") WHERE " + Sql.each(layout.primaryKey(), " AND ", column -> "t." + column + " = u." + column);
    }

    /** The given columns follow {@code version_id} in each row. */
    private static Object[] arrays(List<Column> given, List<Tuple> rows) {
        List<ArrayType.Builder> arrays = given.stream()
                .map(column -> new ArrayType(column.type()).builder(rows.size()))
                .toList();
        for (Tuple row : rows) {
            Values values = row.values();
            for (int i = 0; i < given.size(); i++) {
                arrays.get(i).add(values.get(1 + i));
            }
        }
        return IntStream.range(0, given.size())
                .mapToObj(i ->
                        new ArrayParameter(given.get(i).type(), arrays.get(i).build()))
                .toArray();
    }
}
