package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.Linker;
import io.dimstream.schemas.internal.layout.TableName;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "link", description = "Points each fact at the version that contains its time.")
public final class LinkCommand extends ConnectedCommand {
    private static final long PAUSE_MILLIS = 2000;

    @Option(names = "--watch", description = "Keep going, and wait out outages of the database.")
    private boolean watch;

    public LinkCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) throws SQLException {
        if (definition.facts().isEmpty()) {
            throw Failure.wrongUsage("the definition has no \"facts\"; list the fact tables there");
        }
        boolean first = true;
        do {
            try {
                boolean showAll = first;
                link(definition, connections).forEach((table, count) -> {
                    if (showAll || count > 0) {
                        terminal.print(table + ": set " + Terminal.count(count, "reference") + ".");
                    }
                });
                first = false;
            } catch (SQLException e) {
                waitOut(connections.databaseFailure(e), first);
            } catch (Failure e) {
                waitOut(e, first);
            }
            Utils.sleep(watch ? PAUSE_MILLIS : 0);
        } while (watch);
        return 0;
    }

    private void waitOut(Failure failure, boolean first) {
        if (first || !failure.isOutage()) {
            throw failure;
        }
        failure.report(terminal);
    }

    private Map<TableName, Long> link(Definition definition, Connections connections) throws SQLException {
        try (Connection reader = connections.openDatabase();
                Connection writer = connections.openDatabase()) {
            return new Linker(
                            reader,
                            writer,
                            definition.layout(),
                            definition.facts(),
                            Names.of(definition, connections.kafka()).stream())
                    .link(count -> terminal.progress(() -> "Set " + Terminal.count(count, "reference")));
        }
    }
}
