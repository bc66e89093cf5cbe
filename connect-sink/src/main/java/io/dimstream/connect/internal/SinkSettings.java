package io.dimstream.connect.internal;

import io.dimstream.connect.internal.sql.Database;
import io.dimstream.schemas.internal.event.VersionTopic;
import io.dimstream.schemas.internal.layout.Layout;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.registry.RegistrySetting;
import io.dimstream.schemas.internal.type.BadValueException;
import java.net.URL;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The connector's settings. */
public record SinkSettings(Database database, Layout layout, VersionTopic topic, int batchSize, Duration linger) {
    public static final String URL = "connection.url";
    public static final String USER = "connection.user";
    public static final String PASSWORD = "connection.password";
    public static final String LAYOUT = "dimension.layout";
    public static final String TOPIC = "dimension.topic";
    public static final String BATCH_SIZE = "batch.size";
    public static final String LINGER = "linger.ms";

    /** The connector gives each task its number. */
    public static final String TASK = "dimstream.task";

    /** One of Connect's own settings, and the only value that is safe. */
    private record Demand(String name, String value, boolean isDefault, String reason) {}

    private static final String ISOLATION = "consumer.override.isolation.level";
    private static final List<Demand> DEMANDS = List.of(
            new Demand(ISOLATION, "read_committed", false, "events of aborted transactions would reach the table"),
            new Demand("errors.tolerance", "none", true, "a skipped event would leave a wrong row"));

    private static final String BYTES_CONVERTER = "org.apache.kafka.connect.converters.ByteArrayConverter";

    public static ConfigDef definition() {
        ConfigDef definition = new ConfigDef()
                .define(
                        URL,
                        ConfigDef.Type.STRING,
                        ConfigDef.NO_DEFAULT_VALUE,
                        SinkSettings::validateUrl,
                        ConfigDef.Importance.HIGH,
                        "The database, as in jdbc:postgresql://host:5432/warehouse. A table that names no schema goes in the connection's current one.")
                .define(USER, ConfigDef.Type.STRING, null, ConfigDef.Importance.HIGH, "The database user.")
                .define(PASSWORD, ConfigDef.Type.PASSWORD, null, ConfigDef.Importance.HIGH, "The user's password.")
                .define(
                        LAYOUT,
                        ConfigDef.Type.STRING,
                        ConfigDef.NO_DEFAULT_VALUE,
                        SinkSettings::validateLayout,
                        ConfigDef.Importance.HIGH,
                        "The dimension's columns and tables, as `dimstream sink` prints them.")
                .define(
                        TOPIC,
                        ConfigDef.Type.STRING,
                        ConfigDef.NO_DEFAULT_VALUE,
                        SinkSettings::validateTopic,
                        ConfigDef.Importance.HIGH,
                        "The version topic to start from. After a rebuild, the database names a later one.")
                .define(
                        BATCH_SIZE,
                        ConfigDef.Type.INT,
                        20_000,
                        ConfigDef.Range.atLeast(1),
                        ConfigDef.Importance.MEDIUM,
                        "A transaction is written once this many events are waiting. A group of events is never split.")
                .define(
                        LINGER,
                        ConfigDef.Type.LONG,
                        100,
                        ConfigDef.Range.between(0, 60_000),
                        ConfigDef.Importance.MEDIUM,
                        "The longest that an event waits for others to share its transaction, in milliseconds.");
        for (RegistrySetting setting : RegistrySetting.values()) {
            definition.define(
                    setting.key(),
                    setting.isSecret() ? ConfigDef.Type.PASSWORD : ConfigDef.Type.STRING,
                    null,
                    ConfigDef.Importance.LOW,
                    setting.documentation());
        }
        return definition;
    }

    /** Throws {@link ConfigException} for a wrong or unsafe setting. */
    public static SinkSettings of(Map<String, String> config) {
        List<ConfigValue> unsafe = unsafeConnectSettings(config);
        if (!unsafe.isEmpty()) {
            throw new ConfigException(unsafe.get(0).errorMessages().get(0));
        }
        AbstractConfig parsed = new AbstractConfig(definition(), config, false);
        Password password = parsed.getPassword(PASSWORD);
        return new SinkSettings(
                new Database(parsed.getString(URL), parsed.getString(USER), password == null ? null : password.value()),
                LayoutJson.read(parsed.getString(LAYOUT)),
                VersionTopic.named(parsed.getString(TOPIC)).orElseThrow(),
                parsed.getInt(BATCH_SIZE),
                Duration.ofMillis(parsed.getLong(LINGER)));
    }

    public static List<ConfigValue> unsafeConnectSettings(Map<String, String> config) {
        List<ConfigValue> unsafe = new ArrayList<>();
        for (Demand demand : DEMANDS) {
            String given = config.get(demand.name());
            if (given == null ? !demand.isDefault() : !given.strip().equalsIgnoreCase(demand.value())) {
                String message = "Set " + demand.name() + " to " + demand.value() + ": otherwise " + demand.reason();
                unsafe.add(new ConfigValue(demand.name(), given, List.of(), new ArrayList<>(List.of(message))));
            }
        }
        return unsafe;
    }

    /** The settings of Connect itself that the sink works best with. */
    public static Map<String, String> connectSettings() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("key.converter", BYTES_CONVERTER);
        settings.put("value.converter", BYTES_CONVERTER);
        settings.put(ISOLATION, "read_committed");
        settings.put("consumer.override.max.poll.records", "5000");
        // The application creates the topic, with settings that a broker's default would lack.
        settings.put("consumer.override.allow.auto.create.topics", "false");
        // A rebuild's new topic should be found within seconds.
        settings.put("consumer.override.metadata.max.age.ms", "2000");
        settings.put("consumer.override.heartbeat.interval.ms", "1000");
        // How long the partitions of a killed worker wait for a new owner.
        settings.put("consumer.override.session.timeout.ms", "10000");
        return settings;
    }

    private static void validateUrl(String name, @Nullable Object url) {
        if (url == null || !Database.isUrl(url.toString())) {
            // The value is left out, as it may hold a password.
            throw new ConfigException(name + " must look like jdbc:postgresql://host:5432/database");
        }
    }

    private static void validateLayout(String name, @Nullable Object layout) {
        try {
            LayoutJson.read(String.valueOf(layout));
        } catch (BadValueException e) {
            throw new ConfigException(name + " " + e.reason() + "; take it from the output of `dimstream sink`");
        }
    }

    private static void validateTopic(String name, @Nullable Object topic) {
        if (VersionTopic.named(String.valueOf(topic)).isEmpty()) {
            throw new ConfigException(
                    name + " is not the name of a version topic; take it from the output of `dimstream sink`");
        }
    }
}
