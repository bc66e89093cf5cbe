package io.dimstream.benchmarks.faults;

import static java.util.stream.Collectors.toCollection;

import io.dimstream.cli.internal.Failure;
import io.dimstream.sandbox.internal.server.JavaProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.utils.Utils;

/** What can go wrong, and how often in a run of a hundred. Each is over when it returns, but nothing has recovered yet. */
enum Fault {
    KILL_RUN(16),
    KILL_WORKER(12),
    KILL_BROKER(9),
    KILL_DATABASE(12),
    PAUSE_RUN(5),
    PAUSE_WORKER(5),
    SCALE_UP_AND_DOWN(8),
    WIPE_STATE(8),
    DATABASE_OUTAGE(2),
    CUT_COMMIT(18),
    REGISTRY_OUTAGE(5);

    private static final Duration PAUSE = Duration.ofSeconds(30);
    private static final Duration OUTAGE = Duration.ofMinutes(2);

    private final int share;

    Fault(int share) {
        this.share = share;
    }

    /** Every kind comes once before any comes again. */
    static List<Fault> plan(int count, Random random) {
        List<Fault> plan = new ArrayList<>(List.of(values()));
        Collections.shuffle(plan, random);
        while (plan.size() < count) {
            List<Fault> more = Arrays.stream(values())
                    .flatMap(fault -> Collections.nCopies(fault.share - 1, fault).stream())
                    .collect(toCollection(ArrayList::new));
            Collections.shuffle(more, random);
            plan.addAll(more);
        }
        return plan.subList(0, count);
    }

    /** A brief run has shorter pauses and outages. Its pauses still outlast a session. */
    void inject(Deployment deployment, Random random, boolean brief) throws Exception {
        int which = random.nextInt(2);
        JavaProcess instance = deployment.instances.get(which);
        JavaProcess worker = deployment.workers.get(which).process();
        long pauseMillis = brief ? 12_000 : PAUSE.toMillis();
        switch (this) {
            case KILL_RUN -> restart(instance);
            case KILL_WORKER -> restart(worker);
            case KILL_BROKER -> restart(deployment.broker);
            case KILL_DATABASE -> {
                deployment.postgres.kill();
                deployment.postgres.start();
            }
            case PAUSE_RUN -> pause(instance, pauseMillis);
            case PAUSE_WORKER -> pause(worker, pauseMillis);
            case SCALE_UP_AND_DOWN -> {
                JavaProcess third = deployment.instances.get(2).start();
                Thread.sleep(10_000);
                third.stop();
            }
            case WIPE_STATE -> {
                instance.stop();
                Utils.delete(deployment.state(which).toFile());
                instance.start();
            }
            case DATABASE_OUTAGE -> {
                deployment.postgres.stop();
                Thread.sleep(brief ? 5000 : OUTAGE.toMillis());
                deployment.postgres.start();
            }
            case CUT_COMMIT -> {
                int before = deployment.toDatabase.commitsCut();
                deployment.toDatabase.cutNextCommit();
                for (int waits = 0; deployment.toDatabase.commitsCut() == before; waits++) {
                    if (waits == 3000) {
                        throw new Failure(Failure.FAILED, "the sink has not committed for five minutes");
                    }
                    deployment.restartEnded();
                    Thread.sleep(100);
                }
            }
            case REGISTRY_OUTAGE -> {
                // Only a new task asks the registry, so both halves are made to start some.
                deployment.toRegistry.setDown(true);
                restart(instance);
                restart(worker);
                Thread.sleep(15_000);
                deployment.toRegistry.setDown(false);
            }
        }
    }

    private static void restart(JavaProcess process) throws IOException {
        process.kill();
        process.start();
    }

    private static void pause(JavaProcess process, long millis) throws IOException, InterruptedException {
        process.signal("STOP");
        Thread.sleep(millis);
        process.signal("CONT");
    }
}
