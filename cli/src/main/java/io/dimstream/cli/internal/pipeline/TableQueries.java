package io.dimstream.cli.internal.pipeline;

import io.dimstream.cli.internal.Connections;
import io.dimstream.connect.internal.sql.TableReader;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.sql.Connection;
import java.sql.SQLException;

/** Reads a dimension's tables, each time on a connection of its own. */
public record TableQueries(Definition definition, Connections connections) {
    public interface Query<T> {
        T run(TableReader tables) throws SQLException;
    }

    public <T> T read(Query<T> query) {
        try (Connection connection = connections.openDatabase()) {
            return read(connection, query);
        } catch (SQLException e) {
            throw connections.databaseFailure(e);
        }
    }

    /** For a caller who asks again and again. */
    <T> T read(Connection connection, Query<T> query) {
        try {
            T result = query.run(new TableReader(
                    connection, definition.layout(), Names.of(definition, connections.kafka()).stream()));
            connection.rollback();
            return result;
        } catch (SQLException e) {
            throw connections.databaseFailure(e);
        }
    }
}
