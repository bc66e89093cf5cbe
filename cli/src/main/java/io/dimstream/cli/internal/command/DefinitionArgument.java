package io.dimstream.cli.internal.command;

import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import java.nio.file.Path;
import picocli.CommandLine.Parameters;

/** The first argument of every command. */
class DefinitionArgument {
    @Parameters(index = "0", paramLabel = "DEF", description = "The dimension's definition, in YAML.")
    private Path file = Path.of("");

    Definition read() {
        return DefinitionReader.read(file);
    }
}
