package io.dimstream.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.PGConnection;

/** A PL/pgSQL trigger that keeps the dimension, for changes in order. It is fed by COPY, and stores none of them. */
final class TriggerLoader {
    private TriggerLoader() {}

    /** The table must exist. */
    static void install(Bench bench, String table) throws SQLException {
        bench.sql("""
                DROP TABLE IF EXISTS incoming;
                CREATE TABLE incoming (source int, id bigint, at timestamptz, label text, level int, amount bigint);
                CREATE OR REPLACE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$
                DECLARE r TABLE%ROWTYPE;
                BEGIN
                    SELECT * INTO r FROM TABLE WHERE id = NEW.id ORDER BY from_ts DESC LIMIT 1;
                    CASE NEW.source BRANCHES END CASE;
                    UPDATE TABLE SET to_ts = NEW.at, is_current = false WHERE id = NEW.id AND from_ts = r.from_ts;
                    INSERT INTO TABLE VALUES (VERSION_ID, NEW.id, NEW.at, '9999-12-31T23:59:59Z', true, ATTRIBUTES);
                    RETURN NULL;
                END $$;
                CREATE TRIGGER keep BEFORE INSERT ON incoming FOR EACH ROW EXECUTE FUNCTION keep()""".replaceAll("(?<!DROP |CREATE )TABLE", table)
                .replace("BRANCHES", SqlLoader.each(" ", """
                        WHEN # THEN IF r.label# = NEW.label AND r.level# = NEW.level AND r.amount# = NEW.amount THEN RETURN NULL; END IF;
                        r.label# := NEW.label; r.level# := NEW.level; r.amount# := NEW.amount;"""))
                .replace(
                        "VERSION_ID",
                        SqlLoader.VERSION_ID.replace("(id ", "(NEW.id ").replace(", at)", ", NEW.at)"))
                .replace("ATTRIBUTES", SqlLoader.each(", ", "r.label#, r.level#, r.amount#")));
    }

    /** A transaction for each part. */
    static void load(Bench bench, List<byte[]> parts) throws SQLException, IOException {
        try (Connection connection = bench.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SET enable_seqscan = off; SET jit = off");
            for (byte[] part : parts) {
                connection
                        .unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyIn("COPY incoming FROM STDIN (FORMAT csv)", new ByteArrayInputStream(part));
                connection.commit();
            }
        }
    }

    static List<byte[]> parts(Workload workload) {
        List<byte[]> parts = new ArrayList<>();
        StringBuilder part = new StringBuilder();
        workload.forEach(entry -> {
            if (part.append(entry.source()).append(',').append(entry.csv()).length() > 500_000) {
                parts.add(part.toString().getBytes(UTF_8));
                part.setLength(0);
            }
        });
        parts.add(part.toString().getBytes(UTF_8));
        return parts;
    }
}
