package io.dimstream.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.dimstream.cli.Main;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.connect.internal.sql.Database;
import io.dimstream.streams.internal.topics.Cluster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a release has stored must open in every later one. A fixture is never written again; a new format adds one. */
@Timeout(400)
class StoredFormatsTest {
    private static final Path INPUT = StoredDeployment.FIXTURES.resolve("input");

    @TempDir
    Path directory;

    static List<Path> fixtures() throws IOException {
        try (Stream<Path> files = Files.list(StoredDeployment.FIXTURES)) {
            return files.filter(file -> file.toString().endsWith(".zip")).toList();
        }
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void stateTopicsAndTablesOpenAndStreamOn(Path fixture) throws Exception {
        try (ZipFile zip = new ZipFile(fixture.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                Path path = directory.resolve(entry.getName());
                Files.createDirectories(path.getParent());
                Files.copy(zip.getInputStream(entry), path);
            }
        }
        try (StoredDeployment stored = new StoredDeployment(directory)) {
            assertThat(stored.command(0, "export")).isEqualTo(preview(stored, "before", "added"));
            assertThat(stored.command(0, "dead-letters")).contains("never");
            assertThat(stored.command(0, "correct")).containsIgnoringCase("withdraw");

            stored.command(0, "feed", StoredDeployment.files(INPUT, "after", "forgotten", "withdrawn"));
            stored.stream();
            String expected = preview(stored, "before", "added", "after");
            assertThat(stored.command(0, "export")).isEqualTo(expected);

            Utils.delete(directory.resolve("state").toFile());
            stored.command(0, "feed", StoredDeployment.files(INPUT, "last"));
            stored.stream();
            expected = preview(stored, "before", "added", "after", "last");
            assertThat(stored.command(0, "export")).isEqualTo(expected);

            stored.command(0, "rebuild");
            assertThat(stored.command(0, "export")).isEqualTo(expected);
        }
    }

    /** The source topics are left empty, so that only what Dimstream stored knows the history. */
    @Test
    @EnabledIfSystemProperty(named = "fixture", matches = ".+")
    void writeAFixture() throws Exception {
        Files.copy(INPUT.resolve("dimension.yaml"), directory.resolve("dimension.yaml"));
        try (StoredDeployment stored = new StoredDeployment(directory)) {
            stored.command(0, "feed", StoredDeployment.files(INPUT, "before-1", "forgotten", "withdrawn"));
            stored.command(0, "rebuild");
            stored.command(0, "feed", StoredDeployment.files(INPUT, "before-2"));
            stored.command(1, "feed", StoredDeployment.files(INPUT, "unusable"));
            stored.stream();
            stored.command(0, "forget", "9", "--yes");
            stored.command(
                    0, "correct", "--withdraw", "2", "--source", "core", "--at", "2204-01-01T00:00:00Z", "--yes");
            stored.command(0, "correct", "--add", StoredDeployment.files(INPUT, "added")[0]);
            stored.stream();
            assertThat(stored.command(0, "export")).isEqualTo(preview(stored, "before", "added"));
            try (Cluster cluster = stored.connections().openKafka()) {
                cluster.deleteBefore(
                        cluster.offsets(cluster.partitions(stored.definition.topics()), OffsetSpec.latest()));
            }
            Files.writeString(directory.resolve("tables.sql"), dump(stored.database));
        }
        zip(StoredDeployment.FIXTURES.resolve(System.getProperty("fixture") + ".zip"));
    }

    private static String preview(StoredDeployment stored, String... prefixes) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        String[] args = Stream.concat(
                        Stream.of("preview", stored.file.toString()),
                        Stream.of(StoredDeployment.files(INPUT, prefixes)))
                .toArray(String[]::new);
        assertThat(Main.run(new Terminal(out, out, false), args)).as("%s", out).isZero();
        return out.toString(UTF_8);
    }

    private static String dump(Database database) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                "pg_dump", "--inserts", "--no-owner", "-U", database.user(), "postgresql://" + database.address());
        builder.environment().put("PGPASSWORD", database.password());
        Process process = builder.start();
        String sql = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).isZero();
        return sql.replaceAll("(?m)^(\\\\(un)?restrict|--).*\n", "");
    }

    /** Without logs, and without the records of Connect, which hold the database's password. */
    private void zip(Path target) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(target, StandardOpenOption.CREATE_NEW));
                Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                String name = directory.relativize(file).toString();
                if (!name.matches("ports|.*/LOG.*|kafka/sandbox-connect-.*")) {
                    zip.putNextEntry(new ZipEntry(name));
                    Files.copy(file, zip);
                }
            }
        }
    }
}
