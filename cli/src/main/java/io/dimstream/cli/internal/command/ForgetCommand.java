package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.pipeline.Corrections;
import io.dimstream.cli.internal.pipeline.DeadLetters;
import io.dimstream.connect.internal.sql.Erasure;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.replay.StoredChanges;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import io.dimstream.streams.internal.topics.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "forget",
        description = "Erases a key from the tables, the state and Dimstream's topics, and keeps it out from now on.")
public final class ForgetCommand extends ConnectedCommand {
    @Parameters(index = "1..*", arity = "1..*", paramLabel = "KEY", description = Arguments.KEY)
    private List<String> keyParts = new ArrayList<>();

    @Option(names = "--yes", description = "Go ahead. Without it, the command only says what would go.")
    private boolean yes;

    public ForgetCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws SQLException {
        BusinessKey key = Arguments.key(definition, keyParts);
        String described = key.describe(definition.layout().key());
        try (Cluster cluster = connections.openKafka();
                Connection database = connections.openDatabase()) {
            Corrections corrections = new Corrections(definition, connections, cluster);
            StoredChanges.OfKey stored = corrections.stored(key);
            String stream = Names.of(definition, cluster.config()).stream();
            // Uncommitted, this also shows whether a foreign key stands in the way.
            long rows = Erasure.erase(database, definition.layout(), definition.facts(), stream, key);
            String amount = Terminal.count(stored.changes().size(), "change") + " and " + Terminal.count(rows, "row")
                    + " of " + described;
            if (!yes) {
                throw Failure.wrongUsage("this would erase " + amount
                        + " for good, and keep the key out from now on. Nothing was changed. Add --yes to go ahead.");
            }
            Correction forget = new Correction.Forget(key.digest());
            corrections.send(key, forget, stored);
            database.commit();
            corrections.revoke(corrections.all().stream()
                    .filter(other -> other.digest().equals(forget.digest()) && !other.equals(forget))
                    .toList());
            long letters = new DeadLetters(definition, cluster).erase(key);
            terminal.print("Erased " + amount
                    + (letters == 0 ? "." : ", and " + Terminal.count(letters, "dead letter") + "."));
            // The second wait is for the rows of sources, which hear of it from the key.
            if (corrections.await(terminal) && (!definition.tracksRows() || corrections.await(terminal))) {
                corrections.purgeDelivered();
            } else {
                terminal.print(
                        "The state and the topics follow when `dimstream run` or `dimstream rebuild` next runs.");
            }
        }
        return 0;
    }
}
