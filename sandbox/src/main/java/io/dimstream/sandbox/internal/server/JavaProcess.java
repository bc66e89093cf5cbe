package io.dimstream.sandbox.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A server in a JVM of its own, which ends with this one. It can be killed, paused and started again. */
public final class JavaProcess implements AutoCloseable {
    private final Path log;
    private final ProcessBuilder builder;
    private final Thread hook = new Thread(this::kill);
    private volatile @Nullable Process process;

    /** The arguments are Java's own. */
    public JavaProcess(Path log, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx512m"));
        command.addAll(arguments);
        this.log = log;
        builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        Runtime.getRuntime().addShutdownHook(hook);
    }

    /** A class on this JVM's class path. */
    public static JavaProcess of(Path log, String mainClass, String... arguments) {
        return new JavaProcess(
                log,
                Stream.concat(Stream.of("-cp", System.getProperty("java.class.path"), mainClass), Stream.of(arguments))
                        .toList());
    }

    public JavaProcess start() throws IOException {
        process = builder.start();
        return this;
    }

    public boolean isAlive() {
        Process running = process;
        return running != null && running.isAlive();
    }

    /** The end of its log, without stack frames. */
    public String lastWords() throws IOException {
        List<String> lines = new String(Files.readAllBytes(log), UTF_8)
                .lines()
                .filter(line -> !line.startsWith("\t"))
                .toList();
        return String.join("\n", lines.subList(Math.max(0, lines.size() - 8), lines.size()));
    }

    /** As kill -9 does. */
    public void kill() {
        Optional.ofNullable(process)
                .ifPresent(running -> running.destroyForcibly().onExit().join());
    }

    /** By SIGTERM. Returns the exit status. */
    public int stop() {
        Process running = requireNonNull(process);
        running.destroy();
        return running.onExit().join().exitValue();
    }

    /** For example STOP or CONT. */
    public void signal(String name) throws IOException {
        new ProcessBuilder(
                        "sh",
                        "-c",
                        "kill -" + name + " " + requireNonNull(process).pid())
                .start()
                .onExit()
                .join();
    }

    @Override
    public void close() {
        kill();
    }
}
