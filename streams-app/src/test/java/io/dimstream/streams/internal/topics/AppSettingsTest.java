package io.dimstream.streams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dimstream.streams.internal.definition.DefinitionReader;
import io.dimstream.streams.testing.Captured;
import java.util.HashSet;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

class AppSettingsTest {
    @ParameterizedTest
    @ValueSource(strings = {"processing.guarantee", "processing.exception.handler", "production.exception.handler"})
    void aSettingThatCouldCostAChangeIsRefused(String name) {
        Properties user = new Properties();
        user.put(name, "lenient");

        assertThatThrownBy(() ->
                        AppSettings.forStreams(DefinitionReader.parse("d.yaml", Captured.customers("c", "json")), user))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll(name, "remove the setting");
    }

    @Test
    void allStoresOfAProcessShareOneMemoryBudget() {
        RocksDB.loadLibrary();
        Set<Object> budgets = new HashSet<>();
        for (int store = 0; store < 3 * 48; store++) {
            try (Options options = new Options().setTableFormatConfig(new BlockBasedTableConfig())) {
                new SharedRocksDbMemory()
                        .setConfig("s" + store, options, Map.of(AppSettings.ROCKSDB_MEMORY, "33554432"));
                budgets.add(options.writeBufferManager());
            }
        }

        assertThat(budgets).hasSize(1).doesNotContainNull();
    }
}
