"""`worldseal serve` as a command, through kills, a full disk, a lost worker and a lost sandbox."""

import contextlib
import itertools
import json
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support import MOVING, QUICK, WORLDSEAL, sampled
from tests.support.cluster import Cluster
from tests.support.forgery import run_json
from tests.support.service import (
    Client,
    close,
    new_round,
    problem,
    right,
    serve_command,
    serving,
    until,
    wrong,
)
from worldseal.sandbox.browser import chromium


def all_graded(client):
    until(lambda: all(upload["state"] == "done" for upload in client.uploads()))
    return client.uploads()


@pytest.mark.parametrize("kills", sampled([1, 15], 1))
def test_no_upload_is_lost_or_doubled_by_sigkill(tmp_path, kills):
    round_, log = new_round(tmp_path / "round", "alpha", "beta"), tmp_path / "log"
    answered, chance = {name: [] for name in round_.tokens}, random.Random(kills)

    def send(url, name, most=None):
        """Goes on from the first upload that got no answer, with the same key."""
        with Client(url, round_.tokens[name]) as client, contextlib.suppress(httpx.TransportError):
            for number in itertools.islice(itertools.count(len(answered[name])), most):
                answered[name].append(client.upload(right() + b" " * number, key=str(number)))

    for _ in range(kills):
        with ThreadPoolExecutor() as pool, serve_command(log, round_.folder) as server:
            senders = [pool.submit(send, server.url, name) for name in answered]
            goal = len(answered["alpha"]) + 4
            until(lambda goal=goal: len(answered["alpha"]) >= goal)
            time.sleep(chance.random() / 10)
        for sender in senders:
            sender.result()

    with serve_command(log, round_.folder) as server:
        for name, uploads in answered.items():
            send(server.url, name, 1)
            with Client(server.url, round_.tokens[name]) as client:
                stored = all_graded(client)
            assert [u["receipt"] for u in stored] == [u["receipt"] for u in uploads]
            assert {upload["result"]["status"] for upload in stored} == {"accepted"}
        server.send_signal(signal.SIGTERM)
        assert server.wait() == 0
    lines = log.read_text().splitlines()
    assert len(lines) == len(set(lines)) and "Traceback" not in log.read_text()

    options = []
    for upload in itertools.chain(*answered.values()):
        (file := tmp_path / upload["id"]).write_text(json.dumps(upload))
        options += ["--receipt", file]
    assert run_json("verify", close(round_)[1]["path"], *options)[0] == 0


def test_a_full_disk_refuses_an_upload_and_loses_none(tmp_path):
    """The round lies on a real file system of 4 MB, mounted by bubblewrap."""
    round_, log, disk = new_round(tmp_path / "round", "alpha"), tmp_path / "log", tmp_path / "disk"
    disk.mkdir()
    mount = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]
    mount += ["--size", 4 << 20, "--tmpfs", disk]
    copy = ["sh", "-c", 'cp -a "$0" "$1" && shift && exec "$@"', round_.folder, disk]
    with (
        serve_command(log, disk / "round", "--jobs", 1, before=mount + copy) as server,
        Client(server.url, round_.tokens["alpha"]) as alpha,
    ):
        (inside,) = psutil.Process(server.pid).children()
        ballast = Path(f"/proc/{inside.pid}/root{disk}/ballast")
        kept = [alpha.upload(wrong())]
        all_graded(alpha)
        with ballast.open("wb", 0) as file:
            with pytest.raises(OSError, match="No space"):
                while True:
                    file.write(b"x" * 4096)
            # Room comes back a page at a time, so that each write on the way fails once.
            refusals = 0
            while (response := alpha.send_file(right(), key="k")).status_code != 202:
                assert problem(response) == 503 and str(disk) not in response.text
                assert len(alpha.uploads()) == alpha.get("/v1/round").json()["used_uploads"] == 1
                refusals += 1
                file.truncate(ballast.stat().st_size - 4096)
        kept.append(response.json())
        until(lambda: "grading waits" in log.read_text())
        assert refusals > 1 and alpha.read(kept[1])["result"] is None
        ballast.unlink()
        results = [(upload["id"], upload["result"]["status"]) for upload in all_graded(alpha)]
        assert results == [(kept[0]["id"], "rejected"), (kept[1]["id"], "accepted")]


@pytest.mark.sweep
def test_a_close_that_is_killed_seals_one_snapshot_when_run_again(tmp_path):
    round_ = new_round(tmp_path, "alpha", trials=300)
    with serving(round_) as client:
        client("alpha").upload(right())
    command = [WORLDSEAL, "round", "close", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("[20/"))
        process.kill()
    assert round_.state() == "closed"
    code, grading = close(round_)
    assert (code, len(grading["results"][0]["trials"])) == (0, 300)
    assert {path.stem for path in round_.store.iterdir()} == {grading["snapshot"]}
    assert run_json("verify", grading["path"], "--recheck")[0] == 0


@pytest.mark.sweep
def test_a_lost_worker_costs_no_upload(tmp_path):
    round_, log = new_round(tmp_path / "round", "alpha"), tmp_path / "log"
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        first = cluster.worker()
        with (
            serve_command(log, round_.folder, *cluster.options) as server,
            Client(server.url, round_.tokens["alpha"]) as alpha,
        ):
            alpha.graded(alpha.upload(right()))
            first.send_signal(signal.SIGSTOP)
            for _ in range(12):
                alpha.upload(right())
            until(lambda: any(upload["state"] == "running" for upload in alpha.uploads()))
            first.kill()
            cluster.worker()
            assert [upload["result"]["status"] for upload in all_graded(alpha)] == ["accepted"] * 13
        code, grading = close(round_, *cluster.options)
        entry = json.loads(Path(grading["path"], "entries/0/entry.json").read_text())
        assert code == 0 and entry["machine"]["workers"]


@pytest.mark.sweep
def test_an_upload_is_graded_once_the_sandbox_is_back(tmp_path):
    round_, link = new_round(tmp_path / "round", "alpha", pack=QUICK, tasks=()), tmp_path / "link"
    options = (round_.folder, "--sandbox", "bubblewrap", "--jobs", 1)
    with (
        serve_command(tmp_path / "log", *options, WORLDSEAL_CHROMIUM=str(link)) as server,
        Client(server.url, round_.tokens["alpha"]) as alpha,
    ):
        upload = alpha.upload(MOVING, task=None)
        until(lambda: alpha.read(upload)["delay"])
        link.symlink_to(chromium.find())
        graded = alpha.graded(upload)
        assert (graded["result"]["status"], graded["delay"]) == ("accepted", None)
