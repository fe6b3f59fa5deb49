# Three relays, Mosquitto and PostgreSQL. This file has not been run.
#
# Beside it, put the package from `npm pack` as etch.tgz, and a folder etch/ that holds what
# /etc/etch would. The broker's certificate must also name the host `mosquitto`.
name: etch

services:
  mosquitto:
    image: eclipse-mosquitto:2.0
    restart: unless-stopped
    # The relays' listener opens to this file's network, and is not published.
    command:
      - sh
      - -c
      - sed 's/^listener 8884 .*/listener 8884/' /etch.conf >/tmp/etch.conf && exec mosquitto -c /tmp/etch.conf
    ports: ["8883:8883"]
    ulimits:
      nofile: 65536
    volumes:
      - ./mosquitto.conf:/etch.conf:ro
      - ./etch/pki:/etc/etch/pki:ro

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: etch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, pg_isready, --username, etch]
      interval: 5s
    volumes:
      - database:/var/lib/postgresql/data

  relay:
    build:
      context: .
      dockerfile_inline: |
        FROM node:24
        COPY etch.tgz /tmp/
        RUN npm install --global /tmp/etch.tgz
        RUN install -d -o node /var/lib/etch
        USER node
    command: [etch, relay, --config, /etc/etch/relay.yaml]
    init: true
    restart: unless-stopped
    stop_grace_period: 20s
    deploy:
      replicas: 3
    depends_on:
      mosquitto: { condition: service_started }
      postgres: { condition: service_healthy }
    environment:
      ETCH_DATABASE: postgres://etch@postgres/etch
      PGPASSWORD: ${POSTGRES_PASSWORD}
      ETCH_ARCHIVE_DIRECTORY: /var/lib/etch
      ETCH_BROKER_URL: mqtts://mosquitto:8884
      ETCH_HTTP_HOST: 0.0.0.0
      ETCH_HTTP_TOKEN: ${ETCH_HTTP_TOKEN:?set it in .env}
    ports: ["127.0.0.1:8080-8082:8080"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:8080/readyz"]
      interval: 15s
    volumes:
      - ./etch:/etc/etch:ro
      - archive:/var/lib/etch

volumes:
  archive:
  database:
