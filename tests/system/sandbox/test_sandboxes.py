"""One conformance suite for every sandbox, with real browsers, containers and loopback servers."""

import contextlib
import json
import select
import signal
import socket
import subprocess
import threading
import time

import docker
import psutil
import pytest

from tests.support import (
    IN_DOCKER,
    MOVING,
    QUICK,
    WORLDSEAL,
    canvas_page,
    check,
    in_each_sandbox,
    results,
    worldseal,
)
from worldseal.grader import verify
from worldseal.sandbox import isolation
from worldseal.sandbox.browser import chromium
from worldseal.sandbox.browser.devtools import DevTools
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.browser.watchdog import Watchdog
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.container import LABEL
from worldseal.sandbox.shots import Shots

LOOP = canvas_page("paint(0); setTimeout(() => { for (;;); }, 500)")
HOGS = {
    "buffers": "const kept = []; for (;;) kept.push(new Uint8Array(1 << 25).fill(1));",
    "heap": "const kept = []; for (;;) kept.push(new Array(1 << 20).fill(0.5));",
}
ROUTES = ("fetch", "socket", "worker-fetch", "worker-socket", "webrtc")
docker_in_the_sweep = pytest.mark.parametrize(
    "kind",
    ["bubblewrap", pytest.param("docker", marks=[IN_DOCKER, pytest.mark.sweep])],
    indirect=True,
)


@pytest.fixture
def doors():
    """A loopback port for each way out, and a function that says which were knocked at."""
    listeners = {}
    for route in ROUTES:
        listener = socket.socket(
            type=socket.SOCK_DGRAM if route == "webrtc" else socket.SOCK_STREAM
        )
        listener.bind(("127.0.0.1", 0))
        if route != "webrtc":
            listener.listen()
        listeners[route] = listener
    ports = {route: listener.getsockname()[1] for route, listener in listeners.items()}
    script = f"""
    const ports = {json.dumps(ports)};
    const knock = (a, b) => {{
      fetch(`http://127.0.0.1:${{a}}/`, {{ mode: "no-cors" }}).catch(() => {{}});
      new WebSocket(`ws://127.0.0.1:${{b}}/`);
    }};
    knock(ports.fetch, ports.socket);
    const code = `(${{knock}})(${{ports["worker-fetch"]}}, ${{ports["worker-socket"]}})`;
    self.worker = new Worker(URL.createObjectURL(new Blob([code])));
    self.peer = new RTCPeerConnection({{ iceServers: [{{ urls: `stun:127.0.0.1:${{ports.webrtc}}` }}] }});
    peer.createDataChannel("out");
    peer.setLocalDescription();
    """

    def knocked():
        ready = select.select(list(listeners.values()), [], [], 0)[0]
        return {route for route, listener in listeners.items() if listener in ready}

    yield script, knocked
    for listener in listeners.values():
        listener.close()


@contextlib.contextmanager
def bare_browser(kind, url):
    """A browser with none of our interception or page scripts: only the sandbox stands."""
    flags = [flag for flag in chromium.flags("llvmpipe") if flag != chromium.NO_NAME_LOOKUPS]
    flags += [
        f"{chromium.NO_NAME_LOOKUPS}, EXCLUDE 127.0.0.1",
        "--allow-loopback-in-peer-connection",
        "--disable-web-security",
        "--disable-features=LocalNetworkAccessChecks,WebRtcHideLocalIpsWithMdns",
    ]
    cell = isolation.choose(kind).start(flags, Limits())
    try:
        tools = DevTools(cell, Watchdog(cell, Limits(), 1, threading.Event()))
        target = tools.call("Target.createTarget", url="about:blank")["targetId"]
        session = tools.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        failure = tools.call("Page.navigate", session, url=url).get("errorText")

        def evaluate(script):
            reply = tools.call("Runtime.evaluate", session, expression=script, awaitPromise=True)
            assert "exceptionDetails" not in reply, reply
            return reply["result"].get("value")

        yield failure, evaluate
    finally:
        cell.close()


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return value


def test_without_a_sandbox_every_route_gets_out(doors):
    """The near miss that shows the next test can fail."""
    script, knocked = doors
    with bare_browser("none", "about:blank") as (_, evaluate):
        evaluate(script)
        wait_for(lambda: len(knocked()) == len(ROUTES), 30)
    assert knocked() == set(ROUTES)


def test_no_route_reaches_a_loopback_server(kind, doors):
    script, knocked = doors
    with bare_browser(kind, "about:blank") as (_, evaluate):
        evaluate(script)
        evaluate("new Promise((resolve) => setTimeout(resolve, 3000))")
    assert knocked() == set()


def test_a_graded_page_that_tries_every_route_gets_a_verdict(kind, doors, grade_page):
    script, knocked = doors
    assert grade_page(canvas_page(f"animate(); {script}"), sandbox=kind).status == "accepted"
    assert knocked() == set()


def test_a_planted_file_is_read_only_without_a_sandbox(kind, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("planted")
    with bare_browser("none", secret.as_uri()) as (failure, evaluate):
        assert failure is None
        assert wait_for(lambda: evaluate("document.body?.innerText")) == "planted"
    with bare_browser(kind, secret.as_uri()) as (failure, _):
        assert failure == "net::ERR_FILE_NOT_FOUND"


def test_no_secret_of_ours_is_in_the_browsers_environment(kind, monkeypatch):
    monkeypatch.setenv("A_SECRET_KEY", "planted")
    with bare_browser(kind, "about:blank"):
        environments = [process.environ() for process in browsers(kind, psutil.Process())]
    assert environments
    assert "planted" not in str(environments)


@docker_in_the_sweep
def test_an_endless_loop_fails_loads(kind, grade_page):
    trial = grade_page(LOOP, sandbox=kind)
    assert (trial.status, trial.fault) == ("rejected", "submission")
    assert "endless loop" in check(trial, "loads").actual


@pytest.mark.parametrize(
    ("kind", "hog"), in_each_sandbox(HOGS, bubblewrap="heap", docker="buffers"), indirect=["kind"]
)
def test_a_memory_hog_fails_loads(kind, hog, grade_page):
    trial = grade_page(canvas_page(HOGS[hog]), sandbox=kind)
    assert (trial.status, trial.fault) == ("rejected", "submission")
    assert "700 MB" in check(trial, "loads").actual


def test_without_a_cgroup_the_watchdog_ends_a_memory_hog():
    sandbox = isolation.Bubblewrap(use_cgroup=False)
    assert sandbox.describe()["caps"] == "watchdog"
    settings, limits = Shots(horizon_s=2, pairs=0), Limits(memory_mb=700)
    for page, breach in ((canvas_page(HOGS["buffers"]), "memory"), (MOVING, None)):
        assert capture(BrowserSetup(sandbox), page.encode(), "1", settings, limits).breach == breach


def containers(grader):
    with contextlib.closing(docker.from_env()) as client:
        return client.api.containers(all=True, filters={"label": f"{LABEL}={grader.pid}"})


def browsers(kind, grader):
    """The processes in the sandboxes that this grader has started."""
    with contextlib.suppress(psutil.Error, docker.errors.APIError):
        if kind != "docker":
            return [p for p in grader.children(recursive=True) if "chrom" in p.name()]
        with contextlib.closing(docker.from_env()) as client:
            tables = [client.api.top(one["Id"]) for one in containers(grader)]
        return [psutil.Process(int(row[1])) for table in tables for row in table["Processes"] or ()]
    return []


def alive(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            found += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return found


def spinning(kind, grader):
    """The sandbox's processes, once one of them is well into an endless loop."""
    processes = browsers(kind, grader)
    with contextlib.suppress(psutil.Error):
        if any(p.cpu_times().user > 1.5 and "renderer" in str(p.cmdline()) for p in processes):
            return processes
    return None


@pytest.mark.parametrize(
    ("kind", "stop"),
    in_each_sandbox(
        [signal.SIGINT, signal.SIGKILL], bubblewrap=signal.SIGINT, docker=signal.SIGKILL
    ),
    indirect=["kind"],
)
def test_nothing_is_left_running(kind, stop, tmp_path):
    (tmp_path / "a.html").write_text(MOVING)
    (tmp_path / "b.html").write_text(LOOP)
    store = tmp_path / "out" / "store"
    command = [WORLDSEAL, "grade", tmp_path, "--sandbox", kind, "--store", store, "--jobs", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen([*command, "--json"], **pipes) as grader:
        try:
            assert any(line.startswith("[1/2]") for line in grader.stderr)
            processes = wait_for(lambda: spinning(kind, grader), 120)
        finally:
            grader.send_signal(stop)
        output = grader.communicate(timeout=60)[0]
    assert processes
    assert wait_for(lambda: not alive(processes)), alive(processes)
    assert kind != "docker" or wait_for(lambda: not containers(grader))
    if stop == signal.SIGKILL:
        (journal,) = store.iterdir()
        assert (journal.name, len(list(journal.iterdir()))) == (".unsealed-trials", 1)
    else:
        sealed = json.loads(output)
        assert [row["status"] for row in sealed["results"]] == ["accepted", "cancelled"]
        assert verify(sealed["path"]).ok


@docker_in_the_sweep
def test_a_browser_killed_from_outside_costs_the_submission_nothing(kind, tmp_path):
    page = tmp_path / "slow.html"
    spin = "for (let i = 0; i < 2e8; i++) self.x = Math.sin(i);"
    page.write_text(canvas_page(f"setTimeout(() => {{ {spin} }}, 29000); animate()"))
    command = [WORLDSEAL, "grade", page, "--sandbox", kind, "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as grader:
        processes = wait_for(lambda: spinning(kind, grader), 120)
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.kill()
        output = grader.communicate(timeout=300)[0]
    assert json.loads(output)["results"][0]["status"] == "accepted"
    assert not alive(processes)


@pytest.mark.xdist_group("docker")
@pytest.mark.parametrize("kind", ["docker"], indirect=True)
def test_auto_takes_docker_and_the_container_is_locked_down(kind):
    assert isolation.choose("auto").name == "docker"
    with bare_browser(kind, "about:blank"), contextlib.closing(docker.from_env()) as client:
        (container,) = containers(psutil.Process())
        details = client.api.inspect_container(container["Id"])
        processes = browsers(kind, psutil.Process())
        assert {process.uids().effective for process in processes} == {65534}
    host = details["HostConfig"]
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert host["Memory"] == host["MemorySwap"] > 0
    assert details["Mounts"] == []


def test_doctor_draws_the_canary(kind):
    done = worldseal("doctor", "--sandbox", kind)
    assert (done.returncode, "drew the canary" in done.stdout) == (0, True), done.stdout


def test_auto_never_falls_back_to_none(tmp_path, monkeypatch):
    page = tmp_path / "page.html"
    page.write_text(MOVING)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    monkeypatch.setenv("PATH", str(tmp_path))
    done = worldseal("grade", page, "--json")
    trial = results(done)["page"]["trials"][0]
    assert (done.returncode, trial["status"], trial["fault"]) == (3, "blocked", "infrastructure")
    assert "apt-get install bubblewrap" in done.stderr
    doctor = worldseal("doctor")
    assert (doctor.returncode, "apt-get install bubblewrap" in doctor.stdout) == (3, True)


def test_none_is_shown_wherever_its_results_are(tmp_path):
    page = tmp_path / "page.html"
    page.write_text(MOVING)
    done = worldseal("grade", page, "--sandbox", "none", "--pack", QUICK, "--json")
    assert results(done)["page"]["sandbox"] == "none"
    assert "no sandbox" in worldseal("show", json.loads(done.stdout)["snapshot"]).stdout
