package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Layout;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's transactions. After any failure the connection is dropped, so nothing half done can be committed. */
public final class Destination implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Destination.class);

    /** "dimstrea" in ASCII. Tasks take this lock to create tables one at a time. */
    private static final long SETUP_LOCK = 0x64696d7374726561L;

    private enum Outcome {
        WRITTEN,
        FENCED,
        HINTS_WRONG
    }

    private final Database database;
    private final Layout layout;
    private final HistoryTable table;
    private final OffsetTable offsets;
    private @Nullable Connection connection;

    public Destination(Database database, Layout layout) {
        this.database = database;
        this.layout = layout;
        this.table = new HistoryTable(layout);
        this.offsets = new OffsetTable(layout);
    }

    /** Creates the table if it is missing, and says how much of each partition is in it. */
    public Map<TopicPartition, Position> positions() throws SQLException {
        try {
            Connection open = connection();
            Sql.execute(open, "SELECT pg_advisory_xact_lock(" + SETUP_LOCK + ")");
            if (!table.exists(open)) {
                table.create(open);
            }
            table.requireFit(open);
            if (!offsets.isWatching(open)) {
                offsets.startWatching(open);
            }
            Map<TopicPartition, Position> positions = offsets.read(open);
            open.commit();
            return positions;
        } catch (SQLException e) {
            close();
            throw e;
        }
    }

    /** False, with nothing written, if the stored positions are not those that the batch starts from. */
    public boolean write(Batch batch) throws SQLException {
        try {
            Outcome outcome = batch.isGapless() ? attempt(batch, true) : Outcome.HINTS_WRONG;
            return (outcome == Outcome.HINTS_WRONG ? attempt(batch, false) : outcome) == Outcome.WRITTEN;
        } catch (SQLException e) {
            close();
            if (SqlErrors.isMissingTable(e) && !tableIsWatched()) {
                return false;
            }
            throw SqlErrors.isAboutARow(e) ? Refusals.explain(e, database, layout, batch) : e;
        }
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
        table.lock(open);
        table.requireFit(open);
        Outcome outcome = offsets.advance(open, batch.advances()) ? writeRows(open, batch, trustHints) : Outcome.FENCED;
        if (outcome == Outcome.WRITTEN) {
            open.commit();
        } else {
            open.rollback();
        }
        return outcome;
    }

    /** Rows that stop being current go first, for the sake of a unique index on current rows. */
    private Outcome writeRows(Connection open, Batch batch, boolean trustHints) throws SQLException {
        Batch.Writes writes = batch.writes(trustHints);
        try {
            table.delete(open, writes.deletes());
            if (!table.close(open, writes.closes())) {
                return Outcome.HINTS_WRONG;
            }
            table.upsert(open, writes.upserts());
            table.insert(open, writes.inserts());
            return Outcome.WRITTEN;
        } catch (SQLException e) {
            if (trustHints && SqlErrors.isDuplicate(e)) {
                return Outcome.HINTS_WRONG;
            }
            throw e;
        }
    }

    /** Tells a dropped table of ours from a missing one that a user's trigger needs. */
    private boolean tableIsWatched() throws SQLException {
        try (Connection fresh = database.connect()) {
            return offsets.isWatching(fresh);
        }
    }

    private Connection connection() throws SQLException {
        if (connection == null) {
            connection = database.connect();
        }
        return connection;
    }
}
