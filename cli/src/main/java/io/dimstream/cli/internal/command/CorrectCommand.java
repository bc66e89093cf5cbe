package io.dimstream.cli.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.input.FileInput;
import io.dimstream.cli.internal.input.SourceFile;
import io.dimstream.cli.internal.pipeline.Corrections;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.type.Micros;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.decode.SourceDecoder;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.definition.Source;
import io.dimstream.streams.internal.replay.StoredChanges;
import io.dimstream.streams.internal.rules.Change;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Correction;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "correct",
        description = "Withdraws a wrong change or adds a missing one. Without an option, lists the corrections.")
public final class CorrectCommand extends ConnectedCommand {
    private static final int MAX_ADDITIONS = 100;

    @Option(
            names = "--withdraw",
            arity = "1..*",
            paramLabel = "KEY",
            description = "Withdraw a change of this key, which --source and --at name.")
    private List<String> keyParts = new ArrayList<>();

    @Option(names = "--source", paramLabel = "NAME", description = "The source of the change to withdraw.")
    private @Nullable String sourceName;

    @Option(names = "--at", paramLabel = "TIME", description = "Its instant, as `explain` shows it.")
    private @Nullable String at;

    @Option(
            names = "--yes",
            description = "Go ahead with a withdrawal. Without it, the command only says what would go.")
    private boolean yes;

    @Option(
            names = "--add",
            paramLabel = "SOURCE=FILE",
            description = "Add the file's records, as if the source had sent them.")
    private @Nullable String addition;

    @Option(
            names = "--revoke",
            paramLabel = "ID",
            description = "Take a listed correction back, from the next rebuild on.")
    private @Nullable String revoked;

    public CorrectCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    int run(Definition definition, Connections connections) {
        boolean withdrawing = !keyParts.isEmpty();
        if (Stream.of(withdrawing, addition != null, revoked != null)
                                .filter(given -> given)
                                .count()
                        > 1
                || withdrawing != (sourceName != null)
                || withdrawing != (at != null)) {
            throw Failure.wrongUsage(
                    "give one of: --withdraw KEY --source NAME --at TIME; --add SOURCE=FILE; --revoke ID");
        }
        try (Cluster cluster = connections.openKafka()) {
            Corrections corrections = new Corrections(definition, connections, cluster);
            if (revoked != null) {
                revoke(corrections);
            } else if (withdrawing || addition != null) {
                terminal.print(
                        addition == null
                                ? withdraw(definition, corrections)
                                : add(
                                        definition,
                                        SourceFile.parse(definition, List.of(addition))
                                                .get(0),
                                        corrections));
                terminal.print(
                        corrections.await(terminal)
                                ? "The tables show it."
                                : "The tables follow when `dimstream run` or `dimstream rebuild` next runs.");
            } else {
                list(definition, corrections.all());
            }
        }
        return 0;
    }

    private String withdraw(Definition definition, Corrections corrections) {
        BusinessKey key = Arguments.key(definition, keyParts);
        Source source = definition
                .source(requireNonNull(sourceName))
                .orElseThrow(() -> Failure.wrongUsage("the definition has no source " + sourceName + "; use one of "
                        + definition.sources().stream().map(Source::name).collect(joining(", "))));
        Correction.Withdraw withdrawal = new Correction.Withdraw(
                Micros.of(Instant.now()),
                Base64.getEncoder().encodeToString(key.bytes()),
                source.name(),
                Arguments.instant("--at", requireNonNull(at)));
        StoredChanges.OfKey stored = corrections.stored(key);
        Change.Withdrawal cancelling =
                (Change.Withdrawal) withdrawal.decode(source).change();
        long count = stored.changes().stream()
                .filter(change -> !(change instanceof Change.Withdrawal) && cancelling.cancels(change))
                .count();
        String which = " of " + key.describe(definition.layout().key()) + " from source " + source.name() + " at "
                + Micros.format(withdrawal.instant());
        if (count == 0) {
            throw Failure.wrongUsage("there is no change" + which + "; `dimstream explain` lists the key's changes");
        }
        if (!yes) {
            throw Failure.wrongUsage("this would withdraw " + Terminal.count(count, "change") + which
                    + ". Nothing was changed. Add --yes to go ahead.");
        }
        corrections.send(key, withdrawal, stored);
        return "Withdrew " + Terminal.count(count, "change") + which + ".";
    }

    /** Adds all of the records or none. */
    private String add(Definition definition, SourceFile file, Corrections corrections) {
        FileInput input = new FileInput(definition, terminal, true);
        SourceDecoder decoder = new SourceDecoder(definition, file.source());
        Map<Correction.Add, BusinessKey> additions = new LinkedHashMap<>();
        long now = Micros.of(Instant.now());
        input.read(
                file,
                item -> item.changes().stream()
                        .filter(change ->
                                change.change().source() == file.source().index())
                        .forEach(change -> {
                            if (additions.size() == MAX_ADDITIONS) {
                                throw Failure.wrongUsage(file.path() + ": has more than " + MAX_ADDITIONS
                                        + " records, the limit for a correction; send them with `dimstream feed`");
                            }
                            try {
                                BusinessKey key = decoder.keys()
                                        .businessKey(
                                                decoder.unwrap(item.record().fields()));
                                String json =
                                        new String(requireNonNull(item.record().topicValue()), UTF_8);
                                additions.put(
                                        new Correction.Add(
                                                now + additions.size(),
                                                key.digest(),
                                                file.source().name(),
                                                json,
                                                item.timestamp() < 0 ? now / 1000 : item.timestamp()),
                                        key);
                            } catch (RejectedException e) {
                                input.reject(file, item.record().line(), String.valueOf(e.getMessage()));
                            }
                        }));
        if (input.finish() != 0 || additions.isEmpty()) {
            throw new Failure(
                    Failure.FAILED,
                    "nothing was added; give " + file.path() + " only usable records of source "
                            + file.source().name());
        }
        additions.values().stream()
                .distinct()
                .filter(corrections::isForgotten)
                .findFirst()
                .ifPresent(key -> {
                    throw new Failure(
                            Failure.FAILED,
                            "nothing was added, as "
                                    + key.describe(definition.layout().key()) + " is forgotten");
                });
        additions.forEach((added, key) -> corrections.send(
                key,
                added,
                definition.coPartitioned()
                        ? corrections.stored(key)
                        : new StoredChanges.OfKey(List.of(), OptionalInt.empty())));
        return "Added " + Terminal.count(additions.size(), "change") + " to source "
                + file.source().name() + ".";
    }

    private void revoke(Corrections corrections) {
        List<Correction> named = corrections.all().stream()
                .filter(correction -> correction.id().equals(revoked))
                .toList();
        if (named.isEmpty()) {
            throw Failure.wrongUsage("there is no correction " + revoked + "; `dimstream correct DEF` lists them");
        }
        corrections.revoke(named);
        terminal.print("Revoked. Run `dimstream rebuild` to undo what it did.");
    }

    private void list(Definition definition, List<Correction> corrections) {
        for (Correction correction : corrections) {
            String what = "forgotten key";
            if (correction instanceof Correction.Withdraw withdrawal) {
                what = "withdrawn from " + withdrawal.source() + ": "
                        + withdrawal.businessKey().describe(definition.layout().key()) + " at "
                        + Micros.format(withdrawal.instant());
            } else if (correction instanceof Correction.Add added) {
                what = "added to " + added.source() + ": " + added.record();
            }
            terminal.print(correction.id() + "  " + what);
        }
        terminal.say(Terminal.count(corrections.size(), "correction") + ".");
    }
}
