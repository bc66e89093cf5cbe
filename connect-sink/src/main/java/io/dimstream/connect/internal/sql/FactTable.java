package io.dimstream.connect.internal.sql;

import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Facts;
import io.dimstream.schemas.internal.layout.TableColumn;
import io.dimstream.schemas.internal.type.IntegerType;
import io.dimstream.schemas.internal.type.TextType;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** The SQL that finds and sets the references of one fact table, which it calls f. */
final class FactTable {
    private final Connection connection;
    private final Target history;
    private final Facts facts;
    private final Catalog catalog;
    private final String name;
    private final String reference;
    private final String referenceType;
    private final String surrogate;
    private final String unknown;

    FactTable(Connection connection, Target history, Facts facts) throws SQLException {
        this.connection = connection;
        this.history = history;
        this.facts = facts;
        this.name = Sql.quote(facts.table());
        this.reference = Sql.quote(facts.reference());
        this.catalog = Catalog.of(connection, facts.table())
                .orElseThrow(() -> new SQLException(
                        "there is no fact table " + facts.table() + "; create it, or mend its name under \"facts\""));
        String identity = history.table.identity();
        String column = identity != null ? identity : history.table.nameOf(Column.VERSION_ID.name());
        this.surrogate = "h." + Sql.quote(column);
        for (String needed :
                Stream.concat(facts.key().stream(), Stream.of(facts.time())).toList()) {
            if (!catalog.columns().containsKey(needed)) {
                throw new SQLException(facts.table() + " has no column " + needed + "; name one of "
                        + String.join(", ", catalog.columns().keySet()) + " in the fact's \"key\" or \"time\"");
            }
        }
        if (!catalog.columns().containsKey(facts.reference())) {
            throw new SQLException(
                    facts.table() + " lacks the column " + facts.reference() + ": ALTER TABLE " + name + " ADD COLUMN "
                            + reference + " " + history.catalog.column(column).type() + ";");
        }
        if (!catalog.column(facts.time()).base().matches("date|timestamp with(out)? time zone")) {
            throw new SQLException(facts.table() + " has " + facts.time() + " as "
                    + catalog.column(facts.time()).type() + "; name a date or timestamp column as the fact's \"time\"");
        }
        this.referenceType = "::" + catalog.column(facts.reference()).base();
        this.unknown = UnknownMember.find(connection, history, surrogate)
                        .map(Sql::literal)
                        .orElse("NULL")
                + referenceType;
    }

    /** All that its references depend on besides the versions. If this changes, every fact must be looked at. */
    String signature() {
        return catalog.oid() + " " + history.catalog.oid() + " " + wanted();
    }

    String wrongAmongAll() {
        return wrong("true");
    }

    String wrongAmongUnlinked() {
        return wrong("f." + reference + " IS NULL");
    }

    String wrongAmongClaimed(RelinkQueue queue) {
        return wrong("EXISTS (SELECT FROM " + queue.name + " q WHERE q.claimed AND "
                + Sql.join(
                        history.key(),
                        " AND ",
                        column -> "q.c" + column.index() + " = " + keyPart(column, Target.baseOf(column.type())))
                + ")");
    }

    /** Looks each reference up again, so a row that has changed or moved since it was found comes to no harm. */
    int link(long tableOid, List<String> rowIds) throws SQLException {
        return Sql.update(
                connection,
                "UPDATE " + name + " f SET " + reference + " = " + wanted()
                        + " WHERE f.tableoid = ?::oid AND f.ctid = ANY (?::tid[])",
                tableOid,
                connection.createArrayOf("text", rowIds.toArray()));
    }

    void unlink(Relation keys) throws SQLException {
        keys.update(
                connection,
                "UPDATE " + name + " f SET " + reference + " = " + unknown + " WHERE f." + reference + " IN (SELECT "
                        + surrogate + referenceType + " FROM " + history.name + " h, " + keys.sql() + " u WHERE "
                        + history.matches(history.key(), "h", "u") + ")");
    }

    SQLException explain(SQLException failure) {
        return SqlErrors.isTransient(failure)
                ? failure
                : new SQLException(
                        facts.table() + " cannot be linked: " + SqlErrors.reason(failure)
                                + "; check that its key, time and reference have fitting types",
                        failure.getSQLState());
    }

    private String wrong(String among) {
        return "SELECT f.tableoid::bigint, f.ctid::text FROM " + name + " f WHERE " + among + " AND f." + reference
                + " IS DISTINCT FROM " + wanted();
    }

    private String wanted() {
        String sameKey = Sql.join(
                history.key(),
                " AND ",
                column -> history.stored("h", column.index()) + " = "
                        + keyPart(column, history.catalog.column(column.name()).base()));
        return "coalesce((SELECT " + surrogate + referenceType + " FROM " + history.name + " h WHERE " + sameKey
                + " AND " + history.contains("h", "f." + Sql.quote(facts.time()) + "::timestamptz") + " ORDER BY "
                + history.stored("h", history.layout.fromIndex()) + " DESC LIMIT 1), " + unknown + ")";
    }

    /** Whole numbers and strings compare across their types, and a cast would only hide the fact's index. */
    private String keyPart(TableColumn column, String type) {
        Catalog.Found found = catalog.column(facts.key().get(column.index() - 1));
        boolean comparable = found.base().equals(type)
                || (found.category() == history.catalog.column(column.name()).category()
                        && (found.category() == 'S' || found.category() == 'N')
                        && (found.category() == 'S') == (column.type() instanceof TextType));
        String fact = "f." + Sql.quote(found.name());
        if (!comparable && found.category() == 'S' && column.type() instanceof IntegerType) {
            // A key such as n/a matches no member.
            return "CASE WHEN " + fact + " ~ '^ *-?[0-9]{1,18} *$' THEN " + fact + "::bigint END";
        }
        return fact + (comparable ? "" : "::" + type);
    }
}
