package io.dimstream.schemas.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.schemas.internal.type.Json;
import java.net.URLEncoder;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/** Avro schemas by Confluent's REST API. Each method throws {@link RegistryException} if the registry does not answer. */
public final class SchemaRegistry {
    private final RegistryHttp http;

    /** Takes the names of {@link RegistrySetting}. It connects to nothing yet. */
    public SchemaRegistry(Map<?, ?> config) {
        http = new RegistryHttp(config);
    }

    public void ping() {
        http.request("/subjects", null);
    }

    /** Gives the schema's id. A schema that the subject has already keeps its id. */
    public int register(String subject, Schema schema) {
        JsonNode body = Json.MAPPER.createObjectNode().put("schema", schema.toString());
        return http.request("/subjects/" + encode(subject) + "/versions", body)
                .orElseThrow()
                .path("id")
                .asInt();
    }

    /** Takes an Integer or a UUID. Throws {@link BadValueException} unless the registry has an Avro schema under it. */
    public Schema byId(Object id) {
        JsonNode answer = http.request((id instanceof UUID ? "/schemas/guids/" : "/schemas/ids/") + id, null)
                .orElseThrow(() -> new BadValueException("has the schema id " + id
                        + ", which the registry does not know; check that it is the registry that the producer uses"));
        String type = answer.path("schemaType").asText("AVRO");
        if (!type.equals("AVRO")) {
            throw new BadValueException(
                    "has the schema id " + id + ", which is " + type + "; produce Avro or plain JSON");
        }
        try {
            return parse(
                    answer, new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false), new HashSet<>());
        } catch (AvroRuntimeException e) {
            throw new BadValueException("has the schema id " + id + ", which is not valid Avro: " + e.getMessage());
        }
    }

    /** The schemas that it refers to come first, each once. */
    private Schema parse(JsonNode answer, Schema.Parser parser, Set<String> parsed) {
        for (JsonNode reference : answer.path("references")) {
            String path = "/subjects/" + encode(reference.path("subject").asText()) + "/versions/"
                    + reference.path("version").asInt();
            if (parsed.add(path)) {
                parse(
                        http.request(path + "?deleted=true", null)
                                .orElseThrow(() -> new BadValueException("has a schema that refers to "
                                        + reference.path("subject").asText()
                                        + ", which the registry does not know; register it")),
                        parser,
                        parsed);
            }
        }
        return parser.parse(answer.path("schema").asText());
    }

    private static String encode(String subject) {
        return URLEncoder.encode(subject, UTF_8).replace("+", "%20");
    }
}
