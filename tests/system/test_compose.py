"""compose.yaml, built and started on the tests' engine, with gradings through it."""

import contextlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import time
import urllib.request

import docker
import pytest
import yaml

from tests.support import IN_DOCKER, MOVING, QUICK, ROOT, STILL, docker_engine, results, worldseal
from worldseal.packs import load_pack

pytestmark = [pytest.mark.sweep, IN_DOCKER]

PROJECT = "worldseal-test"
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


@pytest.fixture(scope="session")  # so that it skips before an engine is started
def program():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            done = subprocess.run([*command, "ls", "--help"], capture_output=True, check=False)
            if b"compose ls" in done.stdout:
                return command
    pytest.skip("Docker Compose 2 or later is not installed")


def trusting_base(environment, folder):
    """The tests' base image, trusting the package servers that this machine trusts."""
    shutil.copy(ssl.get_default_verify_paths().cafile, folder / "trusted.pem")
    (folder / "Dockerfile").write_text(
        f"FROM {docker_engine.BASE}\nCOPY trusted.pem /\n"
        "ENV PIP_CERT=/trusted.pem NODE_EXTRA_CA_CERTS=/trusted.pem\n"
    )
    with contextlib.closing(docker.from_env(environment=environment, timeout=300)) as client:
        docker_engine.make_base(client)
        client.images.build(path=str(folder), tag="worldseal-test-base:trusting", rm=True)
    return "worldseal-test-base:trusting"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Stack:
    def __init__(self, program, engine, folder):
        self.key, self.port = folder / "cluster.pem", free_port()
        self.scheduler = f"127.0.0.1:{free_port()}"
        host = engine.get("DOCKER_HOST") or os.environ.get("DOCKER_HOST", "")
        self.environment = {**os.environ, **engine}
        self.environment |= {
            "WORLDSEAL_BASE_IMAGE": trusting_base(self.environment, folder),
            "WORLDSEAL_BUILD_NETWORK": "host",
            "WORLDSEAL_DOCKER_SOCKET": host.removeprefix("unix://"),
            "WORLDSEAL_SCHEDULER": self.scheduler,
            "WORLDSEAL_TLS": str(self.key),
        }
        self.command = [*program, "--project-name", PROJECT, "--file", ROOT / "compose.yaml"]
        serve = [*SERVICES["round"]["command"], "--port", str(self.port)]
        (folder / "port.yaml").write_text(json.dumps({"services": {"round": {"command": serve}}}))
        self.command += ["--file", folder / "port.yaml"]
        assert worldseal("cluster", "key", self.key).returncode == 0

    def compose(self, *arguments, exit_code=0):
        done = subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == exit_code, (done.stdout + done.stderr)[-4000:]
        return done.stdout

    def wait_for(self, service, words):
        """Until the service has printed its address."""
        deadline = time.monotonic() + 300
        while words not in (log := self.compose("--profile", "*", "logs", service)):
            assert time.monotonic() < deadline, log
            time.sleep(1)


@pytest.fixture(scope="module")
def stack(program, docker_host, tmp_path_factory):
    stack = Stack(program, docker_host, tmp_path_factory.mktemp("compose"))
    try:
        stack.compose("build", "scheduler")  # the others then take its layers from the cache
        stack.compose("--profile", "round", "build")
        stack.compose("up", "--detach")
        stack.wait_for("worker", "| tls://")
        yield stack
    finally:
        stack.compose("--profile", "*", "down", "--volumes")


def test_pages_are_graded_in_containers_beside_the_worker(stack, tmp_path):
    library = '<script src="https://unpkg.com/three@0.128.0/build/three.min.js"></script>'
    (tmp_path / "moving.html").write_text(f"{MOVING}{library}<script>new THREE.Scene()</script>")
    (tmp_path / "still.html").write_text(STILL)
    pages = (tmp_path / "moving.html", tmp_path / "still.html")
    local = stack.environment | {"WORLDSEAL_STORE": os.environ["WORLDSEAL_STORE"]}
    cluster = ("--scheduler", stack.scheduler, "--tls", stack.key)
    done = worldseal("grade", *pages, "--pack", QUICK, *cluster, "--json", env=local)
    rows = results(done).values()
    found = [(row["status"], row["sandbox"]) for row in rows]
    assert found == [("accepted", "docker"), ("rejected", "docker")], done.stderr
    assert worldseal("verify", json.loads(done.stdout)["snapshot"], "--recheck").returncode == 0


def test_a_user_with_no_passwd_entry_grades_in_the_image(stack):
    task = load_pack("plans").manifest.tasks[0].id
    script = f"""unset HOME WORLDSEAL_CACHE WORLDSEAL_TLS; cd /tmp; PATH=/opt/worldseal/bin:$PATH
        worldseal pack solve plans --task {task} > plan.json
        worldseal grade plan.json --pack plans --task {task}
        echo '"https://unpkg.com/three@0.128.0/build/three.min.js"' > page.html
        worldseal mirror page.html"""
    as_stranger = ("run", "--rm", "--user", "23456", "--entrypoint", "sh", "scheduler")
    assert "accepted" in stack.compose(*as_stranger, "-ec", script)


def test_a_round_is_served_and_closed(stack):
    task = load_pack("plans").manifest.tasks[0].id
    operator = ("run", "--rm", "round", "round")
    stack.compose(*operator, "init", "/round", "--pack", "plans", "--task", task)
    token = stack.compose(*operator, "invite", "/round", "alpha").split()[-1]
    stack.compose("--profile", "round", "up", "--detach")
    url = f"http://127.0.0.1:{stack.port}"
    stack.wait_for("round", url)
    upload = urllib.request.Request(
        f"{url}/v1/submissions", b"{}", {"Authorization": f"Bearer {token}"}
    )
    with urllib.request.urlopen(upload) as answer:
        assert answer.status == 202
    close = ("round", "close", "/round", "--scheduler", stack.scheduler, "--json")
    closed = stack.compose("run", "--rm", "round", *close, exit_code=1)
    (row,) = json.loads(closed)["results"]
    assert (row["submission"], row["status"]) == ("alpha", "rejected")
