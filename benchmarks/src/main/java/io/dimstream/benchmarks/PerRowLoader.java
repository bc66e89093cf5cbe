package io.dimstream.benchmarks;

import static java.util.stream.Collectors.joining;

import io.dimstream.schemas.internal.bytes.BigEndian;
import io.dimstream.schemas.internal.bytes.ByteReader;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.layout.VersionIds;
import io.dimstream.schemas.internal.type.Micros;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/**
 * The usual loader: for each change, look up the current row, close it and insert its successor. It has prepared
 * statements, batched commits, and its changes already parsed and in memory.
 */
final class PerRowLoader implements AutoCloseable {
    private static final int CHANGES_PER_COMMIT = 1000;
    private static final int ATTRIBUTES = 3 * Workload.SOURCES;
    private static final int[] SQL_TYPES = {Types.VARCHAR, Types.INTEGER, Types.BIGINT};

    private final Connection connection;
    private final Layout layout;
    private final PreparedStatement lookUp;
    private final PreparedStatement close;
    private final PreparedStatement insert;

    /** The table must exist. */
    PerRowLoader(Connection connection, Layout layout) throws SQLException {
        this.connection = connection;
        this.layout = layout;
        String table = layout.tableName();
        String attributes = layout.payload().stream().map(Column::name).collect(joining(", "));
        lookUp = connection.prepareStatement(
                "SELECT " + attributes + ", from_ts FROM " + table + " WHERE id = ? ORDER BY from_ts DESC LIMIT 1");
        close = connection.prepareStatement(
                "UPDATE " + table + " SET to_ts = ?, is_current = false WHERE id = ? AND from_ts = ?");
        insert = connection.prepareStatement(
                "INSERT INTO " + table + " VALUES (?, ?, ?, ?, true" + ", ?".repeat(ATTRIBUTES) + ")");
    }

    void load(List<Workload.Entry> entries) throws SQLException {
        for (int i = 0; i < entries.size(); i++) {
            apply(entries.get(i));
            if ((i + 1) % CHANGES_PER_COMMIT == 0) {
                connection.commit();
            }
        }
        connection.commit();
    }

    @Override
    public void close() throws SQLException {
        lookUp.close();
        close.close();
        insert.close();
    }

    private void apply(Workload.Entry entry) throws SQLException {
        Object[] current = new Object[ATTRIBUTES];
        OffsetDateTime currentFrom = null;
        lookUp.setLong(1, entry.key());
        try (ResultSet row = lookUp.executeQuery()) {
            if (row.next()) {
                for (int i = 0; i < ATTRIBUTES; i++) {
                    current[i] = row.getObject(i + 1);
                }
                currentFrom = row.getObject(ATTRIBUTES + 1, OffsetDateTime.class);
            }
        }
        Object[] next = current.clone();
        System.arraycopy(new Object[] {entry.label(), entry.level(), entry.amount()}, 0, next, 3 * entry.source(), 3);
        if (Arrays.equals(current, next)) {
            return;
        }
        if (currentFrom != null) {
            close.setObject(1, time(entry.instant()));
            close.setLong(2, entry.key());
            close.setObject(3, currentFrom);
            close.executeUpdate();
        }
        insert.setObject(1, versionId(entry));
        insert.setLong(2, entry.key());
        insert.setObject(3, time(entry.instant()));
        insert.setObject(4, time(layout.end()));
        for (int i = 0; i < ATTRIBUTES; i++) {
            insert.setObject(5 + i, next[i], SQL_TYPES[i % 3]);
        }
        insert.executeUpdate();
    }

    private UUID versionId(Workload.Entry entry) {
        Values key = new Values(1);
        key.set(0, BigEndian.ofLong(entry.key()));
        ByteReader id = new ByteReader(VersionIds.of(BusinessKey.of(layout.key(), key), entry.instant()));
        return new UUID(id.readLong(), id.readLong());
    }

    private static OffsetDateTime time(long micros) {
        return Micros.toInstant(micros).atOffset(ZoneOffset.UTC);
    }
}
