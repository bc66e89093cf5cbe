package io.dimstream.connect.internal.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.bytes.ByteWriter;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Values;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOut;

/** PostgreSQL's binary COPY. It does not check types, so the caller must know that the table's are the layout's. */
final class BinaryCopy {
    private static final byte[] HEADER = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(ISO_8859_1);
    private static final int TRAILER = -1;
    private static final int CHUNK_BYTES = 64 * 1024;

    private BinaryCopy() {}

    static void into(Connection connection, String table, List<Column> columns, List<Tuple> rows) throws SQLException {
        CopyIn copy =
                api(connection).copyIn("COPY " + table + " (" + Sql.names(columns) + ") FROM STDIN (FORMAT binary)");
        try {
            ByteWriter out = new ByteWriter(2 * CHUNK_BYTES);
            out.write(HEADER);
            for (Tuple row : rows) {
                out.write(row.bytes());
                if (out.size() >= CHUNK_BYTES) {
                    copy.writeToCopy(out.array(), 0, out.size());
                    out.clear();
                }
            }
            out.writeShort(TRAILER);
            copy.writeToCopy(out.array(), 0, out.size());
            copy.endCopy();
        } finally {
            // An open COPY holds the connection's lock.
            if (copy.isActive()) {
                copy.cancelCopy();
            }
        }
    }

    /** If this fails, the connection can only be closed. */
    static void from(Connection connection, String query, Consumer<Values> action) throws SQLException {
        CopyOut copy = api(connection).copyOut("COPY (" + query + ") TO STDOUT (FORMAT binary)");
        int skipped = HEADER.length;
        // The server sends a message for each row.
        for (byte[] message = copy.readFromCopy(); message != null; message = copy.readFromCopy()) {
            ByteReader in = new ByteReader(message);
            in.read(skipped);
            skipped = 0;
            int size = in.readShort();
            if (size != TRAILER) {
                action.accept(Tuple.readValues(in, size));
            }
        }
    }

    private static CopyManager api(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI();
    }
}
