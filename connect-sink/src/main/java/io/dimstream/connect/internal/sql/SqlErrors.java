package io.dimstream.connect.internal.sql;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** What PostgreSQL's error codes mean for the sink. */
public final class SqlErrors {
    /**
     * Connection lost, transaction rolled back, out of resources, shut down or cancelled, system error, lock not
     * available, read-only after a failover, idle for too long.
     */
    private static final List<String> TRANSIENT = List.of("08", "40", "53", "57", "58", "55P03", "25006", "25P03");

    private SqlErrors() {}

    public static boolean isTransient(SQLException e) {
        return TRANSIENT.stream().anyMatch(state(e)::startsWith) || e.getCause() instanceof IOException;
    }

    public static boolean isMissingTable(SQLException e) {
        return state(e).equals("42P01") || state(e).equals("3F000");
    }

    static boolean isDuplicate(SQLException e) {
        return state(e).equals("23505");
    }

    /** Bad data, a broken constraint, a limit, or an exception raised by the user's trigger. */
    static boolean isAboutARow(SQLException e) {
        return Stream.of("22", "23", "54", "P0").anyMatch(state(e)::startsWith);
    }

    /** The server's own words, without its detail, which repeats the row. */
    public static String reason(SQLException e) {
        ServerErrorMessage server = e instanceof PSQLException postgres ? postgres.getServerErrorMessage() : null;
        return String.valueOf(server != null ? server.getMessage() : e.getMessage());
    }

    private static String state(SQLException e) {
        return requireNonNullElse(e.getSQLState(), "");
    }
}
