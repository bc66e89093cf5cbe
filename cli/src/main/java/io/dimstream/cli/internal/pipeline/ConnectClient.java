package io.dimstream.cli.internal.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.schemas.internal.type.Json;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Kafka Connect's REST API. */
public final class ConnectClient {
    private static final String USER = "connect.user";
    private static final String PASSWORD = "connect.password";
    private static final String TOKEN = "connect.token";
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /**
     * How a connector is doing.
     *
     * @param error why the connector or one of its tasks has failed
     */
    public record Status(
            String state, int runningTasks, @Nullable String error) {}

    private record Answer(int status, JsonNode body) {}

    private final String address;
    private final Optional<String> authorization;
    private final HttpClient http;

    public ConnectClient(Connections connections) {
        address = connections.require(Connections.CONNECT_URL).replaceFirst("/+$", "");
        if (!address.matches("https?://[\\w.:\\[\\]-]+(/[\\w./~-]*)?")) {
            throw Failure.wrongUsage(Connections.CONNECT_URL + " must look like http://host:8083, with any login in "
                    + USER + " and " + PASSWORD);
        }
        authorization = connections
                .get(TOKEN)
                .map(token -> "Bearer " + token)
                .or(() -> connections
                        .get(USER)
                        .map(user -> "Basic "
                                + Base64.getEncoder()
                                        .encodeToString((user + ":"
                                                        + connections
                                                                .get(PASSWORD)
                                                                .orElse(""))
                                                .getBytes(UTF_8))));
        // The HTTP client would complain with the value in its message.
        if (!authorization.orElse(" ").matches("[ -~]+")) {
            throw Failure.wrongUsage(TOKEN + " holds a character that a header cannot; check the value");
        }
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(Duration.ofSeconds(10))
                .sslContext(connections.connectTls())
                .build();
    }

    /** Creates the connector or updates it, and restarts whatever of it has failed. */
    public void deploy(SinkDeployment sink) {
        Answer answer = send(
                "PUT",
                path(sink.name()) + "/config",
                Json.MAPPER.valueToTree(sink.config()).toString());
        String message = answer.body().path("message").asText("status " + answer.status());
        if (message.startsWith("Failed to find any class")) {
            throw new Failure(
                    Failure.FAILED,
                    "Connect at " + address + " lacks the Dimstream plugin; install it in each worker's plugin.path");
        }
        if (answer.status() >= 300) {
            throw new Failure(
                    Failure.FAILED,
                    "Connect at " + address + " refused the connector: "
                            + message.replaceFirst("(?s)\nYou can also find.*", ""));
        }
        if (status(sink.name()).map(Status::error).isPresent()) {
            send("POST", path(sink.name()) + "/restart?includeTasks=true&onlyFailed=true", "");
        }
    }

    /** Empty if there is no such connector. */
    public Optional<Map<String, String>> config(String connector) {
        Answer answer = send("GET", path(connector) + "/config", "");
        return answer.status() != 200
                ? Optional.empty()
                : Optional.of(answer.body()
                        .propertyStream()
                        .collect(toMap(
                                Map.Entry::getKey, setting -> setting.getValue().asText())));
    }

    public void delete(String connector) {
        send("DELETE", path(connector), "");
    }

    /** Empty if there is no such connector. */
    public Optional<Status> status(String connector) {
        Answer answer = send("GET", path(connector) + "/status", "");
        if (answer.status() != 200) {
            return Optional.empty();
        }
        List<JsonNode> tasks = answer.body().path("tasks").valueStream().toList();
        String error = Stream.concat(Stream.of(answer.body().path("connector")), tasks.stream())
                .filter(part -> part.path("state").asText().equals("FAILED"))
                .map(part -> rootCause(part.path("trace").asText()))
                .findFirst()
                .orElse(null);
        int running = (int) tasks.stream()
                .filter(task -> task.path("state").asText().equals("RUNNING"))
                .count();
        return Optional.of(new Status(
                error != null ? "FAILED" : answer.body().at("/connector/state").asText(), running, error));
    }

    private static String rootCause(String trace) {
        String cause = trace.substring(trace.lastIndexOf("\nCaused by: ") + 1);
        return cause.lines()
                .takeWhile(line -> !line.startsWith("\tat ") && !line.startsWith("\t..."))
                .collect(joining("\n"))
                .replaceFirst("^(Caused by: )?[\\w.]+Exception: ", "");
    }

    private static String path(String connector) {
        return "/connectors/" + URLEncoder.encode(connector, UTF_8);
    }

    /** Connect answers 409 while its workers rebalance. */
    private Answer send(String method, String path, String body) {
        HttpRequest.Builder builder = HttpRequest.newBuilder(URI.create(address + path))
                .timeout(PATIENCE)
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        authorization.ifPresent(value -> builder.header("Authorization", value));
        HttpRequest request = builder.build();
        try {
            HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
            for (int attempt = 0; response.statusCode() == 409 && attempt < PATIENCE.toSeconds(); attempt++) {
                Thread.sleep(1000);
                response = http.send(request, HttpResponse.BodyHandlers.ofString());
            }
            if (response.statusCode() == 401 || response.statusCode() == 403) {
                throw Failure.unreachable(
                        "Connect", address, "it refused the login", USER + " and " + PASSWORD + ", or " + TOKEN);
            }
            return new Answer(response.statusCode(), Json.MAPPER.readTree(response.body()));
        } catch (JsonProcessingException e) {
            throw Failure.unreachable("Connect", address, "the answer is not Connect's", Connections.CONNECT_URL);
        } catch (IOException e) {
            throw Failure.unreachable(
                    "Connect", address, requireNonNullElse(e.getMessage(), "no connection"), Connections.CONNECT_URL);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }
}
