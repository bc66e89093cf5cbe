# The Debezium example on containers. See docs/deployment.md.
name: dimstream

x-dimstream: &dimstream
  build: {context: .., dockerfile: docker/Dockerfile, target: app}
  restart: on-failure
  depends_on:
    connect: {condition: service_healthy}
    registry: {condition: service_started}
  environment:
    DIMSTREAM_BOOTSTRAP_SERVERS: kafka:9092
    DIMSTREAM_SCHEMA_REGISTRY_URL: http://registry:8080/apis/ccompat/v6
    DIMSTREAM_CONNECT_URL: http://connect:8083
    DIMSTREAM_JDBC_URL: jdbc:postgresql://postgres:5432/postgres
    DIMSTREAM_JDBC_USER: dimstream
    DIMSTREAM_JDBC_PASSWORD: &password ${POSTGRES_PASSWORD:-example}
    DIMSTREAM_SINK_CONNECTION_PASSWORD: $${env:DIMSTREAM_JDBC_PASSWORD}

services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]
      interval: 10s
      retries: 12

  # It keeps its schemas in memory, which is enough for an example.
  registry:
    image: apicurio/apicurio-registry-mem:2.3.1.Final

  postgres:
    image: postgres:17
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_USER: dimstream
      POSTGRES_DB: postgres
      POSTGRES_PASSWORD: *password
    volumes:
      - ../examples/debezium/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    healthcheck:
      test: [CMD, pg_isready, -h, postgres]
      interval: 5s
      retries: 24

  connect:
    build: {context: .., dockerfile: docker/Dockerfile, target: connect-with-debezium}
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}
    environment:
      DIMSTREAM_JDBC_PASSWORD: *password
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8083/health"]
      interval: 5s
      retries: 36

  source:
    image: curlimages/curl:8.11.1
    restart: on-failure
    depends_on:
      connect: {condition: service_healthy}
    volumes:
      - ../examples/debezium/source-connector.json:/source-connector.json:ro
    entrypoint:
      - sh
      - -c
      - >-
        sed 's/127.0.0.1/postgres/; s/PORT/5432/; s/PASSWORD/$${env:DIMSTREAM_JDBC_PASSWORD}/' /source-connector.json |
        curl -fsS -X PUT -H 'Content-Type: application/json' -d @- http://connect:8083/connectors/shop/config

  run:
    <<: *dimstream
    command: [run, /opt/dimstream/examples/debezium/dimension.yaml]
    stop_grace_period: 40s
    ports: ["127.0.0.1:9640:9640"]

  sink:
    <<: *dimstream
    command: [sink, /opt/dimstream/examples/debezium/dimension.yaml, --deploy]
