package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The keys whose history has changed since {@code link} looked at their facts. It exists once {@code link} has run. */
final class RelinkQueue {
    final String name;

    private final Connection connection;
    private final Layout layout;
    private final TableName table;
    private final String key;

    RelinkQueue(Connection connection, Layout layout) {
        this.connection = connection;
        this.layout = layout;
        this.table = layout.firstHistory().name().withSuffix("_relink");
        this.name = Sql.quote(table);
        this.key = Sql.eachKeyCell(layout, ", ", cell -> cell);
    }

    boolean exists() throws SQLException {
        return Catalog.exists(connection, table);
    }

    /** Whoever may write the history table must be able to write this one too. */
    List<String> ddl() throws SQLException {
        List<String> statements = new ArrayList<>();
        statements.add("CREATE TABLE " + name + " (" + Sql.declareCells(layout, 1, layout.fromIndex())
                + ", claimed boolean NOT NULL DEFAULT false, PRIMARY KEY (" + key + "))");
        statements.addAll(Sql.query(
                connection,
                """
                SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
                FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = to_regclass(?) AND privilege_type = 'INSERT'""",
                row -> "GRANT SELECT, INSERT, UPDATE, DELETE ON " + name + " TO " + row.getString(1),
                Sql.quote(layout.firstHistory().name())));
        return statements;
    }

    /** The update locks a key that is there already, so that {@code link} cannot drop it before this change shows. */
    void add(Relation keys) throws SQLException {
        keys.update(
                connection,
                "INSERT INTO " + name + " (" + key + ") SELECT DISTINCT " + key + " FROM " + keys.sql()
                        + " k ON CONFLICT (" + key + ") DO UPDATE SET claimed = false");
    }

    void remove(Relation keys) throws SQLException {
        if (exists()) {
            keys.update(
                    connection,
                    "DELETE FROM " + name + " WHERE (" + key + ") IN (SELECT " + key + " FROM " + keys.sql() + " k)");
        }
    }

    /** Marks up to this many keys as being looked at. A further change takes the mark off again. */
    int claim(int limit) throws SQLException {
        return Sql.update(
                connection,
                "UPDATE " + name + " SET claimed = true WHERE ctid = ANY (ARRAY(SELECT ctid FROM " + name
                        + " WHERE NOT claimed LIMIT " + limit + " FOR UPDATE SKIP LOCKED))");
    }

    int dropClaimed(int limit) throws SQLException {
        return Sql.update(
                connection,
                "DELETE FROM " + name + " WHERE ctid = ANY (ARRAY(SELECT ctid FROM " + name + " WHERE claimed LIMIT "
                        + limit + " FOR UPDATE SKIP LOCKED))");
    }
}
