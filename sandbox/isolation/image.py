"""The Docker engine, and the sandbox image in it."""

import io
import os
from collections.abc import Callable
from importlib.resources import files

import docker
from blake3 import blake3
from docker.errors import DockerException, ImageNotFound

from worldseal.sandbox.errors import Unavailable

# The SDK lets the errors of its HTTP client through, and those are OSErrors.
ENGINE_ERRORS = (DockerException, OSError)


def connect() -> docker.DockerClient:
    """A client of the engine that DOCKER_HOST names, or of the local one."""
    try:
        client = docker.from_env(timeout=120)
        client.ping()
    except ENGINE_ERRORS as error:
        where = os.environ.get("DOCKER_HOST", "its default socket")
        denied = "Permission denied" in str(error)
        cure = "join the group `docker`" if denied else "start one or set DOCKER_HOST"
        raise Unavailable(f"no Docker engine answers at {where}; {cure}") from error
    return client


def tag() -> str:
    """The image's name, which changes with the Dockerfile."""
    return f"worldseal-sandbox:{blake3(_dockerfile()).hexdigest()[:12]}"


def find(client: docker.DockerClient) -> str | None:
    """The image's id, if it has been built."""
    try:
        return str(client.images.get(tag()).id)
    except ImageNotFound:
        return None
    except ENGINE_ERRORS as error:
        raise Unavailable(f"the Docker engine did not list its images: {error}") from error


def build(
    client: docker.DockerClient,
    say: Callable[[str], None],
    *,
    base: str | None = None,
    network: str | None = None,
    fresh: bool = False,
) -> str:
    """Build the image and return its id. `say` gets the builder's output, line by line."""
    base = base or os.environ.get("WORLDSEAL_BASE_IMAGE")
    failure = "the engine named no cause"
    try:
        for event in client.api.build(
            fileobj=io.BytesIO(_dockerfile()),
            tag=tag(),
            buildargs={"BASE": base} if base else {},
            network_mode=network or os.environ.get("WORLDSEAL_BUILD_NETWORK"),
            nocache=fresh,
            forcerm=True,
            decode=True,
        ):
            if "error" in event:
                failure = event["error"]
                break
            if line := event.get("stream", "").strip():
                say(line)
        else:
            if image := find(client):
                return image
    except ENGINE_ERRORS as error:
        failure = str(error)
    raise Unavailable(
        f"the sandbox image did not build ({failure}); `worldseal image build` shows the whole "
        "output, and its --base and --network help where images or packages are out of reach"
    )


def _dockerfile() -> bytes:
    return files("worldseal.sandbox.isolation").joinpath("Dockerfile").read_bytes()
