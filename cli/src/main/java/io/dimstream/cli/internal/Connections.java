package io.dimstream.cli.internal;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.dimstream.connect.internal.sql.Database;
import io.dimstream.connect.internal.sql.SqlErrors;
import io.dimstream.schemas.internal.registry.RegistryTls;
import io.dimstream.streams.internal.text.FileProblems;
import io.dimstream.streams.internal.topics.AppSettings;
import io.dimstream.streams.internal.topics.Cluster;
import java.io.IOException;
import java.io.StringReader;
import java.net.UnknownHostException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** How to reach Kafka, Connect and PostgreSQL: a properties file, and the environment. */
public final class Connections {
    public static final String BOOTSTRAP_SERVERS = CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;
    public static final String CONNECT_URL = "connect.url";
    public static final String JDBC_URL = "jdbc.url";
    public static final String JDBC_USER = "jdbc.user";
    public static final String JDBC_PASSWORD = "jdbc.password";

    public static final String METRICS_LISTEN = "metrics.listen";

    /** What follows this prefix goes into the connector's configuration. */
    public static final String SINK_PREFIX = "sink.";

    private static final Pattern REFERENCE = Pattern.compile("\\$\\{\\w+:[^}]+}");
    private static final Map<String, Class<?>> PROVIDERS = Map.of(
            "env", EnvVarConfigProvider.class, "file", FileConfigProvider.class, "dir", DirectoryConfigProvider.class);
    private static final String OWN_VARIABLES = "DIMSTREAM_";
    private static final String KAFKA_VARIABLES = "KAFKA_";
    private static final int KAFKA_PATIENCE_MILLIS = 10_000;

    private final Properties settings;

    public Connections(Properties settings) {
        this.settings = settings;
    }

    /** The file wins over KAFKA_ variables, which may be meant for other tools, and DIMSTREAM_ variables over both. */
    public static Connections load(@Nullable Path file, Map<String, String> environment) {
        Properties settings = new Properties();
        variables(environment, KAFKA_VARIABLES).forEach((name, value) -> {
            if (AdminClientConfig.configNames().contains(name)) {
                settings.setProperty(name, value);
            }
        });
        if (file != null) {
            try {
                settings.load(new StringReader(Files.readString(file).replaceFirst("^\ufeff", "")));
            } catch (CharacterCodingException | IllegalArgumentException e) {
                throw Failure.wrongUsage(
                        file + ": is not a properties file in UTF-8; write one name=value on each line");
            } catch (IOException e) {
                throw Failure.wrongUsage(FileProblems.describe(file, e));
            }
        }
        variables(environment, OWN_VARIABLES)
                .forEach((name, value) -> settings.setProperty(
                        AppSettings.names().contains("dimstream." + name) ? "dimstream." + name : name, value));
        resolveReferences(settings);
        return new Connections(settings);
    }

    /** References such as ${file:PATH:KEY}, by Kafka's config providers. Those for the connector are left to its worker. */
    private static void resolveReferences(Properties settings) {
        Map<String, String> own = settings.stringPropertyNames().stream()
                .filter(name -> !name.startsWith(SINK_PREFIX))
                .collect(toMap(name -> name, settings::getProperty));
        List<String> referring = own.keySet().stream()
                .filter(name -> REFERENCE.matcher(settings.getProperty(name)).find())
                .toList();
        if (referring.isEmpty()) {
            return;
        }
        PROVIDERS.forEach((name, type) -> own.putIfAbsent("config.providers." + name + ".class", type.getName()));
        own.put(
                "config.providers",
                Stream.concat(
                                PROVIDERS.keySet().stream(),
                                Arrays.stream(
                                        own.getOrDefault("config.providers", "").split(",", -1)))
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .distinct()
                        .collect(joining(",")));
        Map<String, Object> resolved = new AbstractConfig(new ConfigDef(), own, false).originals();
        for (String name : referring) {
            String value = String.valueOf(resolved.get(name));
            if (value.equals(settings.getProperty(name))) {
                throw Failure.wrongUsage(
                        name
                                + " refers to something that no config provider has; check the provider's name, its path and the key");
            }
            // A file that holds one secret usually ends with a line break.
            settings.setProperty(name, value.replaceFirst("\\R\\z", ""));
        }
    }

    public static String variableFor(String setting) {
        return OWN_VARIABLES + setting.toUpperCase(Locale.ROOT).replace('.', '_');
    }

    public Optional<String> get(String name) {
        return Optional.ofNullable(settings.getProperty(name))
                .map(String::strip)
                .filter(value -> !value.isEmpty());
    }

    public String require(String name) {
        return get(name)
                .orElseThrow(() -> Failure.wrongUsage(
                        name + " is not set; put it in a file and pass --config FILE, or set " + variableFor(name)));
    }

    /** Everything that is not for Connect or PostgreSQL. */
    public Properties kafka() {
        Properties kafka = new Properties();
        for (String name : settings.stringPropertyNames()) {
            if (Stream.of("connect.", "jdbc.", METRICS_LISTEN, Logs.LEVEL, SINK_PREFIX)
                    .noneMatch(name::startsWith)) {
                kafka.setProperty(name, settings.getProperty(name));
            }
        }
        return kafka;
    }

    public SortedMap<String, String> sinkOverrides() {
        SortedMap<String, String> overrides = new TreeMap<>();
        for (String name : settings.stringPropertyNames()) {
            if (name.startsWith(SINK_PREFIX)) {
                overrides.put(name.substring(SINK_PREFIX.length()), settings.getProperty(name));
            }
        }
        return overrides;
    }

    /** Connect's trust store and client certificate have the same settings as the registry's, after "connect.". */
    public SSLContext connectTls() {
        return RegistryTls.context(
                settings.stringPropertyNames().stream()
                        .filter(name -> name.startsWith("connect.ssl."))
                        .collect(toMap(name -> name.replaceFirst("connect", "schema.registry"), settings::getProperty)),
                "connect.ssl");
    }

    /** Gives up after a few seconds, where Kafka's clients would wait in silence for a minute or for ever. */
    public Cluster openKafka() {
        require(BOOTSTRAP_SERVERS);
        Cluster cluster = null;
        try {
            cluster = new Cluster(kafka());
            Cluster.get(cluster.admin()
                    .describeCluster(new DescribeClusterOptions().timeoutMs(KAFKA_PATIENCE_MILLIS))
                    .clusterId());
            return cluster;
        } catch (ConfigException e) {
            throw e;
        } catch (KafkaException e) {
            if (cluster != null) {
                cluster.close();
            }
            throw Failure.of(e).isWrongUsage() ? Failure.of(e) : kafkaUnreachable(e);
        }
    }

    public Failure kafkaUnreachable(KafkaException e) {
        String reason = e instanceof TimeoutException
                ? "no answer"
                : String.valueOf(Failure.of(e).getMessage());
        return Failure.unreachable(
                "Kafka", require(BOOTSTRAP_SERVERS), reason, BOOTSTRAP_SERVERS + " and the security settings");
    }

    public Database database() {
        String url = require(JDBC_URL);
        if (!Database.isUrl(url)) {
            throw Failure.wrongUsage(
                    JDBC_URL + " must look like jdbc:postgresql://host:5432/database, with the login in " + JDBC_USER
                            + " and " + JDBC_PASSWORD);
        }
        return new Database(url, get(JDBC_USER).orElse(null), settings.getProperty(JDBC_PASSWORD));
    }

    public Connection openDatabase() {
        Database database = database();
        try {
            return database.connect();
        } catch (SQLException e) {
            throw databaseUnreachable(e);
        }
    }

    /** For an error on a connection that was open. */
    public Failure databaseFailure(SQLException e) {
        return SqlErrors.isTransient(e)
                ? databaseUnreachable(e)
                : new Failure(Failure.FAILED, "PostgreSQL at " + database().address() + ": " + SqlErrors.reason(e));
    }

    private Failure databaseUnreachable(SQLException e) {
        String reason = e.getCause() instanceof IOException io
                ? (io instanceof UnknownHostException ? "unknown host" : String.valueOf(io.getMessage()))
                : SqlErrors.reason(e);
        return Failure.unreachable(
                "PostgreSQL", database().address(), reason, JDBC_URL + ", " + JDBC_USER + " and " + JDBC_PASSWORD);
    }

    private static Map<String, String> variables(Map<String, String> environment, String prefix) {
        Map<String, String> found = new HashMap<>();
        environment.forEach((name, value) -> {
            if (name.startsWith(prefix)) {
                found.put(
                        name.substring(prefix.length()).toLowerCase(Locale.ROOT).replace('_', '.'), value);
            }
        });
        return found;
    }
}
