# The image of compose.yaml's services: the grader, and no browser.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates npm openssh-client python3-venv \
 && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN python3 -m venv /opt/worldseal \
 && /opt/worldseal/bin/pip install --no-cache-dir '/src[cluster,service]'

ENTRYPOINT ["/opt/worldseal/bin/worldseal"]
