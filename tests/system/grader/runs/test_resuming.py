"""Runs that are killed, interrupted, given up or out of time."""

import itertools
import json
import os
import signal
import subprocess
import threading
import zlib
from collections import Counter

import pytest

from tests.support import WORLDSEAL, in_process
from tests.support.chat_server import Answer, ChatServer, drop, fail, hang, say
from tests.support.runs import (
    TASKS,
    model_lane,
    posed_in,
    replies_in_journal,
    solve,
    trials_of,
    until,
    write_run,
)
from worldseal.grader import open_snapshot
from worldseal.grader.runs import run

KEY = "sk-sweep-5f1c9a7e33d04b68"


class Vendor:
    """Sends no reply twice, fails every third request, and stalls after `allowance` replies.

    Until `mended`, `expiring` loses its key after five replies, and `missing` hangs and then does
    not exist. Each model misses a share of the tasks that grows with its place in the list.
    """

    MODELS = (*(f"model-{n}" for n in range(9)), "expiring", "missing")

    def __init__(self):
        self.allowance, self.mended = 0, False
        self.paid, self.sent = Counter(), []
        self._lock = threading.Lock()
        self._turns = Counter()
        self._faults = itertools.cycle(
            [fail(429, retry_after=0.05), fail(500, KEY), fail(503), drop(), Answer(200, b"<p>")]
        )

    def __call__(self, request):
        model, posed = request.model, posed_in(request)
        with self._lock:
            self._turns[model] += 1
            if not self.mended and model == "missing":
                unknown = fail(404, "no such model", code="model_not_found")
                return hang(600) if self._turns[model] == 1 else unknown
            if not self.mended and model == "expiring" and self.paid[model] >= 5:
                return fail(401, f"the key {request.key} has expired")
            if self.paid.total() >= self.allowance:
                return hang(600)
            if self._turns[model] % 3 == 0:
                return next(self._faults)
            self.paid[model] += 1
            misses = zlib.crc32(b"%d" % self.paid.total()) % 12 < self.MODELS.index(model)
            text = (posed.misses[0].text if misses else posed.solution) + " " * self.paid.total()
            self.sent.append((model, text, "rejected" if misses else "accepted"))
        return say(text, usage=(len(request.text) // 4, len(text) // 4))


def graded(grading):
    """Who wrote each file that was graded, its text, and its status."""
    return sorted(
        (row.submission, grading.files.read(f"{t.folder}/submission.json").decode(), t.status)
        for row in grading.results
        for t in row.trials
        if t.counts
    )


@pytest.mark.parametrize("mend", [False, pytest.param(True, marks=pytest.mark.sweep)])
def test_a_sweep_through_every_fault_and_two_kills_loses_and_doubles_nothing(tmp_path, mend):
    vendor, store, log = Vendor(), tmp_path / "store", tmp_path / "log"
    (tmp_path / ".env").write_text(f"SWEEP_KEY={KEY}\n")
    with ChatServer(vendor) as server, log.open("w") as stream:
        shared = {"key_env": "SWEEP_KEY", "retries": 20, "price": {"input": 3, "output": 15}}
        lanes = [model_lane(server, name) for name in Vendor.MODELS]
        lanes[-1]["timeout_s"] = 1
        file = write_run(tmp_path, *lanes, tasks=TASKS, trials=2, every_lane=shared)
        command = [WORLDSEAL, "run", file, "--store", store, "--json"]
        for vendor.allowance in (40, 110):
            with subprocess.Popen(command, stdout=stream, stderr=stream) as process:
                try:
                    until(lambda: vendor.paid.total() == vendor.allowance, process)
                    until(lambda: replies_in_journal(store) == vendor.allowance, process)
                finally:
                    process.kill()
        assert not list(store.glob("*/B3SUMS"))

        vendor.allowance = 1000
        done = in_process(*command[1:])
        assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "completed")
        first = open_snapshot(json.loads(done.stdout)["path"])
        assert Counter(len(row.trials) for row in first.results) == {2: 110}
        assert (graded(first), len(vendor.sent)) == (sorted(vendor.sent), 185)
        lost = [trial for trial in trials_of(first) if not trial.counts]
        assert Counter(t.generation.fault for t in lost) == {"key": 15, "unknown-model": 20}
        assert {(t.status, t.fault, t.score) for t in lost} == {("blocked", "infrastructure", None)}
        met = {
            f.split()[0].strip(":") for t in trials_of(first) for f in t.generation.transport_faults
        }
        assert met >= {"timeout", "connection", "rate-limit", "server", "bad-response"}
        entries = {entry.name: entry for entry in first.statistics.tables[0].entries}
        assert entries["missing"].acceptance is entries["expiring"].acceptance is None
        assert entries["model-0"].acceptance.rate == 1

        if mend:
            vendor.mended, lanes[-1]["timeout_s"] = True, 600
            write_run(tmp_path, *lanes, tasks=TASKS, trials=2, every_lane=shared)
            second = run(file, store=store)
            assert (graded(second), len(vendor.sent)) == (sorted(vendor.sent), 220)
            assert run(file, store=store).snapshot == second.snapshot
            assert vendor.paid.total() == 220
            assert in_process("verify", first.path, "--recheck").returncode == 0
    assert {request.key for request in server.requests} == {KEY}
    assert KEY not in done.stdout + done.stderr + log.read_text()
    assert not any(KEY.encode() in f.read_bytes() for f in store.rglob("*") if f.is_file())


def test_ctrl_c_waits_for_the_reply_on_its_way_and_seals_as_cancelled(tmp_path):
    def script(request):
        if len(server.requests) != 3:
            return solve(request)
        os.kill(os.getpid(), signal.SIGINT)
        assert stopping.wait(60)
        return solve(request)

    stopping = threading.Event()
    with ChatServer(script) as server:
        file = write_run(tmp_path, model_lane(server, concurrency=1), tasks=TASKS[:5])
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            stopped = run(file, progress=lambda line: "on their way" in line and stopping.set())
        finally:
            signal.signal(signal.SIGINT, before)
        assert (stopped.run_status, stopped.exit_code) == ("cancelled", 1)
        assert [row.status for row in stopped.results] == ["accepted"] * 2 + ["cancelled"] * 3
        assert not stopped.statistics.tables[0].entries[0].complete

        given_up = json.loads(in_process("run", file, "--give-up", "--json").stdout)
        assert (given_up["status"], len(server.requests)) == ("cancelled", 3)
        assert [r["status"] for r in given_up["results"]] == ["accepted"] * 3 + ["cancelled"] * 2

        assert (run(file).exit_code, len(server.requests)) == (0, 5)
        assert (run(file, fresh=True).exit_code, len(server.requests)) == (0, 10)


def test_a_run_past_its_budget_is_sealed_as_expired_and_can_go_on(tmp_path):
    with ChatServer(solve) as server:
        run(write_run(tmp_path, model_lane(server), tasks=TASKS[:1]))
        server.script = lambda _: hang(600)
        file = write_run(tmp_path, model_lane(server), tasks=TASKS[:2], budget_s=0.5, grace_s=0)
        done = in_process("run", file)
        assert done.returncode == 1
        assert "This run is expired" in done.stdout
        expired = open_snapshot(done.stdout.split()[-1])
        assert [row.status for row in expired.results] == ["accepted", "cancelled"]
        assert in_process("verify", expired.path, "--recheck").returncode == 0
        server.script = solve
        assert run(write_run(tmp_path, model_lane(server), tasks=TASKS[:2])).exit_code == 0


def test_a_changed_setting_is_a_new_configuration_and_a_changed_limit_is_not(tmp_path):
    with ChatServer(solve) as server:
        changes = [
            {},
            {"concurrency": 1},
            {"settings": {"temperature": 1}},
            {"retry": {"rounds": 1}},
        ]
        lanes = [run(write_run(tmp_path, model_lane(server, **c))).results[0].lane for c in changes]
    assert len(server.requests) == 2
    plain, limited, *others = (lane.configuration for lane in lanes)
    assert plain == limited
    assert len({plain, *others}) == 3


def test_the_same_command_asks_only_for_what_faults_lost_and_then_for_nothing(tmp_path):
    with ChatServer(lambda r: fail(401) if len(server.requests) == 2 else solve(r)) as server:
        file = write_run(tmp_path, model_lane(server), trials=3)
        first, second, third = (run(file) for _ in range(3))
    assert (first.exit_code, second.exit_code, len(server.requests)) == (3, 0, 4)
    assert first.snapshot != second.snapshot == third.snapshot
    assert in_process("verify", first.path, "--recheck").returncode == 0
