package io.dimstream.connect.internal.sql;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Table;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.VersionIds;
import io.dimstream.schemas.internal.type.ColumnTypes;
import io.dimstream.schemas.internal.type.TextType;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the commands read of a dimension's tables. The transaction is the caller's. */
public final class TableReader {
    /** How far the sink has come. */
    public record Written(
            Map<Integer, Position> positions, @Nullable Duration sinceLastWrite) {}

    private final Connection connection;
    private final Layout layout;
    private final Books books;

    public TableReader(Connection connection, Layout layout, String stream) {
        this.connection = connection;
        this.layout = layout;
        this.books = new Books(layout, stream);
    }

    public boolean exists(Table table) throws SQLException {
        return Catalog.exists(connection, table.name());
    }

    /** Whether every table exists, fits, and holds what the stored offsets say. */
    public boolean areInStep() throws SQLException {
        return Warehouse.inStep(connection, layout, books).isPresent();
    }

    /** The generation that the tables belong to. */
    public Optional<VersionTopic> topic() throws SQLException {
        return books.entry(connection).map(Books.Entry::topic);
    }

    /** The same, once a rebuild that is committing has succeeded or failed. */
    public Optional<VersionTopic> settledTopic() throws SQLException {
        books.lock(connection, false);
        return topic();
    }

    /** Positions count only while the tables are in step with them. */
    public Written written() throws SQLException {

        Offsets offsets = new Offsets(connection, books);
        return areInStep()
                ? new Written(offsets.read(), offsets.sinceLastWrite().orElse(null))
                : new Written(Map.of(), null);
    }

    /** What the sink would stop at. */
    public List<String> misfits() throws SQLException {
        List<String> misfits = new ArrayList<>();
        for (Table table : layout.tables()) {
            misfits.addAll(new TableSetup(connection, layout, table, books).foresee(false));
        }
        return misfits;
    }

    /** Every version as a whole row, in the order of the sorted pass. */
    public void readHistory(Consumer<Values> action) throws SQLException {
        read(target(layout.base()), row -> {
            if (row.get(0) == null) {
                row.set(
                        0,
                        VersionIds.of(
                                layout.keyOf(row), ColumnTypes.TIMESTAMPTZ.toMicros(row.require(layout.fromIndex()))));
            }
            action.accept(row);
        });
    }

    /** One table under its own column names, as PostgreSQL prints it. Returns the number of rows. */
    public long copyAsCsv(Table table, OutputStream out) throws SQLException, IOException {
        Target target = target(table);
        Database.allowLongStatements(connection);
        Sql.execute(connection, Sql.BULK_SETTINGS);
        return BinaryCopy.api(connection)
                .copyOut(
                        "COPY (SELECT * FROM " + target.name + " ORDER BY " + Sql.names(target.identifying())
                                + ") TO STDOUT (FORMAT csv, HEADER)",
                        out);
    }

    void read(Target target, Consumer<Values> action) throws SQLException {
        Database.allowLongStatements(connection);
        Sql.execute(connection, Sql.BULK_SETTINGS);
        List<Column> columns = layout.columns();
        String order = IntStream.rangeClosed(1, layout.fromIndex())
                .mapToObj(
                        index -> "c" + index + (columns.get(index).type() instanceof TextType ? " COLLATE \"C\"" : ""))
                .collect(joining(", "));
        BinaryCopy.from(
                connection,
                "SELECT * FROM " + target.wholeRows("true") + " r ORDER BY " + order + ", c" + layout.toIndex(),
                action);
    }

    /** Throws unless the table exists and fits. */
    Target target(Table table) throws SQLException {
        Catalog catalog = Catalog.of(connection, table.name())
                .orElseThrow(() -> new SQLException("there is no table " + table.name()
                        + "; the sink creates it, and so does `dimstream rebuild`"));
        List<String> differences = Fit.differences(layout, table, catalog);
        if (!differences.isEmpty()) {
            throw Fit.refusal(differences);
        }
        return new Target(
                layout,
                table,
                catalog,
                books.entry(connection).map(Books.Entry::adopted).orElse(false));
    }
}
