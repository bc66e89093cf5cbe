package io.dimstream.streams.internal.topics;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/** Gives all stores of a process one cache and one write budget, so that memory does not grow with partitions. */
public final class SharedRocksDbMemory implements RocksDBConfigSetter {
    private record Budget(Cache cache, WriteBufferManager writeBuffers) {}

    private static final Map<Long, Budget> BY_SIZE = new ConcurrentHashMap<>();

    @Override
    public void setConfig(String storeName, Options options, Map<String, Object> configs) {
        Budget budget = BY_SIZE.computeIfAbsent(new AppSettings(configs).rocksDbMemory(), SharedRocksDbMemory::budget);
        BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
        table.setBlockCache(budget.cache());
        table.setCacheIndexAndFilterBlocks(true);
        // In pieces, so that a read stays small once the state's indexes outgrow the cache.
        table.setIndexType(IndexType.kTwoLevelIndexSearch);
        table.setPartitionFilters(true);
        options.setTableFormatConfig(table);
        // Each new key is looked for in vain. Filters on every level and on the write buffer nearly halve that cost.
        options.setOptimizeFiltersForHits(false);
        options.setMemtableWholeKeyFiltering(true);
        options.setMemtablePrefixBloomSizeRatio(0.02);
        options.setWriteBufferManager(budget.writeBuffers());
    }

    @Override
    public void close(String storeName, Options options) {
        // The budget lives as long as the process.
    }

    private static Budget budget(long bytes) {
        Cache cache = new LRUCache(bytes);
        return new Budget(cache, new WriteBufferManager(bytes / 3 * 2, cache));
    }
}
