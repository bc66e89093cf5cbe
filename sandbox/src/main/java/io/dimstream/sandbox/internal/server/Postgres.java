package io.dimstream.sandbox.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.dimstream.cli.internal.Failure;
import io.dimstream.connect.internal.sql.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL server in a child process, with its defaults for durability. */
public final class Postgres implements AutoCloseable {
    public static final String USER = "dimstream";
    public static final String DATABASE = "postgres";

    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final Path directory;
    private final int port;
    private final Path log;
    private final PostgresPrograms programs;
    private final Database database;
    private @Nullable Process server;

    public Postgres(Path directory, int port, Path log) throws IOException, InterruptedException {
        this.directory = Files.createDirectories(directory);
        this.port = port;
        this.log = log;
        Path version = directory.resolve("data/PG_VERSION");
        programs = PostgresPrograms.find(
                Files.exists(version)
                        ? OptionalInt.of(
                                Integer.parseInt(Files.readString(version).strip()))
                        : OptionalInt.empty());
        database = new Database("jdbc:postgresql://" + Ports.address(port) + "/" + DATABASE, USER, password());
    }

    public Database database() {
        return database;
    }

    /** Returns once the server takes connections. */
    public void start() throws IOException, InterruptedException {
        if (!Files.exists(directory.resolve("data"))) {
            initialise();
        }
        List<String> command = new ArrayList<>(List.of(programs.program("postgres"), "-D", inside("data")));
        Stream.of(
                        "listen_addresses=" + Ports.HOST,
                        "port=" + port,
                        "unix_socket_directories=",
                        "shared_buffers=256MB",
                        "max_wal_size=4GB",
                        "wal_level=logical")
                .forEach(setting -> command.addAll(List.of("-c", setting)));
        Process started = launch(true, command);
        server = started;
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!answers()) {
            if (!started.isAlive() || System.nanoTime() - deadline > 0) {
                throw failure("did not start");
            }
            Thread.sleep(50);
        }
    }

    /** As kill -9 of all its processes does. It can be started again. */
    public void kill() throws IOException {
        long pid = Long.parseLong(
                Files.readAllLines(directory.resolve("data/postmaster.pid")).get(0));
        ProcessHandle postmaster = requireNonNull(server)
                .descendants()
                .filter(process -> process.pid() == pid)
                .findFirst()
                .orElseThrow();
        List<ProcessHandle> all =
                Stream.concat(Stream.of(postmaster), postmaster.descendants()).toList();
        all.forEach(ProcessHandle::destroyForcibly);
        stop();
    }

    /** It can be started again. */
    public void stop() throws IOException {
        if (server != null) {
            server.getOutputStream().close();
            server.onExit().join();
            server = null;
        }
    }

    @Override
    public void close() throws IOException {
        try (programs) {
            stop();
        }
    }

    private String password() throws IOException {
        Path file = directory.resolve("password");
        if (!Files.exists(file)) {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
            Files.writeString(file, UUID.randomUUID().toString());
        }
        return Files.readString(file);
    }

    /** Under another name until it is whole, so that an interrupted start leaves nothing in the way. */
    private void initialise() throws IOException, InterruptedException {
        PostgresUser.give(directory);
        PostgresUser.give(directory.resolve("password"));
        Utils.delete(directory.resolve("new").toFile());
        List<String> command = List.of(
                programs.program("initdb"),
                "-D",
                inside("new"),
                "--username=" + USER,
                "--pwfile=" + inside("password"),
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync");
        if (launch(false, command).waitFor() != 0) {
            throw failure("could not create its data directory");
        }
        Files.move(directory.resolve("new"), directory.resolve("data"));
    }

    private String inside(String name) {
        return PostgresUser.nameFor(directory).resolve(name).toString();
    }

    private Process launch(boolean isServer, List<String> command) throws IOException {
        return PostgresUser.command(directory, isServer, command)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
    }

    private boolean answers() {
        try (Connection connection = database.connect()) {
            return connection.isValid(0);
        } catch (SQLException e) {
            return false;
        }
    }

    private Failure failure(String what) throws IOException {
        List<String> lines = new String(Files.readAllBytes(log), UTF_8).lines().toList();
        return new Failure(
                Failure.FAILED,
                "PostgreSQL " + what + ". Its last words:\n"
                        + String.join("\n", lines.subList(Math.max(0, lines.size() - 5), lines.size())));
    }
}
