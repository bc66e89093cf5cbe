package io.dimstream.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import org.postgresql.PGConnection;

/** The set-based loader: COPY into staging tables, and one query with window functions. */
final class SqlLoader {
    /** The version id of the product, from the columns id and at. */
    static final String VERSION_ID = """
            (SELECT encode(substr(int8send((us + 62135596800000000) >> 11), 3) || set_byte(set_byte(substr(hash, 7, 10),
                0, get_byte(hash, 6) & 15 | 128), 2, get_byte(hash, 8) & 63 | 128), 'hex')::uuid
             FROM (SELECT us, sha256(int8send(id # (-9223372036854775807 - 1)) || int8send(us)) AS hash
                   FROM (SELECT (date_part('epoch', at) * 1e6)::bigint AS us) u OFFSET 0) h)""";

    /** Changes that change nothing are dropped; each of the rest then takes every source's latest values. */
    private static final String VERSIONS = "WITH " + each(", ", """
            c# AS MATERIALIZED (SELECT id, at, label, level, amount FROM (
                SELECT *, label = lag(label) OVER w AND level = lag(level) OVER w AND amount = lag(amount) OVER w AS same
                FROM stage# WINDOW w AS (PARTITION BY id ORDER BY at)) s WHERE same IS NOT TRUE)""")
            + ", v AS (SELECT id, at, lead(at) OVER w AS next, "
            + each(", ", "max(at) FILTER (WHERE source = #) OVER w AS at#")
            + " FROM (" + each(" UNION ALL ", "SELECT id, at, # AS source FROM c#")
            + ") e WINDOW w AS (PARTITION BY id ORDER BY at ROWS UNBOUNDED PRECEDING)) SELECT "
            + VERSION_ID.replace("(id ", "(v.id ").replace(", at)", ", v.at)")
            + " AS version_id, v.id, v.at AS from_ts, coalesce(next, '9999-12-31T23:59:59Z') AS to_ts, next IS NULL AS is_current, "
            + each(", ", "c#.label AS label#, c#.level AS level#, c#.amount AS amount#") + " FROM v "
            + each(" ", "LEFT JOIN c# ON c#.id = v.id AND c#.at = at#");

    private final Bench bench;
    private final List<Path> files;

    SqlLoader(Bench bench, List<Path> files) {
        this.bench = bench;
        this.files = files;
    }

    /** The indexes come last. */
    void toTable(String table) throws SQLException, IOException {
        try (Connection connection = bench.connect();
                Statement statement = connection.createStatement()) {
            stage(connection, statement);
            statement.execute("CREATE TABLE " + table + " WITH (fillfactor = 85) AS " + VERSIONS);
            statement.execute("ALTER TABLE " + table + " ADD PRIMARY KEY (id, from_ts), ADD UNIQUE (version_id)");
            connection.commit();
        }
    }

    void toFile(Path file) throws SQLException, IOException {
        try (Connection connection = bench.connect();
                Statement statement = connection.createStatement();
                OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 16)) {
            stage(connection, statement);
            connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyOut("COPY (" + VERSIONS + " ORDER BY v.id, v.at) TO STDOUT (FORMAT csv, HEADER)", out);
        }
    }

    static void copyIn(Connection connection, String table, Path file) throws SQLException, IOException {
        try (InputStream in = Files.newInputStream(file)) {
            connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY " + table + " FROM STDIN (FORMAT csv, HEADER)", in);
        }
    }

    static String each(String separator, String template) {
        return IntStream.range(0, Workload.SOURCES)
                .mapToObj(source -> template.replace("#", Integer.toString(source)))
                .collect(joining(separator));
    }

    /** Unlogged and not temporary, so that parallel workers can read them. */
    private void stage(Connection connection, Statement statement) throws SQLException, IOException {
        statement.execute("SET work_mem = '1GB'; SET maintenance_work_mem = '1GB'; SET jit = off");
        for (int source = 0; source < files.size(); source++) {
            statement.execute(
                    "DROP TABLE IF EXISTS stage#; CREATE UNLOGGED TABLE stage# (id bigint, at timestamptz, label text, level int, amount bigint) WITH (autovacuum_enabled = off)"
                            .replace("#", Integer.toString(source)));
            copyIn(connection, "stage" + source, files.get(source));
        }
        statement.execute("ANALYZE " + each(", ", "stage#"));
    }
}
