package io.dimstream.cli.internal.pipeline;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.TableReader;
import io.dimstream.schemas.internal.type.Json;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.topics.Names;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code status} shows.
 *
 * @param sink null where Connect's address is not known
 */
public record StatusReport(
        Definition definition,
        Names names,
        boolean started,
        long instances,
        ConnectClient.@Nullable Status sink,
        boolean tablesAreReady,
        boolean converging,
        Stages.Lag lag,
        long deadLetters,
        @Nullable Duration sinceLastWrite) {
    private static final String UNREACHABLE = "UNREACHABLE";

    public static StatusReport of(Definition definition, Connections connections, Stages stages) {
        Stages.Lag lag = stages.lag();
        TableReader.Written written = stages.written();
        return new StatusReport(
                definition,
                stages.names(),
                stages.hasStarted(),
                stages.instances(),
                sink(connections, stages.names()),
                stages.tablesAreReady(),
                lag.events() > 0
                        && written.positions().values().stream().anyMatch(position -> position.convergingUntil() != 0),
                lag,
                new DeadLetters(definition, stages.cluster()).forEach(letter -> {}),
                written.sinceLastWrite());
    }

    public boolean sinkIsUnreachable() {
        return sink != null && sink.state().equals(UNREACHABLE);
    }

    public List<String> lines() {
        Map<String, String> lines = new LinkedHashMap<>();
        lines.put(
                "Application",
                !started
                        ? "has not run yet"
                        : names.applicationId() + ", "
                                + (instances == 0 ? "stopped" : Terminal.count(instances, "instance")));
        if (sink != null) {
            lines.put(
                    "Sink",
                    sink.state().toLowerCase(Locale.ROOT).replace('_', ' ')
                            + (sink.error() != null
                                    ? ": " + sink.error()
                                    : sink.runningTasks() > 0
                                            ? ", " + Terminal.count(sink.runningTasks(), "task")
                                            : ""));
        }
        lines.put(
                "Tables",
                String.join(", ", tableNames())
                        + (!tablesAreReady ? " (not ready)" : converging ? " (converging)" : ""));
        lines.put("Source records to read", number(lag.sourceRecords()));
        lines.put("Batches to apply", number(lag.batches()));
        lines.put("Keys to repair", number(lag.keysAwaitingRepair()));
        lines.put("Events to write", number(lag.events()));
        lines.put("Dead letters", number(deadLetters));
        lines.put("Last write", sinceLastWrite == null ? "never" : number(sinceLastWrite.toSeconds()) + " s ago");
        return lines.entrySet().stream()
                .map(line -> String.format(Locale.ROOT, "%-24s%s", line.getKey(), line.getValue()))
                .toList();
    }

    public String toJson() {
        ObjectNode json = Json.MAPPER
                .createObjectNode()
                .put("dimension", definition.name())
                .put("generation", names.versions().generation())
                .put("caught_up", started && tablesAreReady && lag.equals(new Stages.Lag(0, 0, 0, 0)));
        json.putObject("application")
                .put("id", names.applicationId())
                .put("started", started)
                .put("instances", instances);
        json.set(
                "sink",
                sink == null
                        ? null
                        : json.objectNode()
                                .put("name", names.connector())
                                .put("state", sink.state())
                                .put("running_tasks", sink.runningTasks())
                                .put("error", sink.error()));
        tableNames().forEach(json.putArray("tables")::add);
        json.put("tables_ready", tablesAreReady).put("converging", converging);
        json.putObject("lag")
                .put("source_records", lag.sourceRecords())
                .put("batches", lag.batches())
                .put("keys_to_repair", lag.keysAwaitingRepair())
                .put("events", lag.events());
        return json.put("dead_letters", deadLetters)
                .put("seconds_since_last_write", sinceLastWrite == null ? null : sinceLastWrite.toSeconds())
                .toPrettyString();
    }

    private List<String> tableNames() {
        return definition.layout().tables().stream()
                .map(table -> table.name().toString())
                .toList();
    }

    private static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    private static ConnectClient.@Nullable Status sink(Connections connections, Names names) {
        if (connections.get(Connections.CONNECT_URL).isEmpty()) {
            return null;
        }
        ConnectClient connect = new ConnectClient(connections);
        try {
            return connect.status(names.connector()).orElse(new ConnectClient.Status("NOT_DEPLOYED", 0, null));
        } catch (Failure unreachable) {
            return new ConnectClient.Status(UNREACHABLE, 0, unreachable.getMessage());
        }
    }
}
