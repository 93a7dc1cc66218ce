# Make the three secrets once, then start with as many runners as you like:
#
#   for name in MONGODB_PASSWORD REDIS_PASSWORD DEBRIEF_TOKEN; do
#     echo "$name=$(openssl rand -hex 24)"
#   done > .env
#   docker compose up --build --detach --scale runner=3
#
# The passwords go into URLs, so keep them to letters and digits. A variable with no value below is
# passed on only when your shell or .env sets it. Runners also get the rest of .env.
name: debrief

x-settings: &settings
  MONGODB_URL: mongodb://debrief:${MONGODB_PASSWORD:?set it in .env}@mongo:27017/debrief?authSource=admin
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
  DEBRIEF_LEASE_SECONDS:
  DEBRIEF_LOG_LEVEL:

x-service: &service
  user: node
  init: true
  restart: unless-stopped
  depends_on:
    mongo:
      condition: service_healthy
    redis:
      condition: service_healthy

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12

services:
  api:
    <<: *service
    build:
      context: .
      target: service
    command: [debrief, api]
    environment:
      <<: *settings
      DEBRIEF_HOST: 0.0.0.0
      DEBRIEF_PORT: "7420"
      DEBRIEF_URL: ${DEBRIEF_URL:-http://127.0.0.1:${DEBRIEF_PORT:-7420}}
      DEBRIEF_TOKEN: ${DEBRIEF_TOKEN:?set it in .env}
      DEBRIEF_WEBHOOK_URL:
      DEBRIEF_WEBHOOK_SECRET:
      DEBRIEF_NOTIFY_URL:
      DEBRIEF_NOTIFY_ON:
      DEBRIEF_RETAIN_DAYS:
      DEBRIEF_FORGE_TOKENS:
      DEBRIEF_POLL_SECONDS:
      DEBRIEF_CHECKS_GRACE_SECONDS:
      DEBRIEF_CHECKS_SECONDS:
    # Any token grants a shell on the runners. To reach it from elsewhere, put a TLS proxy in front.
    ports:
      - 127.0.0.1:${DEBRIEF_PORT:-7420}:7420
    healthcheck:
      <<: *health
      test:
        - CMD
        - node
        - --eval
        - >-
          fetch('http://127.0.0.1:' + process.env.DEBRIEF_PORT + '/readyz')
          .then((reply) => process.exit(reply.ok ? 0 : 1))

  runner:
    <<: *service
    build:
      context: .
      target: runner
    command: [debrief, runner]
    # For the agents' own settings, such as ANTHROPIC_BASE_URL, and whatever DEBRIEF_PASS_ENV names.
    env_file:
      - path: .env
        required: false
    environment:
      <<: *settings
      # An agent can read its runner's environment, so the other services' secrets are blanked.
      DEBRIEF_TOKEN: ""
      DEBRIEF_MODEL_KEY: ""
      DEBRIEF_WEBHOOK_URL: ""
      DEBRIEF_WEBHOOK_SECRET: ""
      DEBRIEF_NOTIFY_URL: ""
      DEBRIEF_FORGE_TOKENS:
      DEBRIEF_POLL_SECONDS:
      DEBRIEF_PASS_ENV:
      DEBRIEF_ACCOUNT:
      DEBRIEF_CONCURRENCY:
      DEBRIEF_CHECKPOINT_SECONDS:
      DEBRIEF_KEPT_WORKSPACES_MB:
      DEBRIEF_DRAIN_SECONDS:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      CLAUDE_CODE_OAUTH_TOKEN:
      OPENAI_API_KEY:
      # Codex's default provider ignores OPENAI_API_KEY.
      CODEX_API_KEY: ${CODEX_API_KEY:-${OPENAI_API_KEY:-}}
      GEMINI_API_KEY:
    # Time to store a checkpoint of each run. Add DEBRIEF_DRAIN_SECONDS to it if you set that.
    stop_grace_period: 2m

  summarizer:
    <<: *service
    build:
      context: .
      # This image has `claude`, which the provider claude-cli runs.
      target: runner
    command: [debrief, summarizer]
    environment:
      <<: *settings
      DEBRIEF_MODEL_PROVIDER:
      DEBRIEF_MODEL:
      DEBRIEF_MODEL_URL:
      DEBRIEF_MODEL_KEY:
      DEBRIEF_VERDICT:
      ANTHROPIC_API_KEY:
      ANTHROPIC_AUTH_TOKEN:
      ANTHROPIC_BASE_URL:
      CLAUDE_CODE_OAUTH_TOKEN:
      HTTP_PROXY:
      HTTPS_PROXY:
      NO_PROXY:
    stop_grace_period: 40s

  mongo:
    image: mongo:8.0
    restart: unless-stopped
    environment:
      # The image sets this to 0, with which mongod does not start on Linux 6.19 to 7.0.13.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
      MONGO_INITDB_ROOT_USERNAME: debrief
      MONGO_INITDB_ROOT_PASSWORD: ${MONGODB_PASSWORD:?set it in .env}
    volumes:
      - mongo:/data/db
    healthcheck:
      <<: *health
      # By name, since the server that the image runs to make the user listens on localhost only.
      test: [CMD, mongosh, --quiet, --host, mongo, --eval, "db.adminCommand('ping')"]

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, /etc/redis.conf]
    configs:
      - source: redis
        target: /etc/redis.conf
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

configs:
  # In a file, since every user of the host can read a command line.
  redis:
    content: |
      requirepass ${REDIS_PASSWORD:?set it in .env}
      maxmemory-policy noeviction
      appendonly yes

volumes:
  mongo:
  redis:
