package io.dimstream.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TopologyTestDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DimensionTest {
    @Test
    void aProgramBuildsTheTopologyInAFewLines(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("d.yaml"), """
                dimension: d
                key: {id: int}
                sources: {core: {topic: core, time: at, attributes: {colour: text}}}
                """);
        Dimension dimension = Dimension.load(file);
        Properties config = new Properties();
        try (TopologyTestDriver driver = new TopologyTestDriver(dimension.topology(config))) {
            driver.createInputTopic("core", new StringSerializer(), new StringSerializer())
                    .pipeInput("{\"id\": 1, \"at\": \"2024-01-10\", \"colour\": \"red\"}");
            assertThat(driver.createOutputTopic(
                                    dimension.versionTopic(config), new StringDeserializer(), new StringDeserializer())
                            .readValue())
                    .contains("\"_op\":\"open\"", "\"colour\":\"red\"");
        }
    }

    @Test
    void aMissingDefinitionIsNamed() {
        assertThatThrownBy(() -> Dimension.load(Path.of("absent.yaml")))
                .isInstanceOf(DefinitionException.class)
                .hasMessageStartingWith("absent.yaml: no such file");
    }
}
