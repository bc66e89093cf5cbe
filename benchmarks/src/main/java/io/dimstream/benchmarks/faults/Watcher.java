package io.dimstream.benchmarks.faults;

import io.dimstream.cli.internal.Failure;
import io.dimstream.connect.internal.sql.Database;
import io.dimstream.connect.internal.sql.SqlErrors;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** A reader who looks again and again for what no reader may ever see. */
final class Watcher implements AutoCloseable {
    private static final String BROKEN_KEYS = """
            SELECT id FROM (SELECT id, count(*) FILTER (WHERE is_current) AS open, max(from_ts) FILTER (WHERE is_current) AS since, bool_or(to_ts > next) AS overlap
                FROM (SELECT id, from_ts, to_ts, is_current, lead(from_ts) OVER (PARTITION BY id ORDER BY from_ts) AS next FROM faults_scd2) v GROUP BY id) h
            FULL JOIN faults_scd1 c USING (id) WHERE open > 1 OR overlap OR since IS DISTINCT FROM c.from_ts LIMIT 1""";

    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private final AtomicLong looks = new AtomicLong();
    private final AtomicReference<String> seen = new AtomicReference<>();
    private final Future<?> looking;

    Watcher(Database database) {
        looking = clock.scheduleWithFixedDelay(() -> look(database), 0, 500, TimeUnit.MILLISECONDS);
    }

    /** Throws if it has seen something wrong. Returns how often it has looked. */
    long check() {
        if (seen.get() != null) {
            throw new Failure(Failure.FAILED, seen.get());
        }
        return looks.get();
    }

    @Override
    public void close() {
        looking.cancel(true);
        clock.shutdownNow();
    }

    private void look(Database database) {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet broken = statement.executeQuery(BROKEN_KEYS)) {
            looks.incrementAndGet();
            if (broken.next()) {
                seen.compareAndSet(
                        null,
                        "a reader saw an overlap, two current rows or tables that disagree, for id "
                                + broken.getInt(1));
            }
        } catch (SQLException e) {
            if (!SqlErrors.isTransient(e)) {
                seen.compareAndSet(null, "a reader failed: " + e.getMessage());
            }
        }
    }
}
