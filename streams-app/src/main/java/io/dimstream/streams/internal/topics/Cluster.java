package io.dimstream.streams.internal.topics;

import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.LoggerFactory;

/** Questions to the brokers, answered before they return. Failures are Kafka's own unchecked exceptions. */
public final class Cluster implements AutoCloseable {
    private final Admin admin;

    public Cluster(Properties config) {
        admin = Admin.create(impatient(config));
    }

    /** Unless the user says otherwise, a client gives up well before its default of a minute. */
    static Properties impatient(Properties user) {
        Properties config = new Properties();
        if (!user.containsKey(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG)) {
            config.put(CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG, 30_000);
        }
        user.stringPropertyNames().forEach(name -> config.put(name, user.getProperty(name)));
        config.putAll(user);
        return config;
    }

    public Admin admin() {
        return admin;
    }

    public Optional<TopicDescription> describe(String topic) {
        try {
            return Optional.ofNullable(
                    get(admin.describeTopics(List.of(topic)).allTopicNames()).get(topic));
        } catch (UnknownTopicOrPartitionException e) {
            return Optional.empty();
        }
    }

    /** Empty for a topic that does not exist. */
    public List<TopicPartition> partitions(String topic) {
        return describe(topic).stream()
                .flatMap(description -> description.partitions().stream())
                .map(partition -> new TopicPartition(topic, partition.partition()))
                .toList();
    }

    public Map<TopicPartition, Long> offsets(List<TopicPartition> partitions, OffsetSpec which) {
        Map<TopicPartition, OffsetSpec> request =
                partitions.stream().collect(toMap(partition -> partition, partition -> which));
        return get(admin.listOffsets(request).all()).entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
    }

    public Map<TopicPartition, Long> committedOffsets(String group) {
        return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()).entrySet().stream()
                .filter(entry -> entry.getValue() != null)
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
    }

    /** Leaves a topic that exists as it is. */
    public TopicDescription ensure(NewTopic topic) {
        Optional<TopicDescription> found = describe(topic.name());
        if (found.isPresent()) {
            return found.get();
        }
        try {
            get(admin.createTopics(List.of(topic)).all());
        } catch (TopicExistsException e) {
            LoggerFactory.getLogger(Cluster.class).debug("Another instance created {}", topic.name());
        }
        // The broker that answers may not have heard of the topic yet.
        for (int attempt = 0; attempt < 600 && found.isEmpty(); attempt++) {
            Utils.sleep(attempt == 0 ? 0 : 100);
            found = describe(topic.name());
        }
        return found.orElseThrow(
                () -> new UnknownTopicOrPartitionException(topic.name() + " was created, but does not appear"));
    }

    public static <T> T get(Future<T> future) {
        try {
            return future.get();
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException kafka ? kafka : new KafkaException(e.getCause());
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
