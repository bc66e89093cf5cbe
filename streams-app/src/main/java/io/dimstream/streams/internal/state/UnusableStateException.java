package io.dimstream.streams.internal.state;

/** Going on with the stored state would corrupt history. The message is for the operator. */
public final class UnusableStateException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private UnusableStateException(String message) {
        super(message);
    }

    static UnusableStateException newerFormat() {
        return new UnusableStateException("the state was written by a later version of Dimstream; run that version");
    }

    static UnusableStateException otherDefinition() {
        return new UnusableStateException("the state was built with another key, other sources or attributes, or other"
                + " history options; restore the definition, or give the dimension a new name to build it afresh");
    }
}
