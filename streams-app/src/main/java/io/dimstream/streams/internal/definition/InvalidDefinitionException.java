package io.dimstream.streams.internal.definition;

/** The message has a line for each mistake. */
public final class InvalidDefinitionException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    InvalidDefinitionException(String message) {
        super(message);
    }
}
