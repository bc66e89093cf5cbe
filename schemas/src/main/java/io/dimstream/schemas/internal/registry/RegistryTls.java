package io.dimstream.schemas.internal.registry;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The trust store and client certificate for the registry. */
public final class RegistryTls {
    private RegistryTls() {}

    /** An error names the settings by the given prefix. */
    public static SSLContext context(Map<?, ?> config, String prefix) {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trustStore(config));
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys(config), trust.getTrustManagers(), null);
            return context;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new RegistryException(
                    RegistryException.Kind.SETTINGS,
                    "cannot read a trust store or key store: " + e.getMessage() + "; check the " + prefix
                            + " settings");
        }
    }

    /** Null for the JDK's own. */
    private static @Nullable KeyStore trustStore(Map<?, ?> config) throws IOException, GeneralSecurityException {
        Optional<File> file = RegistrySetting.TRUST_FILE.in(config).map(File::new);
        if (file.isEmpty()) {
            return null;
        }
        if (!RegistrySetting.TRUST_TYPE.in(config).orElse("").equalsIgnoreCase("PEM")) {
            return KeyStore.getInstance(file.get(), password(RegistrySetting.TRUST_PASSWORD, config));
        }
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream in = new FileInputStream(file.get())) {
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("trusted-" + store.size(), certificate);
            }
        }
        return store;
    }

    private static KeyManager @Nullable [] keys(Map<?, ?> config) throws IOException, GeneralSecurityException {
        Optional<File> file = RegistrySetting.KEY_FILE.in(config).map(File::new);
        if (file.isEmpty()) {
            return null;
        }
        char[] storePassword = password(RegistrySetting.KEY_STORE_PASSWORD, config);
        char[] keyPassword = password(RegistrySetting.KEY_PASSWORD, config);
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(file.get(), storePassword), keyPassword != null ? keyPassword : storePassword);
        return keys.getKeyManagers();
    }

    private static char @Nullable [] password(RegistrySetting setting, Map<?, ?> config) {
        return setting.in(config).map(String::toCharArray).orElse(null);
    }
}
