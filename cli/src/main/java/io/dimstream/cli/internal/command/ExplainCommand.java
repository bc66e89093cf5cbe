package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.explain.Story;
import io.dimstream.cli.internal.explain.SvgTimeline;
import io.dimstream.cli.internal.explain.TextTimeline;
import io.dimstream.cli.internal.pipeline.Corrections;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.topics.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "explain",
        description = "Draws a key's timeline: its changes by source, what each did, and its versions.")
public final class ExplainCommand extends ConnectedCommand {
    @Parameters(index = "1..*", arity = "1..*", paramLabel = "KEY", description = Arguments.KEY)
    private List<String> keyParts = new ArrayList<>();

    @Option(names = "--svg", paramLabel = "FILE", description = "Also draw it as a picture.")
    private @Nullable Path svg;

    public ExplainCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) {
        BusinessKey key = Arguments.key(definition, keyParts);
        Story story;
        try (Cluster cluster = connections.openKafka()) {
            Corrections state = new Corrections(definition, connections, cluster);
            String described = key.describe(definition.layout().key());
            if (state.isForgotten(key)) {
                throw new Failure(Failure.FAILED, described + " is forgotten");
            }
            List<Change> changes = state.stored(key).changes();
            if (changes.isEmpty()) {
                throw new Failure(
                        Failure.FAILED,
                        "the state has no change of " + described
                                + "; see `dimstream status` and `dimstream dead-letters`");
            }
            story = Story.of(definition, key, changes);
        }
        terminal.print(String.join("\n", TextTimeline.draw(story)));
        if (svg != null) {
            try {
                Files.writeString(svg, SvgTimeline.draw(story));
            } catch (IOException e) {
                throw Failure.wrongUsage(svg + ": cannot be written; give --svg a file in a directory that exists");
            }
        }
        return 0;
    }
}
