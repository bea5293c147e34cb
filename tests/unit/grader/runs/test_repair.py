"""From replies to the graded file: extraction, continuation, and the repair loop."""

import pytest

from tests.support.chat_server import ChatServer, fail, say
from tests.support.runs import PLANS, TASKS, model_lane, trials_of, write_run
from worldseal.grader import Grader
from worldseal.grader.kinds import page as page_kind
from worldseal.grader.runs import run
from worldseal.grader.runs.artifact import join
from worldseal.grader.runs.config import Retry

POSED = PLANS.pose(TASKS[0])
GOOD = POSED.solution
BROKEN = GOOD.replace('"response_type"', '"answer_type"')
PAGE = "<!DOCTYPE html>\n<html><body><canvas></canvas>\n<script>let a = `\n1`;</script></html>"
RELEASED_POLICY = {
    "rounds": 3,
    "mode": "rewrite",
    "edits": 8,
    "continuations": 2,
    "wording": "cd6eb58a267453b4c11fca005103a34a85b8afe9cae10a94323d2d2d6c8789c7",
}


@pytest.fixture
def converse(tmp_path):
    def converse(*answers, **retry):
        """One trial against these answers, all of which must be asked for."""
        with ChatServer(lambda _: answers[len(server.requests) - 1]) as server:
            grading = run(write_run(tmp_path, model_lane(server, retries=0), retry=retry))
        assert len(server.requests) == len(answers)
        return grading, trials_of(grading)[0], server.requests

    return converse


def test_one_shot_is_one_request_even_if_it_is_cut_off(converse):
    grading, trial, _ = converse(say(GOOD[:40], finish="length"))
    assert (trial.status, trial.fault) == ("rejected", "submission")
    assert not grading.statistics.tables[0].scope.retries_allowed


def test_an_empty_reply_counts_against_the_model(converse):
    _, trial, requests = converse("", say(None), rounds=1)
    assert (trial.status, trial.fault) == ("blocked", "submission")
    assert all(message["content"] for message in requests[1].messages)


def test_load_errors_go_back_and_only_the_last_file_is_graded(converse):
    grading, trial, requests = converse("not JSON", BROKEN, GOOD, rounds=5)
    assert (trial.status, trial.generation.rounds) == ("accepted", 3)
    assert trial.generation.output_tokens == 150
    assert "/response_type" in requests[2].messages[-1]["content"]
    sealed = [grading.files.read(f"entries/0/{a['artifact']}") for a in trial.generation.attempts]
    assert sealed == [b"not JSON", BROKEN.encode(), GOOD.encode()]
    assert grading.statistics.tables[0].scope.retries_allowed


def test_the_rounds_are_bounded(converse):
    assert converse(BROKEN, BROKEN, BROKEN, rounds=2)[1].status == "rejected"


def test_by_default_what_the_checks_found_is_never_sent_back(converse):
    grading, trial, _ = converse(POSED.misses[0].text, rounds=3)
    assert (trial.status, trial.valid) == ("rejected", True)
    assert "failed_checks" not in trial.generation.attempts[0]
    assert grading.results[0].lane.retry == RELEASED_POLICY


def test_a_lane_can_be_told_of_load_errors_and_then_of_failed_checks(converse):
    miss = POSED.misses[0]
    grading, trial, requests = converse(BROKEN, miss.text, GOOD, rounds=5, feedback="checks")
    assert (trial.status, trial.generation.rounds) == ("accepted", 3)
    first, second = (request.messages[-1]["content"] for request in requests[1:])
    assert first.startswith("Your file did not load")
    with Grader(PLANS) as grader:
        results = grader.grade(miss.text, TASKS[0]).checks
    assert miss.fails in {check.id for check in results if not check.passed}
    for check in results:
        told = f"- {check.id}\n  expected: {check.expected}\n  found: {check.actual}"
        assert (told in second) == (not check.passed)
    sealed = [attempt.get("failed_checks") for attempt in trial.generation.attempts]
    assert (sealed[0], sealed[1] in second, sealed[2]) == (None, True, None)
    policy = grading.results[0].lane.retry
    assert (policy["feedback"], policy["wording"] == RELEASED_POLICY["wording"]) == (
        "checks",
        False,
    )


def test_failed_checks_are_told_only_for_the_rounds_allowed_and_can_be_patched(converse):
    wrong = POSED.misses[0].text
    assert converse(wrong, wrong, rounds=1, feedback="checks")[1].status == "rejected"
    patch = say(None, tool_calls=[("replace", {"old": wrong.strip(), "new": GOOD})])
    _, trial, requests = converse(wrong, patch, "Done.", rounds=1, feedback="checks", mode="patch")
    assert trial.status == "accepted"
    assert "did not pass these checks" in requests[1].messages[-1]["content"]


def test_the_default_feedback_is_in_no_digest_even_if_it_is_stated():
    released = '{"rounds":0,"mode":"rewrite","edits":8,"continuations":0,"pass_at_k":false}'
    assert Retry(feedback="load-errors").model_dump_json() == released


def test_a_reply_that_is_cut_off_is_continued(converse):
    parts = say(GOOD[:70], finish="length"), say(GOOD[70:90], finish="length"), GOOD[90:]
    grading, trial, _ = converse(*parts, rounds=1)
    assert grading.files.read(f"{trial.folder}/submission.json") == GOOD.encode()


def test_continuations_are_bounded(converse):
    cut_off = say("{", finish="length")
    assert converse(cut_off, cut_off, continuations=1)[1].status == "rejected"


def test_a_patch_is_made_with_tools_that_the_first_request_lacks(converse):
    calls = [
        ("replace", {"old": '"', "new": "'"}),
        ("delete", {}),
        ("replace", "{broken"),
        ("replace", {"old": "answer_type", "new": "response_type"}),
    ]
    grading, trial, requests = converse(
        BROKEN, say(None, tool_calls=calls), "Done.", rounds=1, mode="patch"
    )
    assert grading.files.read(f"{trial.folder}/submission.json") == GOOD.encode()
    assert ["tools" in request.body for request in requests] == [False, True, True]
    told = [message["content"][:4] for message in requests[2].messages[-4:]]
    assert told == ["Not ", "Not ", "Not ", "Done"]
    assert grading.results[0].lane.tools == ["replace", "append"]


def test_edits_are_bounded(converse):
    calls = say(None, tool_calls=[("append", {"text": "!"})] * 2)
    grading, trial, _ = converse(BROKEN, calls, calls, rounds=1, mode="patch", edits=3)
    assert grading.files.read(f"{trial.folder}/submission.json") == f"{BROKEN}!!!".encode()


def test_a_repair_lost_on_the_way_is_not_scored(converse):
    _, trial, _ = converse(BROKEN, fail(500), rounds=1)
    assert (trial.fault, trial.score, trial.generation.requests) == ("infrastructure", None, 1)


@pytest.mark.parametrize("code", ["context_length_exceeded", "content_filter"])
def test_a_prompt_that_the_model_will_not_take_counts_against_it(converse, code):
    _, trial, _ = converse(fail(400, code=code), rounds=2)
    assert (trial.fault, trial.counts, trial.generation.requests) == ("submission", True, 1)


def test_what_was_sent_and_what_a_failed_request_cost_are_sealed(tmp_path):
    answers, said = [say(GOOD[:40], finish="abort"), GOOD], []
    stated = {"settings": {"top_k": 5, "seed": 7}, "price": {"input": 2, "output": 10}}
    with ChatServer(lambda _: answers.pop(0)) as server:
        grading = run(write_run(tmp_path, model_lane(server, **stated)), progress=said.append)
    (row,) = grading.results
    assert (row.status, row.lane.settings, row.lane.not_sent) == (
        "accepted",
        {"seed": 7},
        ["top_k"],
    )
    assert row.lane.sent | {"messages": server.requests[1].messages} == server.requests[1].body
    assert sum("warning" in line and "top_k" in line for line in said) == 1
    generation = row.trials[0].generation
    assert (generation.cost_usd, generation.failed_cost_usd) == (0.0014, 0.0007)


def test_a_model_that_fills_its_context_is_graded_on_what_it_wrote(converse):
    _, trial, _ = converse(BROKEN, fail(400, code="context_length_exceeded"), rounds=3)
    assert (trial.status, trial.fault) == ("rejected", "submission")


@pytest.mark.parametrize(
    "reply",
    [
        PAGE,
        f"```html\n{PAGE}\n```",
        f"```html\n{PAGE}```",
        f"Sure! ```html\n{PAGE}\n``` Enjoy.",
        f"Here:\r\n~~~ HTML\r\n{PAGE}\r\n~~~\r\nRun it with\r\n```sh\r\nopen index.html\r\n```",
        f"Use\n```html\n<canvas id=a>\n```\nlike so:\n```html title=index.html\n{PAGE}\n```",
        f"```\n{PAGE}",
        f"Here is the <b>page</b>.\n{PAGE}\nIt has a canvas.",
        f"<plan>A canvas.</plan>\n```html\n{PAGE}\n```",
        f"{PAGE}\n\nThis page has a canvas.",
    ],
)
def test_the_page_is_taken_out_of_its_wrapping(reply):
    assert page_kind.KIND.extract(reply).strip() == PAGE


@pytest.mark.parametrize(
    "page",
    [
        f"{PAGE}\n<script>late()</script>",
        f"<!-- mine -->\n{PAGE}\n",
        "<canvas></canvas><pre>\n```html\n<script></script>\n```\n</pre>",
    ],
)
def test_a_bare_page_is_left_as_it_is(page):
    assert page_kind.KIND.extract(page) == page


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (PAGE[:65], PAGE[65:]),
        (PAGE[:65], f"```html\n{PAGE[65:]}\n```"),
        (f"```html\n{PAGE[:65]}", f"{PAGE[65:]}\n```"),
        (f"```html\n{PAGE[:65]}", f"```html\n{PAGE[65:]}\n```"),
        (f"```html\n{PAGE[:65]}", f"```\n{PAGE[65:]}\n```"),
        (f"```html\n{PAGE}", "\n```\nEnjoy."),
        (f"```html\n{PAGE[:65]}", f"```html\n{PAGE}\n```"),
    ],
)
def test_a_continuation_is_joined_whatever_it_does_with_fences(first, second):
    assert page_kind.KIND.extract(join(first, second)).strip() == PAGE
