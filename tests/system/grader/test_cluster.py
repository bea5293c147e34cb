"""Grading on a Dask cluster: the same trial ids, over mutual TLS, on workers that are alike."""

import contextlib
import json
import signal
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import click
import psutil
import pytest
import yaml

from tests.support import MOVING, QUICK, ROOT, STILL, WORLDSEAL, canvas_page, in_process
from tests.support.cluster import Cluster
from worldseal.grader import Grader, grade, verify
from worldseal.grader.cli import cli
from worldseal.grader.engine.cluster import admission, executor
from worldseal.packs import load_pack
from worldseal.sandbox.errors import InfrastructureError, Unavailable
from worldseal.sandbox.mirror import Mirror

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        yield started


@pytest.fixture
def own_cluster(tmp_path):
    with contextlib.closing(Cluster(tmp_path)) as started:
        yield started


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "plan.json").write_text(load_pack("plans").pose("stairs").solution)
    return {"paths": tmp_path / "plan.json", "pack": "plans:hidden", "task": "stairs"}


def pages(folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.html").write_text(f"{MOVING if number else STILL}<!-- {number} -->")
    return folder


def ids(sealed):
    return [[trial["id"] for trial in row["trials"]] for row in sealed["results"]]


def start_grading(cluster, folder, workers, pack=QUICK):
    """The command, once that many workers are admitted."""
    command = [WORLDSEAL, "grade", folder, "--pack", pack, "--sandbox", "bubblewrap", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    grading = subprocess.Popen([*map(str, command), *cluster.options], **pipes)
    cluster.processes.append(grading)
    said = ""
    while said.count("admitted the worker") < workers:
        said += (line := grading.stderr.readline())
        assert line, said
    return grading


def browser_of(worker):
    """Waits until a worker is in the middle of a trial."""
    for _ in range(3000):
        if children := psutil.Process(worker.pid).children(recursive=True):
            return children
        time.sleep(0.02)
    pytest.fail("the worker started no sandbox")


def test_a_worker_with_another_verifier_is_refused(cluster, plan, tmp_path, monkeypatch):
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    (tmp_path / "extra-1.dist-info/entry_points.txt").write_text("[worldseal.checks]\na = extra:A")
    (tmp_path / "extra.py").write_text("A = None\n")
    stranger = cluster.worker(PYTHONPATH=str(tmp_path))
    address, said = stranger.stdout.readline().strip(), []
    monkeypatch.setattr(admission, "PATIENCE_S", 0)
    grading = grade(**plan, scheduler=cluster.address, tls=cluster.key, progress=said.append)
    stranger.terminate()
    (trial,) = grading.results[0].trials
    assert (grading.exit_code, trial.status, trial.score) == (3, "blocked", None)
    assert "every worker was refused: its environment differs: its verifier is" in trial.cause
    assert any(line.startswith(f"refused the worker {address}") for line in said)
    assert stranger.wait(60) == 0


@pytest.mark.sweep
def test_a_killed_worker_changes_no_trial_id_of_grade_or_run(cluster, tmp_path):
    victim, survivor = cluster.worker(), cluster.worker()
    folder = pages(tmp_path / "in", 3)
    local = grade(folder, pack=QUICK, sandbox="bubblewrap").model_dump(mode="json")
    assert victim.stdout.readline() and survivor.stdout.readline()
    grading = start_grading(cluster, folder, workers=2)
    sandbox = browser_of(victim)
    victim.kill()
    output, said = grading.communicate()
    sealed = json.loads(output)
    assert (grading.returncode, ids(sealed)) == (1, ids(local)), said
    attempts = [a["error"] for row in sealed["results"] for a in row["trials"][0]["attempts"]]
    assert list(filter(None, attempts)) == ["a worker failed: it was lost"]
    assert {row["sandbox"] for row in sealed["results"]} == {"bubblewrap"}
    assert verify(sealed["path"]).ok
    assert all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in sandbox)

    file = tmp_path / "run.toml"
    file.write_text('packs = ["plans:core"]\ntrials = 1\n[[lanes]]\nname = "a"\nbuilt_in = true\n')
    here, there = (
        json.loads(in_process("run", file, "--fresh", "--json", *more).stdout)
        for more in ([], cluster.options)
    )
    assert (len(ids(there)), ids(there)) == (12, ids(here))
    entry = json.loads(Path(there["path"], "entries/0/entry.json").read_text())
    assert len(entry["machine"]["workers"]) == 1


def test_a_blocked_verdict_comes_back_whole_and_a_cancelled_trial_stops(cluster):
    worker = next((one for one in cluster.processes[1:] if one.poll() is None), None)
    worker = worker or cluster.worker()
    needs_webgpu = canvas_page("navigator.gpu.requestAdapter().then((gpu) => gpu.requestDevice())")
    with Grader(QUICK, sandbox="bubblewrap") as local:
        expected = local.grade(needs_webgpu)
    with Grader(QUICK, sandbox="bubblewrap", scheduler=cluster.address, tls=cluster.key) as grader:
        result = grader.grade(needs_webgpu)
        endless = grader.submit(canvas_page("while (true);"))
        sandbox = browser_of(worker)
        assert endless.cancel()
        assert not psutil.wait_procs(sandbox, 30)[1]
    assert (result.status, result.fault, len(result.attempts)) == ("blocked", "infrastructure", 1)
    assert result.id == expected.id
    assert result.files.evidence.lacks_webgpu
    worker.kill()


def test_each_side_must_show_the_key(cluster, plan, tmp_path, monkeypatch):
    host, port = cluster.address.removeprefix("tls://").split(":")

    def greeting(key):
        context = ssl.create_default_context(cafile=cluster.key)
        context.check_hostname, context.verify_flags = False, ssl.VERIFY_DEFAULT
        if key:
            context.load_cert_chain(key)
        with contextlib.suppress(ssl.SSLError, ConnectionError):  # noqa: SIM117
            with context.wrap_socket(socket.create_connection((host, int(port)), 30)) as stream:
                return stream.recv(8)

    other = tmp_path / "other.pem"
    in_process("cluster", "key", other)
    assert [bool(greeting(key)) for key in (cluster.key, other, None)] == [True, False, False]
    monkeypatch.setattr(executor, "CONNECT_S", 1)
    grading = grade(**plan, scheduler=cluster.address, tls=other)
    assert (grading.exit_code, "same key" in grading.results[0].trials[0].cause) == (3, True)
    assert other.stat().st_mode & 0o777 == 0o600


def test_wrong_usage_is_named(cluster, plan, tmp_path):
    for options, words in (
        (["--scheduler", cluster.address], "give --tls"),
        (
            ["--scheduler", cluster.address.replace("tls", "tcp"), "--tls", cluster.key],
            "only mutual",
        ),
        (["--scheduler", "127.0.0.1:port", "--tls", cluster.key], "not an address"),
        (["--scheduler", cluster.address, "--tls", tmp_path / "gone"], "No such file"),
        (["--scheduler", cluster.address, "--tls", plan["paths"]], "in PEM"),
    ):
        done = in_process("grade", ROOT / "examples/orrery", *options)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert in_process("cluster", "key", cluster.key).returncode == 2


def answered(browser):
    future = Future()
    if browser:
        future.set_result(({"verifier": "1", "browser": browser}, {}))
    else:
        future.set_exception(InfrastructureError("no sandbox"))
    return future


@pytest.mark.parametrize(
    ("own", "admitted"),
    [({"browser": "155"}, "a"), ({}, "bce"), ({"browser": "154"}, ""), ({"verifier": "2"}, "")],
)
def test_the_clients_environment_counts_or_else_the_commonest(own, admitted):
    browsers = {"a": "155", "b": "156", "c": "156", "d": None, "e": "156"}
    workers = admission.Admission(print)
    for present in ("abcd", "abcde"):  # the last joins later
        workers.update(
            dict.fromkeys(present, 1), lambda at: answered(browsers[at]), {"verifier": "1", **own}
        )
    assert "".join(workers.admitted()) == admitted


def test_an_empty_cluster_is_waited_for_and_then_given_up(monkeypatch):
    workers = admission.Admission(print)
    workers.update({}, answered, {})
    threading.Timer(0.3, workers.update, [{"156": 1}, answered, {}]).start()
    assert workers.acquire(threading.Event()) == {"156"}
    monkeypatch.setattr(admission, "PATIENCE_S", 0)
    workers.update({}, answered, {})
    with pytest.raises(Unavailable, match="no worker"):
        workers.acquire(threading.Event())


def test_compose_runs_commands_that_exist():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    commands = {}
    for name, service in services.items():
        chosen, arguments = cli, list(service["command"])
        while isinstance(chosen, click.Group):
            chosen = chosen.get_command(None, arguments.pop(0))
        commands[name] = chosen.make_context(chosen.name, arguments).command.name
    assert commands == {"scheduler": "scheduler", "worker": "worker", "round": "serve"}


@pytest.mark.sweep
def test_specs_and_plans_on_dasks_own_worker_with_its_own_settings(own_cluster, plan, monkeypatch):
    own_cluster.stock_worker()
    spec = plan["paths"].with_name("spec.json")
    spec.write_text(load_pack("scenes").pose("wave", "7").solution)
    for name in ("CA_FILE", "CLIENT__CERT"):
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(own_cluster.key))
    for file, pack, task in ((spec, "scenes", "wave"), (plan["paths"], "plans:hidden", "stairs")):
        command = [WORLDSEAL, "grade", file, "--pack", pack, "--task", task, "--task-seed", "7"]
        command += ["--sandbox", "bubblewrap", "--json"]
        local, remote = (
            json.loads(subprocess.check_output([*command, *more]))
            for more in ([], own_cluster.options[:2])
        )
        assert ids(remote) == ids(local)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("ended", "status", "code"), [("client", "cancelled", 1), ("scheduler", "blocked", 3)]
)
def test_what_is_done_is_sealed_when_a_side_ends(own_cluster, tmp_path, ended, status, code):
    worker = own_cluster.worker()
    grading = start_grading(own_cluster, pages(tmp_path / "in", 12), workers=1)
    assert grading.stderr.readline().startswith("[1/12]")
    if ended == "client":
        grading.send_signal(signal.SIGINT)
    else:
        own_cluster.scheduler.kill()
    output, said = grading.communicate(timeout=120)
    statuses = [row["status"] for row in json.loads(output)["results"]]
    assert (grading.returncode, 0 < statuses.count(status) < 12) == (code, True), said
    assert "Traceback" not in said
    if ended == "client":
        assert not psutil.wait_procs(psutil.Process(worker.pid).children(), 10)[1]


@pytest.mark.sweep
def test_a_worker_whose_mirror_resolves_otherwise_is_refused(own_cluster, tmp_path):
    url = "https://unpkg.com/animejs@3/lib/anime.min.js"
    for version in ("3.2.1", "3.2.2"):
        cache = tmp_path / version
        Mirror(cache / "mirror").answer(url)
        records = list(cache.rglob("specs/*"))
        # A record with no checksum stands only for a version that has been fetched.
        Mirror(cache / "mirror").answer(url.replace("@3", f"@{version}"))
        for record in records:
            record.write_text(json.dumps({"version": version}))
        assert own_cluster.worker(WORLDSEAL_CACHE=str(cache)).stdout.readline()
    for page in (folder := pages(tmp_path / "in", 3)).iterdir():
        page.write_text(f'{page.read_text()}<script src="{url}"></script>')
    output, said = start_grading(own_cluster, folder, workers=2).communicate()
    sealed = json.loads(output)
    files = Path(sealed["path"]).rglob("evidence.json")
    served = {one["package"] for file in files for one in json.loads(file.read_text())["requests"]}
    assert ("its mirror differs" in said, len(served)) == (True, 1)
    assert [row["status"] for row in sealed["results"]] == ["rejected", "accepted", "accepted"]
