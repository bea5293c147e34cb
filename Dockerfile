# The sandbox image: Chromium, Mesa and fonts, and nothing of the grader.
# The grader starts the browser itself and speaks to it over standard input and output.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      chromium-headless-shell libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri \
      fontconfig fonts-dejavu-core fonts-liberation \
 && rm -rf /var/lib/apt/lists/*

USER 65534:65534
