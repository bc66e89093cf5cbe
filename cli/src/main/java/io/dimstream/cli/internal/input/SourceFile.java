package io.dimstream.cli.internal.input;

import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Failure;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.file.RecordFile;
import io.dimstream.streams.internal.text.FileProblems;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A file of one source's records, as the command line names it: SOURCE=FILE. */
public record SourceFile(Source source, Path path) {
    public static List<SourceFile> parse(Definition definition, List<String> arguments) {
        return arguments.stream().map(argument -> parse(definition, argument)).toList();
    }

    private static SourceFile parse(Definition definition, String argument) {
        String[] parts = argument.split("=", 2);
        String sources = definition.sources().stream().map(Source::name).collect(joining(", "));
        if (parts.length < 2 || parts[1].isEmpty()) {
            throw Failure.wrongUsage(argument + ": write SOURCE=FILE, where SOURCE is one of " + sources);
        }
        Source source = definition
                .source(parts[0])
                .orElseThrow(() -> Failure.wrongUsage(
                        argument + ": the definition has no source \"" + parts[0] + "\"; use one of " + sources));
        // A shell leaves the tilde alone after "=".
        Path path =
                Path.of(parts[1].startsWith("~/") ? System.getProperty("user.home") + parts[1].substring(1) : parts[1]);
        SourceFile file = new SourceFile(source, path);
        file.checkStart(definition);
        return file;
    }

    /** A wrong file should be found before any other has been fed. A pipe can be read only once, so it is spared. */
    private void checkStart(Definition definition) {
        if (Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path)) {
            return;
        }
        try (InputStream in = open()) {
            RecordFile.open(path, in, definition.readersOfTopic(source));
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    InputStream open() throws IOException {
        path.getFileSystem().provider().checkAccess(path, AccessMode.READ);
        // Files.newInputStream would try to seek in a pipe.
        return new FileInputStream(path.toFile());
    }

    Failure unreadable(IOException e) {
        return Failure.wrongUsage(FileProblems.describe(path, e));
    }
}
