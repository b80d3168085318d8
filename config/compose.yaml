# Two servers on one PostgreSQL, behind a load balancer at http://127.0.0.1:8765/mcp. See docs/postgres.md.
name: cen-memory

x-server: &server
  build: ..
  entrypoint: [cen-memory]
  command: [serve, --http, --host, 0.0.0.0]
  environment:
    CEN_DATABASE_URL: postgresql://cen@postgres/cen
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    CEN_TOKEN: ${CEN_TOKEN:?set it in .env}
    CEN_MASTER_KEY: ${CEN_MASTER_KEY:?set it in .env}
    CEN_DEVICE_KEY: ${CEN_DEVICE_KEY:?set it in .env}
    CEN_ALLOWED_HOSTS: ${CEN_ALLOWED_HOSTS:-}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: cen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cen]
      interval: 2s
      retries: 30
    restart: unless-stopped

  one: *server
  two: *server

  balancer:
    image: caddy:2
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    ports:
      - 127.0.0.1:8765:8765
    depends_on: [one, two]
    restart: unless-stopped

configs:
  caddyfile:
    content: |
      :8765 {
        reverse_proxy one:8765 two:8765 {
          lb_policy least_conn
          lb_try_duration 10s
          fail_duration 5s
        }
      }

volumes:
  postgres:
