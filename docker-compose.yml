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

  postgres:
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

volumes:
  data:
  backups:
  postgres:
