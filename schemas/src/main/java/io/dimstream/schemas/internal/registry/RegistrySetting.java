package io.dimstream.schemas.internal.registry;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The settings of the registry client, under the names that Confluent's clients use. */
public enum RegistrySetting {
    URL("schema.registry.url", false, "The Schema Registry; several addresses are separated by commas."),
    BASIC_SOURCE("basic.auth.credentials.source", false, "USER_INFO, or URL for a login within the address."),
    BASIC_LOGIN("basic.auth.user.info", true, "The login for the registry, as user:password."),
    BEARER_SOURCE("bearer.auth.credentials.source", false, "STATIC_TOKEN."),
    BEARER_TOKEN("bearer.auth.token", true, "A token for the registry."),
    BEARER_CLUSTER("bearer.auth.logical.cluster", false, "Confluent Cloud's id of the registry."),
    BEARER_POOL("bearer.auth.identity.pool.id", false, "Confluent Cloud's id of the identity pool."),
    TRUST_FILE("schema.registry.ssl.truststore.location", false, "The certificates to trust for the registry."),
    TRUST_TYPE("schema.registry.ssl.truststore.type", false, "PKCS12, JKS or PEM."),
    TRUST_PASSWORD("schema.registry.ssl.truststore.password", true, "The trust store's password."),
    KEY_FILE(
            "schema.registry.ssl.keystore.location", false, "A client certificate for the registry, in PKCS12 or JKS."),
    KEY_STORE_PASSWORD("schema.registry.ssl.keystore.password", true, "The key store's password."),
    KEY_PASSWORD("schema.registry.ssl.key.password", true, "The key's password, if it differs from the store's.");

    private final String key;
    private final boolean secret;
    private final String documentation;

    RegistrySetting(String key, boolean secret, String documentation) {
        this.key = key;
        this.secret = secret;
        this.documentation = documentation;
    }

    public String key() {
        return key;
    }

    public boolean isSecret() {
        return secret;
    }

    public String documentation() {
        return documentation;
    }

    /** Confluent's clients also take each setting with "schema.registry." before it. */
    public Optional<String> in(Map<?, ?> config) {
        return Stream.of(key, "schema.registry." + key)
                .map(name -> Objects.toString(config.get(name), "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }
}
