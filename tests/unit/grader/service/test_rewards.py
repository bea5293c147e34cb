"""`POST /v1/grade`, on a real server."""

import threading

import httpx
import pytest

from tests.support import MOVING, QUICK, in_process
from tests.support.service import Client, in_a_thread, plans, problem, right, until, wrong
from worldseal.grader import Grader
from worldseal.grader.engine.local import LocalExecutor
from worldseal.grader.service.web.app import rewards_app
from worldseal.sandbox.errors import Cancelled


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with (
        Grader(plans(), jobs=2, store=tmp_path_factory.mktemp("rewards") / "store") as grader,
        in_a_thread(rewards_app(grader, None, print)) as url,
        Client(url) as client,
    ):
        yield grader, client


@pytest.mark.parametrize("answer", [right(), wrong(), b"", b"\xff no"], ids=range(4))
def test_the_answer_is_the_engine_s_and_nothing_is_stored(served, answer):
    grader, client = served
    query = {"task": "stairs", "seed": 7, "task_seed": 2**100}
    found = client.post("/v1/grade", params=query, content=answer).json()
    result, keys = grader.grade(answer, **query), ("id", "status", "fault", "reward", "feedback")
    assert [found[key] for key in keys] == [getattr(result, key) for key in keys]
    assert not grader.store.exists()


def test_what_cannot_be_graded_is_a_problem(served):
    _, client = served
    queries = {"": 400, "task=x": 404, "task=stairs&seed=x": 422}
    for query, status in {**queries, f"task=stairs&task_seed={10**80}": 422}.items():
        assert problem(client.post(f"/v1/grade?{query}")) == status
    assert problem(client.post("/v1/grade?task=stairs", content=b" " * (17 << 20))) == 413
    assert problem(client.get("/v1/tasks")) == 404


def test_only_a_program_on_this_machine_needs_no_token(served, monkeypatch):
    _, client = served
    for header in ("Origin", "X-Forwarded-For", "Host"):
        response = client.post("/v1/grade?task=stairs", headers={header: "example.org"})
        assert problem(response) == 401
    monkeypatch.delenv("WORLDSEAL_TOKEN", raising=False)
    done = in_process("serve", "--pack", "plans", "--host", "0.0.0.0")
    assert done.returncode == 2 and "WORLDSEAL_TOKEN" in done.stderr


def test_a_token_guards_it_and_our_fault_is_no_reward():
    with (
        Grader(QUICK, sandbox="bubblewrap") as grader,
        in_a_thread(rewards_app(grader, "secret", print)) as url,
    ):
        for token in (None, "other"):
            with Client(url, token) as client:
                assert problem(client.post("/v1/grade")) == problem(client.get("/metrics")) == 401
        with Client(url, "secret") as client:
            found = client.post("/v1/grade", content=MOVING)
            assert (found.json()["fault"], found.json()["reward"]) == ("infrastructure", None)
            assert "no-browser" not in found.text
            assert 'worldseal_trials_total{status="fault"} 1' in client.get("/metrics").text


def test_hanging_up_stops_the_trial(served, monkeypatch):
    stopped = threading.Event()

    def wait_to_be_stopped(executor, request, stop, failed_on):
        until(stop.is_set)
        stopped.set()
        raise Cancelled

    monkeypatch.setattr(LocalExecutor, "attempt", wait_to_be_stopped)
    with pytest.raises(httpx.ReadTimeout):
        served[1].post("/v1/grade?task=stairs", content=right(), timeout=1.5)
    assert until(stopped.is_set)
