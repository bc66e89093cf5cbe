package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Layout;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Finds the row behind a failed bulk write, by trying ever shorter beginnings of the batch and rolling each back. */
final class Refusals {
    private final Connection connection;
    private final HistoryTable table;
    private final List<Tuple> deleted;
    private final List<Tuple> rows;

    private Refusals(Connection connection, Layout layout, Batch batch) {
        this.connection = connection;
        this.table = new HistoryTable(layout);
        Batch.Writes writes = batch.writes(false);
        this.deleted = writes.deletes();
        this.rows = new ArrayList<>(deleted);
        writes.upserts().stream()
                .sorted(Comparator.comparing(row -> row.values().require(layout.isCurrentIndex())[0]))
                .forEach(rows::add);
    }

    static SQLException explain(SQLException failure, Database database, Layout layout, Batch batch)
            throws SQLException {
        try (Connection connection = database.connect()) {
            Refusals search = new Refusals(connection, layout, batch);
            int accepted = 0;
            int refused = search.rows.size();
            SQLException cause = search.tryFirst(refused);
            if (cause == null) {
                return failure;
            }
            while (refused - accepted > 1) {
                int middle = (accepted + refused) / 2;
                SQLException result = search.tryFirst(middle);
                if (result == null) {
                    accepted = middle;
                } else {
                    refused = middle;
                    cause = result;
                }
            }
            return new SQLException(
                    "the row (" + layout.identify(search.rows.get(refused - 1).values()) + ") was refused"
                            + search.columnsOf(cause) + ": " + SqlErrors.reason(cause)
                            + ". Change the table so that it takes the row, and restart the task",
                    cause.getSQLState());
        }
    }

    private @Nullable SQLException tryFirst(int count) throws SQLException {
        int deletes = Math.min(count, deleted.size());
        try {
            Sql.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
            table.delete(connection, rows.subList(0, deletes));
            table.upsert(connection, rows.subList(deletes, count));
            return null;
        } catch (SQLException e) {
            if (!SqlErrors.isAboutARow(e)) {
                throw e;
            }
            return e;
        } finally {
            connection.rollback();
        }
    }

    private String columnsOf(SQLException refusal) throws SQLException {
        ServerErrorMessage server = refusal instanceof PSQLException postgres ? postgres.getServerErrorMessage() : null;
        List<String> columns = List.of();
        if (server != null && server.getColumn() != null) {
            columns = List.of(server.getColumn());
        } else if (server != null && server.getConstraint() != null && server.getTable() != null) {
            columns = Sql.query(
                    connection,
                    "SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)"
                            + " WHERE conname = ? AND conrelid = to_regclass(?)",
                    row -> row.getString(1),
                    server.getConstraint(),
                    Sql.quote(server.getTable()));
        }
        return columns.isEmpty() ? "" : " in column " + String.join(", ", columns);
    }
}
