package io.dimstream.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records the broker and the worker with Flight Recorder, and PostgreSQL with pg_stat_statements. */
final class Profile implements AutoCloseable {
    private final Bench bench;
    private final Path directory;
    private final Recording recording;

    Profile(Bench bench, Path directory) throws Exception {
        this.bench = bench;
        this.directory = directory;
        bench.sql("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements");
        bench.sandbox.postgres().stop();
        bench.sandbox.postgres().start();
        bench.sql("CREATE EXTENSION pg_stat_statements");
        recording = new Recording(Configuration.getConfiguration("profile"));
        recording.start();
    }

    @Override
    public void close() throws IOException, SQLException {
        try (recording) {
            recording.dump(directory.resolve("servers.jfr"));
        }
        Files.writeString(directory.resolve("statements.txt"), bench.sql("""
                SELECT string_agg(format(E'%s s, %s calls, %s rows, %s MB of WAL: %s\\n', round(total_exec_time::numeric / 1000, 1), calls, rows,
                    round(wal_bytes / 1e6), left(regexp_replace(query, '\\s+', ' ', 'g'), 120)), '' ORDER BY total_exec_time DESC)
                FROM pg_stat_statements WHERE total_exec_time > 100"""));
    }
}
