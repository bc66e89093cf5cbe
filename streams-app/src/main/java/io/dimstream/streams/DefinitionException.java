package io.dimstream.streams;

/** A definition cannot be used. The message has a line for each mistake, with its place and the fix. */
public final class DefinitionException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    DefinitionException(String message) {
        super(message);
    }
}
