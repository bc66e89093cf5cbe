package io.dimstream.streams.internal.decode;

/** A record that can be neither used nor set aside, because the history would be wrong without a decision. */
public final class StopException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public StopException(String message) {
        super(message);
    }
}
