package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.Layout;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's transactions. After any failure the connection is dropped, so nothing half done can be committed. */
public final class Destination implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Destination.class);

    /**
     * The timeout frees the locks of a task that hangs, for the task that replaces it. The rest keeps the planner to the
     * primary key: its statistics trail a growing table, and it would scan the whole table for each batch.
     */
    static final String BATCH_SETTINGS = Sql.SETTINGS + """
            SET LOCAL idle_in_transaction_session_timeout = '20s';
            SET LOCAL enable_seqscan = off;
            SET LOCAL enable_hashjoin = off;
            SET LOCAL enable_mergejoin = off;
            SET LOCAL jit = off;
            """;

    /**
     * Where to go on reading.
     *
     * @param topic the generation that the tables belong to
     */
    public record Start(VersionTopic topic, Map<Integer, Position> positions, long replayingUntil) {
        public Position of(int partition) {
            return positions.getOrDefault(partition, Position.start(System.currentTimeMillis(), replayingUntil));
        }
    }

    private enum Outcome {
        WRITTEN,
        FENCED,
        HINTS_WRONG
    }

    private final Database database;
    private final Layout layout;
    private final VersionTopic deployed;
    private final Books books;
    private @Nullable Connection connection;
    private Books.@Nullable Entry started;

    /** The topic counts only until the database names a later one. */
    public Destination(Database database, Layout layout, VersionTopic deployed) {
        this.database = database;
        this.layout = layout;
        this.deployed = deployed;
        this.books = new Books(layout, deployed.stream());
    }

    /** Creates, adapts and fills the tables where they need it, and says how much of each partition is in them. */
    public Start start() throws SQLException {
        try {
            Connection open = connection();
            books.lock(open, false);
            Warehouse warehouse = Warehouse.inStep(open, layout, books)
                    .filter(found -> found.entry().topic().generation() >= deployed.generation())
                    .orElse(null);
            boolean settingUp = warehouse == null;
            if (warehouse == null) {
                open.rollback();
                Database.allowLongStatements(open);
                Sql.execute(open, Sql.SETTINGS);
                warehouse = new Setup(open, layout, books).resume(deployed);
            }
            Start start = new Start(
                    warehouse.entry().topic(),
                    new Offsets(open, books).read(),
                    warehouse.entry().replayingUntil());
            open.commit();
            started = warehouse.entry();
            if (settingUp) {
                // The next connection has its time limit again.
                close();
            }
            return start;
        } catch (SQLException e) {
            close();
            throw e;
        }
    }

    /** False, with nothing written, if the tables or the stored positions are not as {@link #start} found them. */
    public boolean write(Batch batch) throws SQLException {
        try {
            Outcome outcome = batch.isGapless() ? attempt(batch, true) : Outcome.HINTS_WRONG;
            return (outcome == Outcome.HINTS_WRONG ? attempt(batch, false) : outcome) == Outcome.WRITTEN;
        } catch (SQLException e) {
            close();
            throw SqlErrors.isAboutARow(e) ? Refusals.explain(e, database, layout, books, batch) : e;
        }
    }

    /** Whether a rebuild has moved the tables to another topic since {@link #start}. */
    public boolean hasMovedOn() throws SQLException {
        try {
            Optional<Books.Entry> entry = books.entry(connection());
            connection().rollback();
            return !entry.equals(Optional.ofNullable(started));
        } catch (SQLException e) {
            close();
            throw e;
        }
    }

    /** Makes the sink read the topic again from its start. */
    public void rewind() throws SQLException {
        Connection open = connection();
        books.lock(open, true);
        Books.Entry entry = books.entry(open).orElse(null);
        if (entry != null) {
            new Offsets(open, books).clear();
            books.save(
                    open,
                    new Books.Entry(
                            entry.topic(),
                            entry.layout(),
                            entry.superseded(),
                            entry.adopted(),
                            System.currentTimeMillis() + Position.CLOCK_SKEW_MILLIS));
        }
        open.commit();
    }

    @Override
    public void close() {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (SQLException e) {
            LOG.debug("The connection was already broken", e);
        } finally {
            connection = null;
        }
    }

    private Outcome attempt(Batch batch, boolean trustHints) throws SQLException {
        Connection open = connection();
        Optional<Warehouse> warehouse = lock(open).filter(found -> found.entry().equals(started));
        Outcome outcome = warehouse.isPresent() && new Offsets(open, books).advance(batch.advances())
                ? writeRows(open, warehouse.get(), batch, trustHints)
                : Outcome.FENCED;
        if (outcome == Outcome.WRITTEN) {
            open.commit();
        } else {
            open.rollback();
        }
        return outcome;
    }

    /** Keeps the tables from being dropped, truncated or altered until the transaction ends. */
    private Optional<Warehouse> lock(Connection open) throws SQLException {
        books.lock(open, false);
        try {
            Sql.execute(
                    open,
                    BATCH_SETTINGS + "LOCK TABLE " + Sql.join(layout.tables(), ", ", table -> Sql.quote(table.name()))
                            + " IN ROW EXCLUSIVE MODE");
        } catch (SQLException e) {
            if (SqlErrors.isMissingTable(e)) {
                return Optional.empty();
            }
            throw e;
        }
        return Warehouse.inStep(open, layout, books);
    }

    private static Outcome writeRows(Connection open, Warehouse warehouse, Batch batch, boolean trustHints)
            throws SQLException {
        try {
            return warehouse.write(open, batch.writes(trustHints), !batch.isGapless())
                    ? Outcome.WRITTEN
                    : Outcome.HINTS_WRONG;
        } catch (SQLException e) {
            if (trustHints && SqlErrors.isDuplicate(e)) {
                return Outcome.HINTS_WRONG;
            }
            throw e;
        }
    }

    private Connection connection() throws SQLException {
        if (connection == null) {
            connection = database.connect();
        }
        return connection;
    }
}
