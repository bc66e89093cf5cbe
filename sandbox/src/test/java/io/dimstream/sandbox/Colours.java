package io.dimstream.sandbox;

import io.dimstream.sandbox.internal.Pipeline;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import io.dimstream.streams.testing.SourceRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A small dimension on the shared servers, whose changes a test writes as "id day colour". */
final class Colours implements AutoCloseable {
    final String name;
    final Path file;
    Definition definition;
    private Pipeline pipeline;

    Colours(String name, String more) throws IOException {
        this.name = name;
        this.file = Servers.sandbox().file(name + ".yaml");
        define(yaml(name) + more);
    }

    static String yaml(String name) {
        return "dimension: " + name + "\nkey: {id: int}\nsources:\n  core: {topic: " + name
                + ", time: at, delete_when: {colour: '-'}, attributes: {colour: text}}\n";
    }

    static List<SourceRecord> changes(String... changes) {
        return Arrays.stream(changes)
                .map(change -> change.split(" ", 3))
                .map(parts -> new SourceRecord(
                        "core",
                        "{\"id\": %s, \"at\": \"%s\", \"colour\": \"%s\", \"size\": 5}"
                                .formatted(
                                        parts[0], parts[1].length() > 2 ? parts[1] : "2024-01-" + parts[1], parts[2])))
                .toList();
    }

    void define(String yaml) throws IOException {
        definition = DefinitionReader.read(Files.writeString(file, yaml));
    }

    void redefine(String before, String after) throws IOException {
        define(Files.readString(file).replace(before, after));
    }

    void start() {
        pipeline = Servers.deploy(definition, Map.of());
        pipeline.startApplication();
    }

    /** Waits for the table, if the application runs. */
    void send(String... changes) throws Exception {
        Servers.feed(definition, changes(changes));
        catchUp();
    }

    void catchUp() {
        if (pipeline != null) {
            pipeline.awaitCaughtUp();
        }
    }

    void stop() {
        if (pipeline != null) {
            pipeline.close();
            pipeline = null;
        }
    }

    Servers.Result command(String command, String... more) throws Exception {
        return Servers.command(command, file, List.of(more));
    }

    String ok(String command, String... more) throws Exception {
        return Servers.ok(command, file, more);
    }

    /** Each as "id day colour", with any further attributes. */
    List<String> rows() throws IOException {
        return Servers.table(definition)
                .lines()
                .skip(1)
                .map(line -> line.split(",", 6))
                .map(row -> row[1] + " " + row[2].substring(8, 10) + " " + row[5])
                .toList();
    }

    @Override
    public void close() {
        stop();
        Servers.removeSink(definition);
    }
}
