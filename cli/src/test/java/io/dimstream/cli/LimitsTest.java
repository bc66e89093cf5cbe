package io.dimstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Input past each stated limit, in a JVM with a heap of 256 MB. */
@Timeout(300)
class LimitsTest {
    private static final String DEFINITION = """
            dimension: d
            key: {id: text}
            sources: {s: {topic: t, time: at, attributes: {n: numeric, doc: jsonb, note: text}}}
            """;

    @TempDir
    Path directory;

    private String refusal(int status, String definition, String input) throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin/java").toString(),
                        "-Xmx256m",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "preview",
                        Files.writeString(directory.resolve("d.yaml"), definition)
                                .toString(),
                        "s=" + Files.writeString(directory.resolve("in"), input))
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(output).hasSizeLessThan(5000).doesNotContain("Exception", "Error", "out of memory");
        assertThat(process.waitFor()).as(output).isEqualTo(status);
        return output;
    }

    @Test
    void aRecordPastALimitIsNamedAndTheRestGoOn() throws Exception {
        Map<String, String> limits = new LinkedHashMap<>();
        limits.put("\"note\": \"" + "x".repeat(40 << 20) + "\"", "8 MiB");
        limits.put("\"note\": \"" + "x".repeat(2 << 20) + "\"", "1 MiB");
        limits.put("\"doc\": " + "[".repeat(1_000_000), "200 levels");
        limits.put("\"doc\": [" + "{},".repeat(2_000_000) + "1]", "500000 names and values");
        limits.put("\"id\": \"" + "k".repeat(2001) + "\"", "2000 bytes");
        limits.put("\"n\": " + "9".repeat(1_000_000), "1000 digits");
        limits.put("\"n\": \"" + "9".repeat(1_000_000) + "\"", "1000 digits");
        limits.put("\"n\": 1e999999999", "1000 digits");
        limits.put("\"note\": 1e-999999999", "1000 digits");
        limits.put("\"doc\": [1e999999999]", "1000 digits");
        String output = refusal(
                1,
                DEFINITION,
                Stream.concat(limits.keySet().stream(), Stream.of("\"note\": \"kept\""))
                        .map(field -> "{\"id\": \"k\", \"at\": \"2024-01-01\", " + field + "}\n")
                        .collect(joining()));

        List<String> expected = List.copyOf(limits.values());
        for (int line = 1; line <= expected.size(); line++) {
            assertThat(output.replace(",", "")).containsPattern("in:" + line + ": .*" + expected.get(line - 1));
        }
        assertThat(output).contains(",kept\n");
    }

    @Test
    void aCsvRowWithoutEndIsRefused() throws Exception {
        assertThat(refusal(1, DEFINITION, "id,at,n,doc,note\nk,2024-01-01,,,\"" + "x".repeat(40 << 20)))
                .contains("in:2: ", "8 MiB");
        assertThat(refusal(1, DEFINITION, "id,at,n,doc,note\nk,2024-01-01,x" + ",".repeat(7 << 20)))
                .contains("in:2: ");
    }

    @Test
    void aDefinitionPastALimitIsRefused() throws Exception {
        String attributes =
                IntStream.range(0, 401).mapToObj(i -> "a" + i + ": text").collect(joining(", "));
        String aliases = IntStream.range(1, 30)
                .mapToObj(i -> "a%s: &a%s [%s]\n".formatted(i, i, ("*a" + (i - 1) + ", ").repeat(9)))
                .collect(joining("", "a0: &a0 [x]\n", ""));

        assertThat(refusal(2, DEFINITION + "#".repeat(300_000), "")).contains("256 kB");
        assertThat(refusal(2, DEFINITION.replace("n: numeric", attributes), "")).contains("400");
        assertThat(refusal(2, DEFINITION + aliases, ""))
                .containsIgnoringCase("aliases")
                .contains("50");
    }
}
