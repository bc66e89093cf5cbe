package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Facts;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/**
 * Points facts at the versions that contain their times. One connection finds the facts whose reference is wrong, and
 * locks nothing; the other mends them in short transactions.
 */
public final class Linker {
    private static final int ROWS_PER_TRANSACTION = 10_000;

    private final Connection reader;
    private final Connection writer;
    private final Layout layout;
    private final List<Facts> facts;
    private final Books books;
    private final RelinkQueue queue;
    private final String linked;

    /** Takes two new connections. */
    public Linker(Connection reader, Connection writer, Layout layout, List<Facts> facts, String stream)
            throws SQLException {
        this.reader = reader;
        this.writer = writer;
        this.layout = layout;
        this.facts = facts;
        this.books = new Books(layout, stream);
        this.queue = new RelinkQueue(writer, layout);
        this.linked = Sql.quote(layout.firstHistory().name().withSuffix("_linked"));
        Database.allowLongStatements(reader);
    }

    /** Returns how many references it set in each fact table. The listener hears the total so far. */
    public Map<TableName, Long> link(LongConsumer listener) throws SQLException {
        Sql.execute(reader, Sql.SETTINGS + "SET LOCAL cursor_tuple_fraction = 1; SET LOCAL jit = off");
        if (!books.tryLock(reader, "link")) {
            throw new SQLException("another `dimstream link` is at work on this dimension; wait for it", "55P03");
        }
        Target history = new TableReader(writer, layout, books.stream()).target(layout.firstHistory());
        List<FactTable> tables = new ArrayList<>();
        for (Facts declared : facts) {
            tables.add(new FactTable(writer, history, declared));
        }
        startQueue();
        inBatches(() -> queue.claim(ROWS_PER_TRANSACTION));
        boolean keysChanged = Sql.test(writer, "EXISTS (SELECT FROM " + queue.name + " WHERE claimed)");
        Map<TableName, Long> counts = new LinkedHashMap<>();
        for (int i = 0; i < tables.size(); i++) {
            FactTable table = tables.get(i);
            long count;
            if (Sql.test(writer, "EXISTS (SELECT FROM " + linked + " WHERE signature = ?)", table.signature())) {
                count = (keysChanged ? mend(table, table.wrongAmongClaimed(queue), listener) : 0)
                        + mend(table, table.wrongAmongUnlinked(), listener);
            } else {
                count = mend(table, table.wrongAmongAll(), listener);
                Sql.update(writer, "INSERT INTO " + linked + " VALUES (?)", table.signature());
            }
            counts.merge(facts.get(i).table(), count, Long::sum);
        }
        // A table that has left the definition misses the keys that are dropped now.
        Sql.update(
                writer,
                "DELETE FROM " + linked + " WHERE signature <> ALL (?)",
                writer.createArrayOf(
                        "text", tables.stream().map(FactTable::signature).toArray()));
        inBatches(() -> queue.dropClaimed(ROWS_PER_TRANSACTION));
        reader.rollback();
        return counts;
    }

    /** The lock waits for writes that began without the queue. */
    private void startQueue() throws SQLException {
        if (!queue.exists()) {
            books.lock(writer, true);
            List<String> statements = new ArrayList<>(queue.ddl());
            statements.addAll(List.of(
                    "CREATE TABLE IF NOT EXISTS " + linked + " (signature text NOT NULL)", "DELETE FROM " + linked));
            Sql.define(writer, statements);
        }
        writer.commit();
    }

    private interface Step {
        int run() throws SQLException;
    }

    private void inBatches(Step step) throws SQLException {
        int rows;
        do {
            rows = step.run();
            writer.commit();
        } while (rows == ROWS_PER_TRANSACTION);
    }

    /** A fact that another session moves between being found and being mended is found again. */
    private long mend(FactTable table, String wrong, LongConsumer listener) throws SQLException {
        long total = 0;
        boolean missedSome = true;
        while (missedSome) {
            long found = 0;
            long before = total;
            try (PreparedStatement query = reader.prepareStatement(wrong)) {
                query.setFetchSize(ROWS_PER_TRANSACTION);
                ResultSet rows = query.executeQuery();
                Map<Long, List<String>> byPartition = new HashMap<>();
                while (rows.next()) {
                    byPartition
                            .computeIfAbsent(rows.getLong(1), oid -> new ArrayList<>())
                            .add(rows.getString(2));
                    if (++found % ROWS_PER_TRANSACTION == 0) {
                        total += write(table, byPartition);
                        listener.accept(total);
                    }
                }
                total += write(table, byPartition);
            } catch (SQLException e) {
                throw table.explain(e);
            }
            missedSome = total > before && total - before < found;
        }
        return total;
    }

    private long write(FactTable table, Map<Long, List<String>> byPartition) throws SQLException {
        Sql.execute(writer, Sql.SETTINGS + "SET LOCAL enable_seqscan = off; SET LOCAL jit = off");
        long rows = 0;
        for (Map.Entry<Long, List<String>> partition : byPartition.entrySet()) {
            rows += table.link(partition.getKey(), partition.getValue());
        }
        writer.commit();
        byPartition.clear();
        return rows;
    }
}
