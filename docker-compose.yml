# One broker and two workers on one machine: for trials, not for real money.
#   docker compose up --build
#   docker compose --profile simulator up --build    with simulated play
name: roundproof

x-roundproof: &roundproof
  image: roundproof:0.1.0
  pull_policy: never # `topics` builds it, and every other service waits for that one.
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  environment: &environment
    ROUNDPROOF_KAFKA: kafka:19092
    ROUNDPROOF_HTTP: 0.0.0.0:9400
    ROUNDPROOF_JSON_LOGS: "true"
  depends_on:
    topics: { condition: service_completed_successfully }

x-service: &service
  <<: *roundproof
  restart: unless-stopped
  stop_grace_period: 20s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9400/live')"]
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    # Setting one property drops the image's defaults, so all that one node needs is here.
    environment:
      CLUSTER_ID: cm91bmRwcm9vZi10cmlhbA
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 15s
      retries: 12

  topics:
    <<: *roundproof
    build: .
    pull_policy: build
    command: [topics, create]
    depends_on:
      kafka: { condition: service_healthy }

  worker-1:
    <<: *service
    command: [worker, --dir, /data]
    volumes: ["worker-1:/data"]
    ports: ["127.0.0.1:9401:9400"]

  worker-2:
    <<: *service
    command: [worker, --dir, /data]
    volumes: ["worker-2:/data"]
    ports: ["127.0.0.1:9402:9400"]

  archive:
    <<: *service
    # To sign checkpoints: docker compose run --rm archive keygen --name you --out /data/audit.key,
    # then add --key and that file here.
    command: [archive, --ledger, /data/archive.ledger, --follow]
    volumes: ["archive:/data"]
    ports: ["127.0.0.1:9403:9400"]

  watch:
    <<: *service
    command: [watch, --ledger, /data/archive.ledger, --follow]
    volumes: ["archive:/data"]
    ports: ["127.0.0.1:9405:9400"]
    depends_on:
      archive: { condition: service_healthy }

  console:
    <<: *service
    profiles: [console] # Set CONSOLE_TOKEN first: it is the password at http://localhost:8080/.
    # Players' links end when it restarts, unless you add `--link-secret`.
    command: [console, --ledger, /data/archive.ledger, --listen, "0.0.0.0:8080", --users, /etc/users.toml]
    environment:
      <<: *environment
      CONSOLE_TOKEN: ${CONSOLE_TOKEN:-}
    volumes: ["archive:/data", "./deploy/console-users.toml:/etc/users.toml:ro"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      archive: { condition: service_healthy }

  deliver:
    <<: *service
    profiles: [deliver] # Put your operators in deploy/delivery.toml first.
    command: [deliver, --config, /etc/roundproof/delivery.toml, --after-archive, /data/archive.ledger]
    environment:
      <<: *environment
      ACME_WEBHOOK_SECRET: ${ACME_WEBHOOK_SECRET:-}
    volumes: ["archive:/data", "./deploy/delivery.toml:/etc/roundproof/delivery.toml:ro"]
    ports: ["127.0.0.1:9404:9400"]

  simulator:
    <<: *roundproof
    profiles: [simulator]
    command: [simulate, --kafka, "kafka:19092", --rounds, "0", --rate, "20", --late-bets, "0.01"]

volumes:
  kafka:
  worker-1:
  worker-2:
  archive:
