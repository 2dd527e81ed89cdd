# Portent with its store in PostgreSQL. docs/on-call.md says how to start it and back it up.
name: portent

services:
  portent:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      # Neither secret has a default. Portent refuses to start with no token, and PostgreSQL with no password.
      PORTENT_TOKEN: ${PORTENT_TOKEN:-}
      # The password is apart from the URL, so that it needs no escaping.
      PORTENT_POSTGRES: postgres://portent@postgres/portent?sslmode=disable
      PGPASSWORD: &password ${POSTGRES_PASSWORD:-}
    ports:
      # Add TLS before you publish this beyond the host.
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
      - backups:/backups
    read_only: true
    cap_drop: [ALL]
    # Longer than --stop-timeout, so that the last snapshots are written.
    stop_grace_period: 30s

  postgres: &postgres
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: portent
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that runs during the first set-up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=portent]
      interval: 5s
      retries: 12

  # The profile "kafka" is a cluster on simulated payments, apart from the two above. See docs/cluster.md.
  kafka:
    profiles: [kafka]
    image: apache/kafka:4.3.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9092", --list]
      interval: 10s
      retries: 12

  fraud-postgres:
    <<: *postgres
    profiles: [kafka]
    volumes:
      - fraud:/var/lib/postgresql/data

  fraud: &fraud
    profiles: [kafka]
    build: .
    command: [serve, --cluster, fraud, --rules, /rules/fraud.json, --kafka, "kafka:9092", --kafka-in, payments, --kafka-out, "alerts?key=card_pan"]
    # Each advertises its host's name, which must be the one by which the other reaches it.
    hostname: fraud
    depends_on:
      kafka: &healthy
        condition: service_healthy
      fraud-postgres: *healthy
    environment:
      PORTENT_TOKEN: ${PORTENT_TOKEN:-}
      PORTENT_POSTGRES: postgres://portent@fraud-postgres/portent?sslmode=disable
      PGPASSWORD: *password
    ports:
      - 127.0.0.1:8081:8080
    volumes:
      - ./rules:/rules:ro
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s

  fraud-2:
    <<: *fraud
    hostname: fraud-2
    ports:
      - 127.0.0.1:8082:8080

  simulator:
    profiles: [kafka]
    build: .
    command: [simulate, fraud, --kafka, "kafka:9092"]
    depends_on:
      kafka: *healthy
    read_only: true
    cap_drop: [ALL]

volumes:
  data:
  fraud:
  backups:
  postgres:
