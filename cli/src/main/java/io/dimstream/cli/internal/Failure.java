package io.dimstream.cli.internal;

import io.dimstream.schemas.internal.registry.RegistryException;
import io.dimstream.streams.internal.decode.StopException;
import io.dimstream.streams.internal.definition.InvalidDefinitionException;
import io.dimstream.streams.internal.file.UnusableFileException;
import io.dimstream.streams.internal.state.UnusableStateException;
import java.io.IOException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.connect.errors.RetriableException;

/** Ends a command with a message and an exit status, and no stack trace. */
public final class Failure extends RuntimeException {
    public static final int FAILED = 1;
    public static final int WRONG_USAGE = 2;
    public static final int UNREACHABLE = 3;

    private static final long serialVersionUID = 1L;

    private final int status;

    public Failure(int status, String message) {
        super(message);
        this.status = status;
    }

    public static Failure wrongUsage(String message) {
        return new Failure(WRONG_USAGE, message);
    }

    public static Failure unreachable(String service, String address, String reason, String setting) {
        return new Failure(
                UNREACHABLE,
                "cannot reach " + service + " at " + address + ": " + reason + "; check that it is running, and check "
                        + setting);
    }

    public static Failure of(Throwable thrown) {
        Throwable root = thrown;
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof Failure failure) {
                return failure;
            }
            if (cause instanceof RegistryException registry) {
                return new Failure(
                        registry.kind() == RegistryException.Kind.SETTINGS ? WRONG_USAGE : UNREACHABLE,
                        String.valueOf(cause.getMessage()));
            }
            if (cause instanceof IllegalArgumentException
                    && String.valueOf(cause.getMessage()).contains("JAAS config")) {
                // Kafka's message quotes part of the value, which may be the password.
                return wrongUsage(
                        "sasl.jaas.config is not valid; write it like: CLASS required username=\"...\" password=\"...\";");
            }
            if (cause instanceof StopException) {
                return new Failure(FAILED, String.valueOf(cause.getMessage()));
            }
            if (cause instanceof InvalidDefinitionException
                    || cause instanceof UnusableFileException
                    || cause instanceof UnusableStateException
                    || cause instanceof ConfigException) {
                return wrongUsage(String.valueOf(cause.getMessage()));
            }
            root = cause;
        }
        if (root instanceof RetriableException && !(root instanceof UnknownTopicOrPartitionException)) {
            return new Failure(
                    UNREACHABLE, "Kafka does not answer: " + root.getMessage() + "; check that it is running");
        }
        boolean expected = root instanceof IOException || root instanceof KafkaException;
        return new Failure(FAILED, expected ? String.valueOf(root.getMessage()) : root.toString());
    }

    boolean isWrongUsage() {
        return status == WRONG_USAGE;
    }

    public boolean isOutage() {
        return status == UNREACHABLE;
    }

    public int report(Terminal terminal) {
        String message = String.valueOf(getMessage());
        // Whoever read the output, such as head, has seen enough.
        if (!message.equals("Broken pipe")) {
            message.lines().forEach(line -> terminal.say("dimstream: " + line));
        }
        return status;
    }
}
