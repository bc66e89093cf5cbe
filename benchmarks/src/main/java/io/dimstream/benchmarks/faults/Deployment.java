package io.dimstream.benchmarks.faults;

import static java.util.Objects.requireNonNull;

import io.dimstream.cli.Main;
import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.sandbox.internal.Pipeline;
import io.dimstream.sandbox.internal.server.Apicurio;
import io.dimstream.sandbox.internal.server.Broker;
import io.dimstream.sandbox.internal.server.JavaProcess;
import io.dimstream.sandbox.internal.server.Ports;
import io.dimstream.sandbox.internal.server.Postgres;
import io.dimstream.sandbox.internal.server.WorkerProcess;
import io.dimstream.schemas.internal.registry.RegistrySetting;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.DefinitionReader;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.utils.Utils;

/** A broker, PostgreSQL, a registry, two Connect workers and the application, each in a process of its own. */
final class Deployment implements AutoCloseable {
    final Definition definition = DefinitionReader.parse("faults.yaml", Traffic.DEFINITION);
    final Postgres postgres;
    final JavaProcess broker;
    final Proxy toDatabase;
    final Proxy toRegistry;
    final List<WorkerProcess> workers = new ArrayList<>();

    /** The third runs only while the application is scaled up. */
    final List<JavaProcess> instances = new ArrayList<>();

    /** The last line of each instance that ended by itself, until it has been reported. */
    final List<String> endings = new ArrayList<>();

    /** For the harness itself, which reaches PostgreSQL directly. */
    final Connections connections;

    private final Path directory;
    private final Deque<AutoCloseable> started = new ArrayDeque<>();

    Deployment(Path directory, Path unpackedRegistry) throws Exception {
        this.directory = directory;
        Ports ports = Ports.choose(directory.resolve("ports"));
        String kafka = Ports.address(ports.broker());
        try {
            broker = keep(JavaProcess.of(
                            directory.resolve("broker.log"),
                            Broker.class.getName(),
                            directory.resolve("kafka").toString(),
                            Integer.toString(ports.broker()),
                            Integer.toString(ports.controller()))
                    .start());
            postgres = keep(
                    new Postgres(directory.resolve("postgres"), ports.postgres(), directory.resolve("postgres.log")));
            postgres.start();
            toDatabase = keep(new Proxy(ports.postgres()));
            Apicurio registry = keep(Apicurio.start(unpackedRegistry, directory.resolve("registry.log")));
            int registryPort = URI.create(registry.address()).getPort();
            toRegistry = keep(new Proxy(registryPort));
            for (int i = 0; i < 2; i++) {
                workers.add(keep(WorkerProcess.start(
                        directory,
                        kafka,
                        List.of("-Ddimstream.log.level=WARN", "-cp", System.getProperty("java.class.path")),
                        Map.of())));
            }
            Properties settings = new Properties();
            settings.put(Connections.BOOTSTRAP_SERVERS, kafka);
            settings.put(
                    RegistrySetting.URL.key(), registry.url().replace(":" + registryPort, ":" + toRegistry.port()));
            for (int i = 0; i < 3; i++) {
                Path config = Files.write(
                        directory.resolve("run-" + i + ".properties"),
                        Stream.concat(
                                        settings.entrySet().stream().map(Object::toString),
                                        Stream.of("state.dir=" + state(i), "metrics.listen=0", "num.stream.threads=1"))
                                .toList());
                instances.add(keep(JavaProcess.of(
                        directory.resolve("run-" + i + ".log"),
                        Main.class.getName(),
                        "run",
                        Files.writeString(directory.resolve("faults.yaml"), Traffic.DEFINITION)
                                .toString(),
                        "--config",
                        config.toString())));
            }
            settings.put(Connections.CONNECT_URL, workers.get(0).url());
            settings.put(Connections.JDBC_URL, postgres.database().url());
            settings.put(Connections.JDBC_USER, Postgres.USER);
            settings.put(
                    Connections.JDBC_PASSWORD,
                    requireNonNull(postgres.database().password()));
            settings.put(
                    "sink.connection.url",
                    postgres.database().url().replace(":" + ports.postgres(), ":" + toDatabase.port()));
            settings.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, "600000");
            connections = new Connections(settings);
        } catch (Exception e) {
            close();
            throw e;
        }
    }

    void start(Terminal terminal) throws Exception {
        for (WorkerProcess worker : workers) {
            worker.awaitReady();
        }
        new Pipeline(definition, connections, terminal).deploySink();
        instances.get(0).start();
        instances.get(1).start();
    }

    Path state(int instance) {
        return directory.resolve("state-" + instance);
    }

    /** As a supervisor would, for the two instances. */
    void restartEnded() throws IOException {
        for (JavaProcess instance : instances.subList(0, 2)) {
            if (!instance.isAlive()) {
                String log = instance.lastWords();
                endings.add(log.substring(log.lastIndexOf('\n') + 1));
                instance.start();
            }
        }
    }

    @Override
    public void close() {
        started.forEach(part -> Utils.closeQuietly(part, "part of the deployment"));
    }

    private <T extends AutoCloseable> T keep(T part) {
        started.push(part);
        return part;
    }
}
