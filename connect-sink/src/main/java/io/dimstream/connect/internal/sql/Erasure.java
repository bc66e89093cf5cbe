package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Facts;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.Version;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Removes a key from the tables. The transaction is the caller's. */
public final class Erasure {
    private Erasure() {}

    /** Facts that refer to its versions lose their reference first. Returns the number of rows. */
    public static long erase(Connection connection, Layout layout, List<Facts> facts, String stream, BusinessKey key)
            throws SQLException {
        Books books = new Books(layout, stream);
        books.lock(connection, true);
        Database.allowLongStatements(connection);
        Sql.execute(connection, Sql.SETTINGS);
        Relation keys = Relation.keysOf(
                layout,
                List.of(Tuple.of(layout.row(
                        key,
                        new Version(
                                layout.end(),
                                layout.end(),
                                new Values(layout.payload().size()))))));
        TableReader reader = new TableReader(connection, layout, stream);
        long rows = 0;
        for (Table table : layout.tables()) {
            if (reader.exists(table)) {
                Target target = reader.target(table);
                for (Facts fact : table.equals(layout.firstHistory()) ? facts : List.<Facts>of()) {
                    if (Catalog.exists(connection, fact.table())) {
                        new FactTable(connection, target, fact).unlink(keys);
                    }
                }
                rows += new TableWriter(connection, target).erase(keys);
            }
        }
        new RelinkQueue(connection, layout).remove(keys);
        Sql.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
        return rows;
    }
}
