"""Uploads to a real server: what is answered, what is refused, and whose fault it is."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support import MOVING, QUICK
from tests.support.service import OPERATOR, new_round, problem, right, serving, until, wrong
from worldseal.grader import Grader
from worldseal.grader.engine.local import LocalExecutor
from worldseal.grader.service import uploads
from worldseal.grader.service.parties import party_with
from worldseal.grader.service.queue import GradingQueue
from worldseal.grader.service.web import bodies, connections
from worldseal.grader.verdict import _UNSUPPORTED
from worldseal.snapshots import digest


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    round_ = new_round(tmp_path_factory.mktemp("round"), "alpha", "beta", "gamma", instances=2)
    with serving(round_) as client:
        client.round = round_
        yield client


def test_the_tasks_are_the_prompts_of_the_held_out_seeds(served):
    tasks = served("alpha").get("/v1/tasks").json()["tasks"]
    pack, seeds = served.round.pack, served.round.seeds.seeds
    assert {task["id"]: [each["prompt"] for each in task["instances"]] for task in tasks} == {
        task: [pack.pose(task, seed).prompt for seed in seeds] for task in ("stairs", "birdbath")
    }


def test_an_upload_is_graded_as_the_engine_grades_it_and_the_last_one_counts(served):
    alpha = served("alpha")
    first, second = (alpha.upload(data, instance=2) for data in (wrong(), right()))
    assert first["receipt"]["file"] == digest(wrong())
    first, second = alpha.graded(first), alpha.graded(second)
    with Grader(served.round.pack) as grader:
        direct = grader.grade(wrong(), "stairs", 1, served.round.seeds.seeds[1])
    seen = [first["result"][key] for key in ("id", "status", "reward", "feedback")]
    assert seen == [direct.id, "rejected", direct.reward, direct.feedback]
    assert second["result"]["status"] == "accepted" and second["counts"] and not first["counts"]
    later = alpha.get("/v1/submissions", params={"after": first["number"]}).json()
    assert later == {"submissions": [second]}
    metrics = served(token=OPERATOR).get("/metrics").text
    assert 'route="/v1/submissions",status="202"' in metrics and "worldseal_uploads{" in metrics


def test_one_idempotency_key_makes_one_upload_for_each_party(served):
    beta = served("beta")
    with ThreadPoolExecutor(6) as pool:
        sent = list(pool.map(lambda _: beta.upload(right(), key="k", instance=1), range(6)))
    assert [upload["receipt"] for upload in sent] == [beta.uploads()[0]["receipt"]] * 6
    assert problem(beta.send_file(wrong(), key="k", instance=1)) == 422
    assert len(beta.uploads()) == 1
    assert served("gamma").upload(right(), key="k", instance=1)["id"] != sent[0]["id"]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"task": None}, 400),
        ({"task": "stairs"}, 400),
        ({"task": "pavilion", "instance": 1}, 404),
        ({"task": "stairs", "instance": 0}, 404),
        ({"task": "stairs", "instance": 3}, 404),
        ({"task": "stairs", "instance": "x"}, 422),
    ],
)
def test_the_task_and_the_instance_must_be_clear(served, query, status):
    assert problem(served("alpha").send_file(right(), **query)) == status


def connect(served, head=None):
    connection = socket.create_connection(("127.0.0.1", int(served.url.rpartition(":")[2])), 60)
    if head:
        start = "POST /v1/submissions?task=stairs&instance=1 HTTP/1.1\r\nHost: localhost\r\n"
        token = f"Authorization: Bearer {served.round.tokens['alpha']}\r\n"
        connection.sendall(f"{start}{token}{head}\r\n\r\n".encode())
    return connection


def test_too_large_a_body_is_refused_before_it_ends(served):
    alpha = served("alpha")
    before, limit = alpha.uploads(), alpha.get("/v1/round").json()["max_bytes"]
    with connect(served, f"Content-Length: {limit + 1}") as declared:
        assert declared.recv(100).startswith(b"HTTP/1.1 413")
    with connect(served, "Transfer-Encoding: chunked") as streamed:
        streamed.sendall(b"%x\r\n%s\r\n" % (limit + 1, b" " * (limit + 1)))
        assert streamed.recv(100).startswith(b"HTTP/1.1 413")
    assert len(alpha.uploads()) == len(before)
    assert alpha.graded(alpha.upload(b" " * limit, instance=1))["result"]["status"] == "blocked"


def test_slow_and_half_sent_requests_time_out_and_leave_nothing(served, monkeypatch):
    before = len(served("alpha").uploads())
    monkeypatch.setattr(bodies, "SILENCE_S", 0.3)
    monkeypatch.setattr(connections, "HEADERS_S", 0.3)
    with connect(served) as silent, connect(served) as half:
        half.sendall(b"GET /v1/tasks HTTP/1.1\r\nHos")
        assert silent.recv(100) == half.recv(100) == b""
    with connect(served, "Content-Length: 1000") as stalled:
        assert stalled.recv(100).startswith(b"HTTP/1.1 408")
    with connect(served, "Content-Length: 1000") as dripping, pytest.raises(ConnectionError):
        for _ in range(999):
            dripping.sendall(b" ")
            time.sleep(0.05)
    with connect(served, "Content-Length: 1000") as hung_up:
        hung_up.sendall(b"{")
    monkeypatch.undo()
    assert len(served("alpha").uploads()) == before


@pytest.mark.parametrize(("feedback", "status"), [("status", "rejected"), ("none", "withheld")])
def test_feedback_is_as_little_as_the_round_says(tmp_path, feedback, status):
    with serving(new_round(tmp_path, "alpha", tasks=["stairs"], feedback=feedback)) as client:
        alpha = client("alpha")
        upload = alpha.graded(alpha.upload(wrong(), task=None))
        assert upload["result"] == alpha.uploads()[0]["result"] == {"status": status}
        alpha.sign_in()
        for path in ("/", "/tasks/stairs/1", f"/submissions/{upload['id']}/"):
            page = alpha.get(path).text
            assert "Expected" not in page and ("rejected" in page) == (feedback == "status")
        assert alpha.get(f"/submissions/{upload['id']}/pictures/build.png").status_code == 404


@pytest.mark.parametrize("rule", ["quota_uploads", "uploads_a_minute"])
def test_each_party_has_its_own_quota_and_rate(tmp_path, rule):
    with serving(new_round(tmp_path, "alpha", "beta", **{rule: 2})) as client:
        alpha = client("alpha")
        for _ in range(2):
            alpha.upload(right())
        refused = alpha.send_file(right())
        assert problem(refused) == 429 and int(refused.headers["Retry-After"]) > 0
        assert len(alpha.uploads()) == 2 and client("beta").upload(right())


def test_no_upload_is_taken_after_the_closing_time(tmp_path):
    with serving(new_round(tmp_path, "alpha", closes=datetime.now(UTC))) as client:
        assert problem(client("alpha").send_file(right())) == 409
        assert problem(client("alpha").get("/v1/disclosure")) == 409


def test_a_missing_sandbox_is_no_result_and_uses_no_quota(tmp_path):
    round_, log = new_round(tmp_path, "alpha", pack=QUICK, tasks=(), quota_uploads=1), []
    with serving(round_, log, sandbox="bubblewrap") as client:
        alpha = client("alpha")
        upload = alpha.upload(MOVING, task=None)
        waiting = until(lambda: (now := alpha.read(upload))["delay"] and now)
        assert waiting["state"] != "done" and waiting["result"] is None
        assert alpha.get("/v1/round").json()["used_uploads"] == 0
        until(lambda: any("no-browser-in-quick-tests" in line for line in log))
        assert "no-browser" not in str(waiting)
        assert problem(alpha.send_file(MOVING, task=None)) == 503


def test_a_page_that_needs_webgpu_gets_a_result_and_is_not_tried_again(tmp_path, monkeypatch):
    def unsupported(executor, request, *_):
        return request.not_run("infrastructure", reason=_UNSUPPORTED)

    monkeypatch.setattr(LocalExecutor, "attempt", unsupported)
    with serving(new_round(tmp_path, "alpha", pack=QUICK, tasks=())) as client:
        alpha = client("alpha")
        upload = alpha.upload(MOVING, task=None)
        upload = until(lambda: ((now := alpha.read(upload))["delay"] or now["result"]) and now)
    assert (upload["state"], upload["delay"]) == ("done", None)
    assert upload["result"]["status"] == "blocked" and "WebGPU" in upload["result"]["feedback"]


def test_parties_take_turns_and_a_damaged_file_waits_for_its_repair(tmp_path):
    round_, log = new_round(tmp_path, "busy", "quiet"), []
    busy, quiet = (party_with(round_, token) for token in round_.tokens.values())
    for party, data in [(busy, right())] * 4 + [(quiet, right()), (quiet, wrong())]:
        last = uploads.accept(round_, party, "stairs", 1, data)
    round_.files.path(last.file).write_bytes(b"{}")
    with Grader(round_.pack, jobs=1) as grader, GradingQueue(round_, grader, log.append):
        until(lambda: len(log) >= 4)
        assert [line.split()[3] for line in log[:4]] == ["busy", "quiet", "busy", "quiet"]
        assert "our fault" in log[3] and uploads.find(round_, quiet, last.id).result is None
        round_.files.add(wrong())
        assert until(lambda: uploads.find(round_, quiet, last.id).status) == "rejected"
