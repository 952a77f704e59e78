# docker compose up                         the service, at http://127.0.0.1:8000
# docker compose --profile scale up         and replicas behind HAProxy, at port 8080
# docker compose --profile monitoring up    and Prometheus at 9090, Grafana at 3000
name: risorius

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  build:
    context: .
    dockerfile: docker/Dockerfile
  read_only: true
  tmpfs: ["/tmp:size=64m,mode=1777"]
  stop_grace_period: 20s # Longer than the drain.
  networks:
    default:
      aliases: [backends] # HAProxy and Prometheus find every replica under this name.
  environment: # Passed on from your shell or .env, where set.
    - RISORIUS_WORKERS
    - RISORIUS_MODEL
    - RISORIUS_API_KEYS
    - RISORIUS_ALLOW_ORIGINS
    - RISORIUS_FORBID_AFFECT
    - RISORIUS_MAX_STREAMS
    - RISORIUS_MAX_REQUESTS
    - RISORIUS_MAX_BUFFERED_BYTES
    - RISORIUS_MAX_FRAME_BYTES
    - RISORIUS_MAX_PIXELS
    - RISORIUS_MAX_FACES
    - RISORIUS_IDLE_TIMEOUT_S
    - RISORIUS_WORKER_TIMEOUT_S
    - RISORIUS_DRAIN_TIMEOUT_S
    - RISORIUS_LOG_LEVEL
    - RISORIUS_LOG_FORMAT

services:
  risorius:
    <<: *service
    ports: ["${RISORIUS_PUBLISH:-127.0.0.1}:${RISORIUS_PORT:-8000}:8000"]

  replica:
    <<: *service
    profiles: [scale]
    deploy:
      replicas: ${RISORIUS_REPLICAS:-2}

  haproxy:
    <<: *confined
    profiles: [scale]
    image: haproxy:3.2-alpine
    read_only: true
    volumes: ["./docker/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ulimits:
      nofile: 65536
    ports: ["${RISORIUS_PUBLISH:-127.0.0.1}:8080:8080"]
    depends_on: [risorius, replica]

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes: ["./docker/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this machine may look, and nobody can log in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/risorius.json
    volumes:
      - ./docker/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./docker/grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  prometheus:
