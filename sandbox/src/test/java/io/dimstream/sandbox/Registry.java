package io.dimstream.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.sandbox.internal.server.Ports;
import io.dimstream.schemas.internal.type.Json;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** A real Apicurio registry in a process of its own, for all tests of a run. */
final class Registry {
    private static String address;

    private Registry() {}

    /** Under Confluent's API. */
    static String url() {
        return address() + "/apis/ccompat/v6";
    }

    static String apicurioUrl() {
        return address() + "/apis/registry/v2";
    }

    static Map<String, String> settings() {
        return Map.of("schema.registry.url", url());
    }

    static HttpResponse<String> send(String method, String url, String body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .send(request, HttpResponse.BodyHandlers.ofString());
    }

    static int register(String subject, JsonNode schema) throws IOException, InterruptedException {
        HttpResponse<String> answer = send("POST", url() + "/subjects/" + subject + "/versions", schema.toString());
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return Json.parse(answer.body()).get("id").asInt();
    }

    private static synchronized String address() {
        if (address == null) {
            try {
                int port =
                        Ports.choose(Servers.sandbox().file("registry-ports")).connect();
                Process process = new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin/java")
                                        .toString(),
                                "-XX:TieredStopAtLevel=1",
                                "-Xmx512m",
                                "-Dquarkus.http.host=" + Ports.HOST,
                                "-Dquarkus.http.port=" + port,
                                "-jar",
                                "target/test-registry/apicurio-registry-app-2.3.1.Final-runner.jar")
                        .redirectErrorStream(true)
                        .redirectOutput(new File("target/registry.log"))
                        .start();
                Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
                String started = "http://" + Ports.address(port);
                await().atMost(Duration.ofMinutes(3))
                        .ignoreExceptions()
                        .until(() -> send("GET", started + "/apis/ccompat/v6/subjects", "")
                                        .statusCode()
                                == 200);
                address = started;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return address;
    }
}
