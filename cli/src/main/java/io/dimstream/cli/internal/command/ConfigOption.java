package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of every command that connects. */
final class ConfigOption {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description =
                    "Connection properties: bootstrap.servers and other Kafka settings, connect.url, jdbc.url, jdbc.user, jdbc.password."
                            + " Variables such as DIMSTREAM_JDBC_PASSWORD override them.")
    private @Nullable Path file;

    boolean isGiven() {
        return file != null;
    }

    Connections read() {
        return Connections.load(file, System.getenv());
    }
}
