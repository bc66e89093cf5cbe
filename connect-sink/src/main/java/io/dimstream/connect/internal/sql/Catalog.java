package io.dimstream.connect.internal.sql;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.layout.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What PostgreSQL's catalogue says of a table.
 *
 * @param watched whether it has the trigger that notices a truncate
 * @param referenced whether a foreign key points at it
 * @param indexes those that cover all rows
 */
record Catalog(
        long oid,
        boolean watched,
        boolean referenced,
        boolean hasRowSecurity,
        Map<String, Found> columns,
        List<Index> indexes) {
    /**
     * A column.
     *
     * @param base its type without a domain, a length or a scale
     * @param category the letter of the type's category, or for an array that of its elements'
     */
    record Found(String name, String type, String base, char category, boolean notNull, boolean hasDefault) {}

    record Index(boolean unique, List<String> columns) {}

    private static final String TABLE = """
            SELECT oid::bigint, EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgname = 'dimstream_truncated'),
                EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid), relrowsecurity
            FROM pg_class c WHERE oid = to_regclass(?)""";
    private static final String COLUMNS = """
            SELECT attname, format_type(atttypid, atttypmod), format_type(b.oid, -1), coalesce(e.typcategory, b.typcategory),
                attnotnull, atthasdef OR attidentity <> '' OR t.typdefault IS NOT NULL
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            JOIN LATERAL (WITH RECURSIVE under AS (SELECT t.oid, t.typbasetype, t.typcategory, t.typelem UNION ALL
                SELECT p.oid, p.typbasetype, p.typcategory, p.typelem FROM pg_type p JOIN under ON p.oid = under.typbasetype)
                SELECT * FROM under WHERE typbasetype = 0) b ON true
            LEFT JOIN pg_type e ON e.oid = b.typelem AND b.typcategory = 'A'
            WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";
    private static final String INDEXES = """
            SELECT indisunique AND indimmediate, ARRAY(
                SELECT coalesce(attname::text, '') FROM generate_series(0, indnkeyatts - 1) n
                LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n] ORDER BY n)
            FROM pg_index WHERE indrelid = to_regclass(?) AND indisvalid AND indpred IS NULL""";

    static Optional<Catalog> of(Connection connection, TableName table) throws SQLException {
        String name = Sql.quote(table);
        Map<String, Found> columns = new LinkedHashMap<>();
        Sql.query(
                        connection,
                        COLUMNS,
                        row -> new Found(
                                row.getString(1),
                                row.getString(2),
                                row.getString(3),
                                row.getString(4).charAt(0),
                                row.getBoolean(5),
                                row.getBoolean(6)),
                        name)
                .forEach(column -> columns.put(column.name(), column));
        List<Index> indexes = Sql.query(
                connection,
                INDEXES,
                row -> new Index(
                        row.getBoolean(1), List.of((String[]) row.getArray(2).getArray())),
                name);
        return Sql.query(
                        connection,
                        TABLE,
                        row -> new Catalog(
                                row.getLong(1),
                                row.getBoolean(2),
                                row.getBoolean(3),
                                row.getBoolean(4),
                                columns,
                                indexes),
                        name)
                .stream()
                .findFirst();
    }

    static boolean exists(Connection connection, TableName table) throws SQLException {
        return Sql.test(connection, "to_regclass(?) IS NOT NULL", Sql.quote(table));
    }

    Found column(String name) {
        return requireNonNull(columns.get(name));
    }

    boolean isUniqueOn(List<String> names) {
        return indexes.stream()
                .anyMatch(index -> index.unique() && Set.copyOf(index.columns()).equals(Set.copyOf(names)));
    }
}
