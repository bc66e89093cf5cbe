package io.dimstream.cli.internal.rebuild;

import static java.util.stream.Collectors.groupingBy;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.Difference;
import io.dimstream.schemas.internal.layout.TableName;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The history that a rebuild would discard. It says how much, and throws unless the user has agreed.
 *
 * @param tablesKnowMore whether the state is lost, so that the tables may be the only record of some changes
 */
record Losses(boolean tablesKnowMore, boolean agreed, Terminal terminal) {
    static final String STATE_IS_LOST = "the state is lost and the source topics may lack earlier records";

    void requireConsent(List<Difference> differences, Predicate<TableName> isOurs) {
        Map<TableName, Long> rows = differences.stream()
                .filter(found ->
                        found.kind() != Difference.Kind.MISSING && (tablesKnowMore || !isOurs.test(found.table())))
                .collect(groupingBy(Difference::table, Collectors.summingLong(Difference::rows)));
        requireConsent(rows.entrySet().stream()
                .map(table ->
                        Terminal.count(table.getValue(), "row") + " of " + table.getKey() + ", removed or changed, as "
                                + (isOurs.test(table.getKey()) ? STATE_IS_LOST : "Dimstream did not write them")
                                + " (`dimstream adopt` would keep them)")
                .toList());
    }

    void requireConsent(List<String> losses) {
        if (!agreed && !losses.isEmpty()) {
            throw Failure.wrongUsage("this rebuild would discard history:\n  " + String.join("\n  ", losses)
                    + "\nNothing was changed. Add --yes to go ahead.");
        }
        losses.forEach(loss -> terminal.say("To be discarded: " + loss + "."));
    }
}
