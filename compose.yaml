# A scheduler and any number of workers. docs/cluster.md tells what access the workers get.
#
#   worldseal cluster key
#   docker compose up --build --detach --scale worker=4
#   worldseal grade inputs --scheduler 127.0.0.1 --tls cluster.pem
#
# For several machines, set WORLDSEAL_SCHEDULER on each to the first one's address, and on the
# others start only the service `worker`.
name: worldseal

x-member: &member
  build:
    context: .
    # Not inline: Compose cannot build that without the buildx plugin.
    dockerfile: compose.Dockerfile
    network: ${WORLDSEAL_BUILD_NETWORK:-default}
    args:
      BASE: ${WORLDSEAL_BASE_IMAGE:-debian:bookworm-slim}
  init: true
  restart: unless-stopped
  # The scheduler calls each worker back, at a port of the worker's choosing.
  network_mode: host
  secrets: [cluster.pem]
  environment:
    WORLDSEAL_TLS: /run/secrets/cluster.pem
    WORLDSEAL_CACHE: /cache
    WORLDSEAL_BUILD_NETWORK:
    WORLDSEAL_BASE_IMAGE:
    WORLDSEAL_TOKEN:

services:
  scheduler:
    <<: *member
    command: [cluster, scheduler, "${WORLDSEAL_SCHEDULER:-127.0.0.1}"]

  worker:
    <<: *member
    command: [cluster, worker, "${WORLDSEAL_SCHEDULER:-127.0.0.1}", --jobs, "1"]
    volumes:
      # Sandboxes are containers beside the worker. This socket is as good as root on the host.
      - ${WORLDSEAL_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - mirror:/cache

  # A private round, on loopback. docs/service.md has the commands that make and close it.
  round:
    <<: *member
    profiles: [round]
    command: [serve, /round, --scheduler, "${WORLDSEAL_SCHEDULER:-127.0.0.1}"]
    volumes:
      - round:/round

secrets:
  cluster.pem:
    file: ${WORLDSEAL_TLS:-./cluster.pem}

volumes:
  mirror:
  round:
