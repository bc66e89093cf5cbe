package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.input.SourceFile;
import io.dimstream.streams.internal.definition.Definition;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Parameters;

/** The definition, and the files that follow it. */
final class FileArguments extends DefinitionArgument {
    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "SOURCE=FILE",
            description = "A source's records, as CSV or JSON Lines. A source may be named more than once.")
    private List<String> arguments = new ArrayList<>();

    List<SourceFile> files(Definition definition) {
        return SourceFile.parse(definition, arguments);
    }
}
