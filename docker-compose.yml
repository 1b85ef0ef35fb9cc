name: topicstream

x-topicstream: &topicstream
  build: .
  restart: unless-stopped
  environment:
    TOPICSTREAM_KAFKA: kafka:19092
    TOPICSTREAM_REDIS: redis://redis:6379
    TOPICSTREAM_DATA: /data
  volumes:
    - data:/data
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # With no replica, only a flush keeps an accepted record through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]
      interval: 5s
      retries: 30

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --auto-aof-rewrite-min-size, 512mb, --save, ""]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s
      retries: 30

  consumer:
    <<: *topicstream
    command: [consume]
    healthcheck:
      # Healthy while some consumer holds the learner's lease.
      test:
        - CMD
        - python
        - -c
        - import os, redis; assert redis.from_url(os.environ['TOPICSTREAM_REDIS']).exists('topicstream:owner:learner')
      interval: 10s
      start_period: 3m

  api:
    <<: *topicstream
    command: [api, --host, 0.0.0.0, --port, "8000", --token-file, /data/token]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 3m

volumes:
  kafka:
  redis:
  data:
