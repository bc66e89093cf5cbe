package io.dimstream.streams.internal.state;

/** Going on with the stored state would corrupt history. The message is for the operator. */
public final class UnusableStateException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private static final String AFRESH = "give the dimension a new name to build it afresh from the source topics";

    private UnusableStateException(String message) {
        super(message);
    }

    public static UnusableStateException newerFormat() {
        return new UnusableStateException("the state was written by a later version of Dimstream; run that version");
    }

    public static UnusableStateException otherDefinition() {
        return new UnusableStateException(
                "the state was built with another key, other sources or attributes, another order of them, or other history options; restore the definition, or "
                        + AFRESH);
    }

    public static UnusableStateException withoutEvents(String versionTopic) {
        return new UnusableStateException(versionTopic
                + " has been deleted since the state was built, and a new one would lack the earlier events; keep the table as it is, and "
                + AFRESH);
    }

    public static UnusableStateException withoutState(String versionTopic) {
        return new UnusableStateException("the application's state is gone, but " + versionTopic
                + " still has its events; keep the table as it is, and " + AFRESH);
    }
}
