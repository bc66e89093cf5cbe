package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.layout.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Brings a dimension's tables into step with the definition, in a transaction that has them to itself. */
final class Setup {
    /** "dimstrea" in ASCII. Dimensions take this lock to create what they share one at a time. */
    private static final long SHARED_OBJECTS_LOCK = 0x64696d7374726561L;

    private final Connection connection;
    private final Layout layout;
    private final Books books;
    private final List<TableSetup> tables;

    Setup(Connection connection, Layout layout, Books books) {
        this.connection = connection;
        this.layout = layout;
        this.books = books;
        this.tables = layout.tables().stream()
                .map(table -> new TableSetup(connection, layout, table, books))
                .toList();
    }

    /** For the sink. A table that is new or emptied is filled from another if one has everything, and else from the topic. */
    Warehouse resume(VersionTopic deployed) throws SQLException {
        books.lock(connection, true);
        String described = LayoutJson.write(layout);
        Books.Entry before = books.entry(connection).orElse(null);
        if (before == null) {
            // Rows that were written under books elsewhere may be adopted ones, and are newer than the first events.
            boolean filled = false;
            for (TableSetup table : tables) {
                filled |= table.wasFilledUnderOtherBooks();
            }
            before = new Books.Entry(
                    deployed,
                    described,
                    "",
                    filled,
                    filled ? System.currentTimeMillis() + Position.CLOCK_SKEW_MILLIS : 0);
        }
        if (deployed.generation() < before.topic().generation() && described.equals(before.superseded())) {
            throw new SQLException(
                    "the dimension was rebuilt under another definition; deploy the sink from that one, with `dimstream sink DEF --deploy`");
        }
        List<Target> targets = prepare(false, before.adopted());
        Optional<Target> whole = IntStream.range(0, targets.size())
                .filter(i -> tables.get(i).isInStep() && targets.get(i).table.holdsEverything(layout))
                .mapToObj(targets::get)
                .findFirst();
        boolean skipsARebuild = deployed.generation() > before.topic().generation();
        if (skipsARebuild && hasVersions(targets)) {
            throw new SQLException("the tables hold generation "
                    + before.topic().generation() + " of the dimension, which is now at generation "
                    + deployed.generation() + "; run `dimstream rebuild` on this database, or truncate the tables");
        }
        long replayingUntil = before.replayingUntil();
        if (whole.isEmpty() || skipsARebuild) {
            boolean hadWritten = new Offsets(connection, books).clear();
            replayingUntil = !hasVersions(targets)
                    ? 0
                    : hadWritten ? System.currentTimeMillis() + Position.CLOCK_SKEW_MILLIS : replayingUntil;
        }
        Books.Entry entry = new Books.Entry(
                skipsARebuild ? deployed : before.topic(),
                described,
                before.superseded(),
                before.adopted(),
                replayingUntil);
        Warehouse warehouse = new Warehouse(layout, entry, targets);
        if (whole.isPresent()) {
            fill(warehouse, whole.get());
        }
        books.save(connection, entry);
        books.register(connection, targets, described);
        return warehouse;
    }

    /** Creates and alters. Throws with every difference that is left. */
    List<Target> prepare(boolean rebuilding, boolean adopted) throws SQLException {
        createShared();
        List<String> differences = new ArrayList<>();
        for (TableSetup table : tables) {
            differences.addAll(table.prepare(rebuilding));
        }
        if (!differences.isEmpty()) {
            throw Fit.refusal(differences);
        }
        List<Target> targets = new ArrayList<>();
        for (TableSetup table : tables) {
            targets.add(table.finish(adopted));
        }
        if (targets.stream().map(target -> target.catalog.oid()).distinct().count() < targets.size()) {
            throw new SQLException(
                    "two of the definition's tables are one and the same, with and without its schema; remove one");
        }
        return targets;
    }

    /** Throws for a table that does not fit and that {@link #prepare} would not alter. */
    void requireFitIfUnchanged() throws SQLException {
        List<String> differences = new ArrayList<>();
        for (TableSetup table : tables) {
            if (table.earlierLayout().map(layout::equals).orElse(true)) {
                differences.addAll(table.foresee(true));
            }
        }
        if (!differences.isEmpty()) {
            throw Fit.refusal(differences);
        }
    }

    /** The rows that {@link #prepare} deleted because the key has changed. */
    List<Difference> emptiedForAnotherKey() {
        return tables.stream().flatMap(table -> table.emptied().stream()).toList();
    }

    /** Whether Dimstream has written to this table before. Call it after {@link #prepare}. */
    boolean isOurs(Table table) {
        return tables.get(layout.tables().indexOf(table)).isOurs();
    }

    private void fill(Warehouse warehouse, Target whole) throws SQLException {
        for (int i = 0; i < tables.size(); i++) {
            Target target = warehouse.targets().get(i);
            if (!tables.get(i).isInStep()) {
                new TableWriter(connection, target).reconcile(new Versions.InTable(whole));
                RelinkQueue queue = new RelinkQueue(connection, layout);
                if (target.table.equals(layout.firstHistory()) && queue.exists()) {
                    queue.add(Relation.of(warehouse.versions().all()));
                }
            }
        }
    }

    boolean hasVersions(List<Target> targets) throws SQLException {
        return !targets.isEmpty()
                && Sql.test(
                        connection,
                        Sql.join(
                                targets,
                                " OR ",
                                target -> "EXISTS (SELECT FROM " + target.name + " t WHERE " + target.isVersion("t")
                                        + ")"));
    }

    private void createShared() throws SQLException {
        List<String> statements = new ArrayList<>();
        for (Table table : layout.tables()) {
            String schema = table.name().schema();
            if (schema != null && Sql.test(connection, "to_regnamespace(?) IS NULL", Sql.quote(schema))) {
                statements.add("CREATE SCHEMA IF NOT EXISTS " + Sql.quote(schema));
            }
        }
        if (!books.exist(connection)) {
            statements.addAll(books.ddl());
        }
        if (!statements.isEmpty()) {
            Sql.execute(connection, "SELECT pg_advisory_xact_lock(" + SHARED_OBJECTS_LOCK + ")");
            Sql.define(connection, statements);
        }
    }
}
