package io.dimstream.cli.internal.rebuild;

import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.streams.internal.topics.Cluster;
import io.dimstream.streams.internal.topics.Names;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.common.utils.Utils;

/** A dimension's generations in Kafka: whether one is in use, and the removal of those that are not. */
final class Generations {
    /** A killed instance stays in its group until its session of ten seconds is over. */
    private static final Duration LEAVING = Duration.ofSeconds(12);

    private static final Duration SINK_REBALANCE = Duration.ofSeconds(15);

    private final Names names;
    private final Cluster cluster;

    Generations(Names names, Cluster cluster) {
        this.names = names;
        this.cluster = cluster;
    }

    void requireStopped(Names live, Terminal terminal) {
        if (!within(LEAVING, () -> {
            boolean stopped = cluster.members(live.applicationId()).isEmpty();
            terminal.progress(() -> "Waiting for `dimstream run` to leave its group");
            return stopped;
        })) {
            throw new Failure(
                    Failure.FAILED,
                    "`dimstream run` is active for " + live.applicationId() + "; stop every instance, and try again");
        }
    }

    /** The numbers of those that have a topic. */
    SortedSet<Integer> existing() {
        Pattern numbered = Pattern.compile(Pattern.quote(names.stream()) + "(?:\\.g(\\d{1,9}))?-.*");
        SortedSet<Integer> numbers = new TreeSet<>();
        for (String topic : Cluster.get(cluster.admin().listTopics().names())) {
            Matcher parts = numbered.matcher(topic);
            int number = parts.matches() && parts.group(1) != null ? Integer.parseInt(parts.group(1)) : 1;
            if (names.ofGeneration(number).ownTopics().contains(topic)) {
                numbers.add(number);
            }
        }
        return numbers;
    }

    /** A Connect task fails if a topic is deleted while it takes on its partitions, so this waits until it has the newest. */
    void awaitSink(Names newest) {
        within(SINK_REBALANCE, () -> {
            Collection<MemberDescription> members = cluster.members("connect-" + names.connector());
            return members.isEmpty()
                    || members.stream()
                            .flatMap(member -> member.assignment().topicPartitions().stream())
                            .anyMatch(partition -> partition.topic().equals(newest.versionTopic()));
        });
    }

    void delete(Collection<Integer> numbers) {
        Set<String> all = Cluster.get(cluster.admin().listTopics().names());
        List<Names> generations = numbers.stream().map(names::ofGeneration).toList();
        Cluster.get(cluster.admin()
                .deleteTopics(generations.stream()
                        .flatMap(generation -> generation.ownTopics().stream())
                        .filter(all::contains)
                        .toList())
                .all());
        // A group that is missing, or cannot be deleted, does no harm.
        Cluster.get(cluster.admin()
                .deleteConsumerGroups(
                        generations.stream().map(Names::applicationId).toList())
                .all()
                .toCompletionStage()
                .exceptionally(e -> null)
                .toCompletableFuture());
    }

    static boolean within(Duration patience, BooleanSupplier done) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!done.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            Utils.sleep(100);
        }
        return true;
    }
}
