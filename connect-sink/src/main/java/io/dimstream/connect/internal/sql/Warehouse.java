package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.layout.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** All of a dimension's tables, as one transaction finds them. */
record Warehouse(Layout layout, Books.Entry entry, List<Target> targets) {
    /** Empty unless every table exists, fits and holds what the stored offsets say. */
    static Optional<Warehouse> inStep(Connection connection, Layout layout, Books books) throws SQLException {
        String described = LayoutJson.write(layout);
        Optional<Books.Entry> entry =
                books.entry(connection).filter(found -> found.layout().equals(described));
        if (entry.isEmpty()) {
            return Optional.empty();
        }
        List<Target> targets = new ArrayList<>();
        for (Table table : layout.tables()) {
            Optional<Catalog> catalog = Catalog.of(connection, table.name())
                    .filter(found -> found.watched()
                            && Fit.differences(layout, table, found).isEmpty());
            if (catalog.isEmpty()
                    || !books.registration(connection, table)
                            .equals(Optional.of(new Books.Registration(
                                    books.stream(), catalog.get().oid(), described, true)))) {
                return Optional.empty();
            }
            targets.add(new Target(layout, table, catalog.get(), entry.get().adopted()));
        }
        return Optional.of(new Warehouse(layout, entry.get(), targets));
    }

    Target target(Table table) {
        return targets.get(layout.tables().indexOf(table));
    }

    Versions versions() {
        return new Versions.InTable(target(layout.base()));
    }

    /** False if the batch's hints were wrong. */
    boolean write(Connection connection, Batch.Writes writes, boolean mayMeetStaleRows) throws SQLException {
        for (Target target : targets) {
            if (target.table.holdsHistory()) {
                TableWriter writer = new TableWriter(connection, target);
                writer.makeRoomFor(mayMeetStaleRows ? writes.upserts() : List.of());
                if (!writer.write(writes)) {
                    return false;
                }
            }
        }
        RelinkQueue queue = new RelinkQueue(connection, layout);
        boolean linked = !writes.isEmpty() && queue.exists();
        if (linked || (!writes.isEmpty() && !layout.tables().stream().allMatch(Table::holdsHistory))) {
            Relation keys = Relation.keysOf(layout, writes.oneForEachKey(layout));
            for (Target target : targets) {
                if (!target.table.holdsHistory()) {
                    new TableWriter(connection, target).refresh(versions(), keys);
                }
            }
            if (linked) {
                queue.add(keys);
            }
        }
        if (!writes.erasures().isEmpty()) {
            erase(connection, Relation.keysOf(layout, writes.erasures()));
        }
        return true;
    }

    /** Returns the number of rows. */
    long erase(Connection connection, Relation keys) throws SQLException {
        long rows = 0;
        for (Target target : targets) {
            rows += new TableWriter(connection, target).erase(keys);
        }
        new RelinkQueue(connection, layout).remove(keys);
        return rows;
    }
}
