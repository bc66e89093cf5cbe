package io.dimstream.connect.internal.sql;

import static java.util.Objects.requireNonNull;

import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.TableName;
import io.dimstream.schemas.internal.layout.Values;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The database's part of a rebuild, all in one transaction. The rows go to a shadow table and the difference is merged,
 * since a rename would strand views, grants and foreign keys. An empty table is loaded directly.
 */
public final class Reload implements AutoCloseable {
    private static final String PLAIN_INDEXES = """
            SELECT CASE WHEN c.oid IS NULL THEN 'DROP INDEX ' || indexrelid::regclass
                    ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END,
                CASE WHEN c.oid IS NULL THEN pg_get_indexdef(indexrelid)
                    ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', indrelid::regclass, conname, pg_get_constraintdef(c.oid)) END
            FROM pg_index JOIN pg_class t ON t.oid = indrelid JOIN pg_class i ON i.oid = indexrelid
            LEFT JOIN pg_constraint c ON conindid = indexrelid AND conrelid = indrelid AND contype <> 'f'
            WHERE indrelid = to_regclass(?) AND t.relkind = 'r' AND pg_has_role(t.relowner, 'USAGE') AND i.reltablespace = 0
                AND i.reloptions IS NULL AND NOT (indisreplident OR indisclustered OR t.relispartition)
                AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid IN (indexrelid, c.oid) AND deptype = 'n')""";

    private record Index(String drop, String create) {}

    private final Connection connection;
    private final Layout layout;
    private final Books books;
    private final Setup setup;
    private final boolean adopting;
    private final List<Difference> differences = new ArrayList<>();
    private List<Target> targets = List.of();
    private List<Index> droppedIndexes = List.of();
    private boolean adopted;
    private @Nullable Shadow shadow;
    private @Nullable BinaryCopy direct;

    /** Takes a new connection, which it closes. */
    public Reload(Connection connection, Layout layout, String stream, boolean adopting) throws SQLException {
        this.adopting = adopting;
        this.connection = connection;
        this.layout = layout;
        this.books = new Books(layout, stream);
        this.setup = new Setup(connection, layout, books);
        Database.allowLongStatements(connection);
        Sql.execute(connection, Sql.BULK_SETTINGS + "SET LOCAL idle_in_transaction_session_timeout = 0");
    }

    /** False while another rebuild of these tables runs. */
    public boolean tryLock() throws SQLException {
        return books.tryLock(connection, "rebuild");
    }

    /** Throws now what would otherwise be thrown after all the work. */
    public void requireFit() throws SQLException {
        if (!adopting) {
            setup.requireFitIfUnchanged();
        }
    }

    public boolean wasAdopted() throws SQLException {
        return books.entry(connection).map(Books.Entry::adopted).orElse(false);
    }

    /** The generation that the tables belong to. */
    public int generation() throws SQLException {
        return books.entry(connection).map(entry -> entry.topic().generation()).orElse(1);
    }

    public void begin(boolean holdsAdoptedRows, boolean dryRun) throws SQLException {
        adopted = holdsAdoptedRows || wasAdopted();
        if (!dryRun && isEmpty()) {
            Savepoint unlocked = connection.setSavepoint();
            Target base = prepare().target(layout.base());
            if (base.takesCopy() && isEmpty() && othersAreEmpty(base)) {
                droppedIndexes = Sql.query(
                        connection, PLAIN_INDEXES, row -> new Index(row.getString(1), row.getString(2)), base.name);
                Sql.define(connection, droppedIndexes.stream().map(Index::drop).toList());
                direct = BinaryCopy.into(connection, base);
                return;
            }
            connection.rollback(unlocked);
        }
        shadow = new Shadow(connection, layout);
    }

    /** Takes each whole row. */
    public void add(Values row) throws SQLException {
        if (direct != null) {
            direct.write(row);
        } else {
            requireNonNull(shadow).add(row);
        }
    }

    /** How each table differs from the rows; nothing where they were loaded directly. The sink waits from here on. */
    public List<Difference> compare() throws SQLException {
        if (direct != null) {
            direct.finish();
            // A deferred check would keep the indexes from being built.
            Sql.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
            Sql.define(connection, droppedIndexes.stream().map(Index::create).toList());
            return differences;
        }
        requireNonNull(shadow).finish(List.of());
        prepare();
        for (Target target : targets) {
            differences.addAll(shadow.compare(target));
        }
        differences.addAll(setup.emptiedForAnotherKey());
        return differences;
    }

    /** Whether Dimstream has written to the table before. */
    public boolean isOurs(TableName table) {
        return layout.tables().stream().anyMatch(own -> own.name().equals(table) && setup.isOurs(own));
    }

    /** Writes the difference, and points the sink at the end of a new topic. Nothing shows before {@link #commit}. */
    public void merge(VersionTopic topic, Map<Integer, Position> ends) throws SQLException {
        Warehouse warehouse = warehouse(topic);
        Target base = warehouse.target(layout.base());
        RelinkQueue queue = new RelinkQueue(connection, layout);
        if (queue.exists()) {
            queue.add(
                    shadow == null
                            ? Relation.of(warehouse.versions().all())
                            : shadow.differences(warehouse.target(layout.firstHistory())));
        }
        if (shadow == null && targets.size() > 1) {
            Sql.execute(connection, "ANALYZE " + base.name);
        }
        for (Target target : targets) {
            if (shadow == null
                    ? !target.equals(base)
                    : differences.stream().anyMatch(found -> found.table().equals(target.table.name()))) {
                new TableWriter(connection, target)
                        .reconcile(shadow == null ? warehouse.versions() : shadow.versions());
            }
        }
        Offsets offsets = new Offsets(connection, books);
        offsets.clear();
        for (Map.Entry<Integer, Position> end : ends.entrySet()) {
            offsets.insert(end.getKey(), end.getValue());
        }
        books.save(connection, warehouse.entry());
        books.register(connection, targets, warehouse.entry().layout());
        Sql.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
    }

    public void commit() throws SQLException {
        connection.commit();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private Warehouse prepare() throws SQLException {
        books.lock(connection, true);
        if (adopting) {
            ExistingTable.complete(connection, layout);
        }
        targets = setup.prepare(true, adopted);
        return warehouse(new VersionTopic(books.stream(), 1));
    }

    private Warehouse warehouse(VersionTopic topic) throws SQLException {
        String described = LayoutJson.write(layout);
        String superseded = books.entry(connection)
                .map(before -> before.layout().equals(described) ? before.superseded() : before.layout())
                .orElse("");
        return new Warehouse(layout, new Books.Entry(topic, described, superseded, adopted, 0), targets);
    }

    /** Whether the table that has everything is missing, or empty but for an unknown member. */
    public boolean isEmpty() throws SQLException {
        Table base = layout.base();
        Optional<Catalog> catalog = Catalog.of(connection, base.name());
        if (catalog.isEmpty()) {
            return true;
        }
        Target target = new Target(layout, base, catalog.get(), adopted);
        String isMember = Fit.differences(layout, base, catalog.get()).isEmpty()
                ? target.stored("t", layout.fromIndex()) + " = " + target.time(target.end())
                : "false";
        return !Sql.test(connection, "EXISTS (SELECT FROM " + target.name + " t WHERE (" + isMember + ") IS NOT TRUE)");
    }

    private boolean othersAreEmpty(Target base) throws SQLException {
        return !setup.hasVersions(
                targets.stream().filter(target -> !target.equals(base)).toList());
    }
}
