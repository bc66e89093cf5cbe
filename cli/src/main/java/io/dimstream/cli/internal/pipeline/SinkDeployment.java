package io.dimstream.cli.internal.pipeline;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.dimstream.cli.internal.Connections;
import io.dimstream.connect.DimstreamSinkConnector;
import io.dimstream.connect.internal.SinkSettings;
import io.dimstream.connect.internal.sql.Database;
import io.dimstream.schemas.internal.layout.LayoutJson;
import io.dimstream.schemas.internal.registry.RegistrySetting;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The connector that writes a dimension, under the name that Connect knows it by. */
public record SinkDeployment(String name, Map<String, String> config) {
    private static final Pattern SECRET_NAME =
            Pattern.compile("(?i).*(password|secret|token|jaas|user\\.info|keystore\\.key).*");
    private static final Pattern SECRET_IN_URL = Pattern.compile("(?i)([?&](\\w*password)=)[^&]*");

    /** A connection setting that is not given becomes a reference to the worker's environment. */
    public static SinkDeployment of(Definition definition, Connections connections) {
        return of(definition, connections, Names.of(definition, connections.kafka()));
    }

    /** The names are those of the live generation. */
    public static SinkDeployment of(Definition definition, Connections connections, Names names) {
        Map<String, String> config = new LinkedHashMap<>();
        config.put("connector.class", DimstreamSinkConnector.class.getName());
        config.put("tasks.max", "2");
        config.put("topics.regex", names.versions().anyGeneration());
        if (connections.get(Connections.JDBC_URL).isPresent()) {
            Database database = connections.database();
            config.put(SinkSettings.URL, database.url());
            config.computeIfAbsent(SinkSettings.USER, name -> database.user());
            config.computeIfAbsent(SinkSettings.PASSWORD, name -> database.password());
        } else {
            config.put(SinkSettings.URL, reference(Connections.JDBC_URL));
            config.put(SinkSettings.USER, reference(Connections.JDBC_USER));
            config.put(SinkSettings.PASSWORD, reference(Connections.JDBC_PASSWORD));
        }
        config.put(SinkSettings.LAYOUT, LayoutJson.write(definition.layout()));
        config.put(SinkSettings.TOPIC, names.versionTopic());
        for (RegistrySetting setting : RegistrySetting.values()) {
            setting.in(connections.kafka()).ifPresent(value -> config.put(setting.key(), value));
        }
        config.putAll(SinkSettings.connectSettings());
        config.putAll(connections.sinkOverrides());
        return new SinkDeployment(names.connector(), config);
    }

    /** As Connect's POST /connectors takes it, with each secret replaced by a reference to the worker's environment. */
    public String toPrintableJson() {
        ObjectNode json = Json.MAPPER.createObjectNode().put("name", name);
        ObjectNode settings = json.putObject("config");
        config.forEach((setting, value) -> settings.put(setting, withoutSecrets(setting, value)));
        return json.toPrettyString();
    }

    /** As Strimzi's KafkaConnector resource, with secrets replaced likewise. JSON's strings are YAML's too. */
    public String toStrimziYaml(String connectCluster) {
        Map<String, String> rest = new LinkedHashMap<>(config);
        StringBuilder yaml = new StringBuilder("""
                apiVersion: kafka.strimzi.io/v1
                kind: KafkaConnector
                metadata:
                  name: %s
                  labels:
                    strimzi.io/cluster: %s
                spec:
                  class: %s
                  tasksMax: %s
                  config:""".formatted(
                name, TextNode.valueOf(connectCluster), rest.remove("connector.class"), rest.remove("tasks.max")));
        rest.forEach((setting, value) -> yaml.append("\n    ")
                .append(setting)
                .append(": ")
                .append(TextNode.valueOf(withoutSecrets(setting, value))));
        return yaml.toString();
    }

    @Override
    public String toString() {
        return name;
    }

    private static String withoutSecrets(String setting, String value) {
        if (value.matches("\\$\\{[^}]*}")) {
            return value;
        }
        if (SECRET_NAME.matcher(setting).matches()) {
            return reference(setting.equals(SinkSettings.PASSWORD) ? Connections.JDBC_PASSWORD : setting);
        }
        String withoutLogin = !setting.endsWith("registry.url")
                ? value
                : value.replaceAll(
                        "://[^,]*@",
                        Matcher.quoteReplacement("://" + reference(RegistrySetting.BASIC_LOGIN.key()) + "@"));
        return SECRET_IN_URL
                .matcher(withoutLogin)
                .replaceAll(secret -> Matcher.quoteReplacement(secret.group(1) + reference("jdbc." + secret.group(2))));
    }

    private static String reference(String setting) {
        return "${env:" + Connections.variableFor(setting) + "}";
    }
}
