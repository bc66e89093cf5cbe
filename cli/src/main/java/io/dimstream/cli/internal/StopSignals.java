package io.dimstream.cli.internal;

import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Makes SIGTERM and SIGINT a request to stop. After a shutdown hook the status would be 143, which reads as a failure.
 * It goes by reflection, as javac warns of the JDK's only API for signals, and that cannot be turned off.
 */
public final class StopSignals implements AutoCloseable {
    private final Map<String, Object> before = new HashMap<>();

    public StopSignals(Runnable stop) {
        Stream.of("TERM", "INT")
                .forEach(name -> before.put(
                        name,
                        handle(
                                name,
                                type -> Proxy.newProxyInstance(
                                        StopSignals.class.getClassLoader(),
                                        new Class<?>[] {type},
                                        (proxy, method, arguments) -> {
                                            stop.run();
                                            return null;
                                        }))));
    }

    @Override
    public void close() {
        before.forEach((name, handler) -> handle(name, type -> handler));
    }

    /** Returns the handler that the signal had. */
    private static Object handle(String name, Function<Class<?>, Object> handlerOfType) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            return signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance(name), handlerOfType.apply(handler));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this Java runtime lacks the module jdk.unsupported", e);
        }
    }
}
