"""The Grader as a library, on plans, which need no browser."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import in_process
from worldseal.grader import Grader, PackError, UsageError, grade, verify
from worldseal.grader.engine.events import TrialFinished, TrialStarted
from worldseal.packs import load_pack

PLANS = load_pack("plans")
STAIRS = PLANS.pose("stairs")
RIGHT, WRONG = STAIRS.solution, STAIRS.misses[0].text


@pytest.fixture
def grader(tmp_path):
    with Grader(PLANS, jobs=2, store=tmp_path / "store") as opened:
        yield opened


def test_a_result_is_the_trial_that_grade_seals(grader, tmp_path):
    for answer in (WRONG, RIGHT.encode("utf-16"), "{", ""):
        file = tmp_path / "plan.json"
        file.write_bytes(answer if isinstance(answer, bytes) else answer.encode())
        options = {"task": "stairs", "seed": 3, "task_seed": 2}
        (sealed,) = grade(file, pack="plans", **options).results[0].trials
        result = grader.grade(answer, **options)
        for name in ("id", "status", "fault", "checks", "score"):
            assert getattr(result, name) == getattr(sealed, name), name


def test_rewards_and_feedback(grader):
    arch = PLANS.pose("stone-arch").solution
    right, wrong, invalid, empty = grader.grade_all([RIGHT, arch, "{", b" "], task="stairs")
    assert (right.reward, invalid.reward, empty.reward) == (1, 0, 0)
    assert wrong.reward == wrong.score.total / wrong.score.max < 1
    failed = next(check for check in wrong.checks if check.passed is False)
    assert f"{failed.id}: expected {failed.expected}; found {failed.actual}" in wrong.feedback
    assert "cut off" in invalid.feedback and "not measured" not in invalid.feedback
    assert empty.feedback == "blocked\nthe file is empty"


def test_any_text_gets_a_verdict(grader):
    for answer in ("\ud800", b"\xff\xfe\0", "x" * (2 << 20)):
        result = grader.grade(answer, "stairs")
        assert (result.fault, result.reward) == ("submission", 0)


def test_threads_and_asyncio_share_one_grader(grader):
    answers = [RIGHT, WRONG] * 10
    expected = [result.id for result in grader.grade_all(answers, "stairs")]
    assert len(set(expected[::2])) == 1 and expected[0] != expected[1]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: grader.grade(text, "stairs").id, answers)) == expected

    async def gathered():
        return await asyncio.gather(*(grader.agrade(text, "stairs") for text in answers))

    assert [result.id for result in asyncio.run(gathered())] == expected


def test_only_seal_writes(grader, tmp_path):
    right, wrong = grader.grade_all([RIGHT, WRONG], "stairs")
    arch = grader.grade(PLANS.pose("stone-arch").solution, "stone-arch")
    assert list(tmp_path.iterdir()) == []
    grading = grader.seal({"alpha": [right, arch], "beta": [wrong]})
    assert [(row.submission, row.status, row.trials[0].id) for row in grading.results] == [
        ("alpha", "accepted", right.id),
        ("alpha", "accepted", arch.id),
        ("beta", "rejected", wrong.id),
    ]
    assert verify(grading.path).ok
    done = in_process("verify", grading.path, "--recheck", "--json")
    assert (done.returncode, json.loads(done.stdout)["recheck"]["result"]) == (0, "confirmed")


def test_what_cannot_be_asked_is_named(grader):
    result = grader.grade(RIGHT, "stairs")
    with Grader("scenes") as other:
        mistakes = [
            (lambda: grader.grade(RIGHT), "several tasks"),
            (lambda: grader.grade(RIGHT, "attic"), "no task attic"),
            (lambda: grader.grade(None, "stairs"), "str or bytes"),
            (lambda: grader.grade(RIGHT, "stairs", seed="x"), "whole number"),
            (lambda: grader.grade_all(RIGHT, "stairs"), "list of answers"),
            (lambda: grader.seal({"alpha": []}), "at least one result"),
            (lambda: other.seal({"alpha": [result]}), "another pack"),
            (lambda: Grader(jobs=0), "at least 1"),
        ]
        for call, words in mistakes:
            with pytest.raises((UsageError, PackError), match=words):
                call()
    with pytest.raises(UsageError, match="closed"):
        other.grade("{}", "wave")


def test_cancelling_takes_one_trial_and_stopping_takes_all():
    events, started, go_on = [], threading.Event(), threading.Event()

    def hold(event):
        events.append(type(event))
        started.set()
        assert go_on.wait(60)

    with Grader(PLANS, jobs=1, on_event=hold) as grader:
        running, queued, kept = (grader.submit(RIGHT, "stairs") for _ in range(3))
        assert started.wait(60)
        assert (running.running(), queued.running()) == (True, False)
        assert running.cancel() and queued.cancel()
        go_on.set()
        assert (kept.result().status, kept.cancel()) == ("accepted", False)
        grader.stop()
        stopped = grader.grade(RIGHT, "stairs")
    assert (stopped.status, stopped.reward) == ("cancelled", None)
    assert events == [TrialStarted, TrialFinished] * 4


def test_a_missing_sandbox_is_our_fault_and_names_no_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with Grader(sandbox="bubblewrap") as grader:
        result = grader.grade("<html><canvas></canvas></html>")
    assert (result.status, result.fault, result.reward) == ("blocked", "infrastructure", None)
    assert result.feedback == "blocked\nthe grader failed, not the submission"
    assert "bubblewrap" in result.attempts[0].error


def test_seal_refuses_what_is_not_names_with_results(grader):
    future = grader.submit(RIGHT, "stairs")
    result = future.result()
    for entries in ([result], {"a": result}, {"a": [future]}, {"a\udc80": [result]}):
        with pytest.raises(UsageError, match="seal takes names"):
            grader.seal(entries)
    assert not grader.store.exists()
    assert grader.seal({"a": iter([result])}).results[0].status == "accepted"
