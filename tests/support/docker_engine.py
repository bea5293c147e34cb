"""A real Docker engine for the tests: the one that answers, or else a private one."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import docker
import pytest

from tests.support import worldseal
from worldseal.sandbox.isolation import image

BASE = "worldseal-test-base:bookworm"


def answers(host=None):
    try:
        client = docker.DockerClient(host) if host else docker.from_env()
        with contextlib.closing(client):
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextlib.contextmanager
def running(logs):
    """Yield the environment variables under which the grader finds the engine and its image."""
    if answers():
        yield with_image({})
        return
    dockerd = shutil.which("dockerd", path=f"{os.environ['PATH']}:/usr/sbin")
    if dockerd is None or os.geteuid() != 0:
        pytest.skip("no Docker engine answers, and starting one needs dockerd and root")
    # A socket's path must be short, so this is not under pytest's own temporary folder.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        host = f"unix://{folder}/docker.sock"
        Path(folder, "daemon.json").write_text("{}")
        command = [
            dockerd,
            *("--iptables=false", "--ip-forward=false", "--ip-masq=false", "--bridge=none"),
            *(f"--data-root={folder}/data", f"--exec-root={folder}/run", f"--host={host}"),
            *(f"--pidfile={folder}/pid", f"--config-file={folder}/daemon.json"),
        ]
        log = logs / "dockerd.log"
        with log.open("w") as output:
            engine = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while not answers(host):
                assert engine.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield with_image({"DOCKER_HOST": host})
        finally:
            engine.terminate()
            engine.wait(60)


def make_base(client):
    """Make the image BASE from Debian's packages, so that no image is pulled."""
    if not client.images.list(BASE):
        with tempfile.TemporaryDirectory() as folder:
            tarball = f"{folder}/base.tar"
            command = ["mmdebstrap", "--quiet", "--variant=apt", "bookworm", tarball]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
            client.api.import_image_from_file(tarball, *BASE.split(":"))


def with_image(variables):
    """Build the sandbox image if need be."""
    environment = {**os.environ, **variables}
    with contextlib.closing(docker.from_env(environment=environment, timeout=300)) as client:
        if image.find(client):
            return variables
        make_base(client)
    done = worldseal("image", "build", "--base", BASE, "--network", "host", env=environment)
    assert done.returncode == 0, done.stderr
    return variables
