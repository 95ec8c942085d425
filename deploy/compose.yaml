# Pokea, PostgreSQL, Redis and a TLS proxy on one machine. docs/operations.md says how to write the .env file.
name: pokea

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local} # which rotates

services:
  pokea:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile}
    init: true
    read_only: true
    cap_drop: [ALL]
    volumes: [/tmp]
    stop_grace_period: 1m
    environment:
      POKEA_PUBLIC_URL: https://${POKEA_DOMAIN:?set it to the public host name, such as pay.shop.example}
      POKEA_SECRET_KEY: ${POKEA_SECRET_KEY:?make one with openssl rand -base64 32, and keep a copy}
      DATABASE_URL: postgres://pokea:${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}@postgres:5432/pokea?sslmode=disable
      REDIS_URL: redis://:${REDIS_PASSWORD:?make one with openssl rand -hex 24}@redis:6379/0
      # Caddy alone. The network's gateway must not be trusted: Docker can relay strangers from that address.
      POKEA_TRUSTED_PROXIES: &caddy 172.29.87.2
      POKEA_METRICS_ADDR: ":9090"
      POKEA_SMTP_URL: ${POKEA_SMTP_URL:-}
      POKEA_MAIL_FROM: ${POKEA_MAIL_FROM:-}
      POKEA_ALLOW_NETWORKS: ${POKEA_ALLOW_NETWORKS:-}
    networks: [front, back]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}

  postgres:
    <<: *service
    image: postgres:17
    # Statements and their details hold secrets and phone numbers.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 256m
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: pokea
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, pokea]
      interval: 2s
      start_period: 5m

  redis:
    <<: *service
    image: redis:7
    user: redis
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?make one with openssl rand -hex 24}
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - noeviction
      - --save
      - ""
    networks: [back]

  caddy:
    <<: *service
    image: caddy:2.11
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    environment:
      POKEA_DOMAIN: ${POKEA_DOMAIN:?set it to the public host name, such as pay.shop.example}
      POKEA_UPSTREAM: pokea:8080
    # IPv4 only: Docker would relay IPv6 clients, and hide their addresses.
    ports: ["0.0.0.0:80:80", "0.0.0.0:443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "caddy:/data"]
    networks:
      front: {ipv4_address: *caddy}

networks:
  front:
    ipam:
      config: [{subnet: 172.29.87.0/24, ip_range: 172.29.87.128/25, gateway: 172.29.87.1}]
  back:
    internal: true

volumes:
  postgres:
  caddy:
