"""The packs as Inspect AI tasks, on Inspect's mock model."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from inspect_ai import eval as evaluate
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ModelOutput, get_model

from tests.support import MOVING, QUICK
from tests.support.chat_server import ChatServer
from worldseal.grader import grade, inspect_tasks, open_snapshot
from worldseal.packs import load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.errors import Unavailable

pytestmark = pytest.mark.xdist_group("inspect")


@pytest.fixture(autouse=True)
def contained(tmp_path, monkeypatch):
    """Any download ends at a port of ours that takes no call, and any file in this folder."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
        monkeypatch.chdir(tmp_path)
        yield


def run(task, *replies, **options):
    outputs = [ModelOutput.from_content("mockllm", reply) for reply in replies]
    model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
    (log,) = evaluate(task, model, display="none", max_samples=1, **options)
    return log


def metrics(log):
    return {name: m.value for score in log.results.scores for name, m in score.metrics.items()}


@pytest.mark.sweep
def test_the_command_leaves_its_usual_log():
    inspect = Path(sys.executable).with_name("inspect")
    arguments = ["eval", "worldseal/plans", "-T", "split=core", "-T", "task_seed=1,2"]
    subprocess.run([inspect, *arguments, "--model", "mockllm/model", "--limit", "4"], check=True)
    (log,) = map(read_eval_log, list_eval_logs("logs"))
    assert (log.status, log.eval.task, metrics(log)["accuracy"]) == (
        "success",
        "worldseal/plans",
        0,
    )
    assert log.eval.metadata["pack"] == load_pack("plans").identity()
    sample = next(sample for sample in log.samples if sample.id == "birdbath/2")
    sent = [{"role": message.role, "content": message.text} for message in sample.messages[:2]]
    assert tuple(sent) == load_pack("plans").pose("birdbath", "2").messages
    assert "no JSON object" in sample.scores["verifier"].explanation


def test_validity_stands_beside_acceptance_over_epochs():
    posed = load_pack("plans").pose("birdbath")
    wrong = next(miss.text for miss in posed.misses if miss.fails == "relations")
    replies = (f"```json\n{posed.solution}```", wrong, "Sure!", "")
    log = run(inspect_tasks.plans(), *replies, sample_id="birdbath/1", epochs=4)
    assert (metrics(log)["accuracy"], metrics(log)["validity"]) == (0.25, 0.5)
    assert sum(one.scores["verifier"].metadata["false_success"] for one in log.samples) == 1


def test_a_providers_small_default_is_raised_and_the_users_limit_is_not(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ChatServer(lambda _: "Sure!") as server:
        model = get_model("together/m", base_url=server.url, api_key="none", memoize=False)
        for limit in ({}, {"max_tokens": 500}):
            evaluate(inspect_tasks.plans("core"), model, display="none", limit=1, **limit)
    assert [request.body["max_tokens"] for request in server.requests] == [32000, 500]


def test_a_page_is_sealed_as_the_trial_that_grade_gives(tmp_path):
    task = inspect_tasks.pack(str(QUICK), sandbox="bubblewrap", store="store")
    score = run(task, f"Here it is:\n```html\n{MOVING}\n```\nEnjoy!").samples[0].scores["verifier"]
    (row,) = open_snapshot(score.metadata["snapshot"], store="store").results
    (tmp_path / "page.html").write_text(f"{MOVING}\n")
    (own,) = grade("page.html", pack=QUICK, sandbox="bubblewrap").results
    assert (score.value, row.submission) == ("C", "mockllm/model")
    assert score.metadata["trial"] == row.trials[0].id == own.trials[0].id


def test_our_failure_is_an_error_and_no_score(monkeypatch):
    def missing(*_):
        raise Unavailable("no sandbox here")

    monkeypatch.setattr(isolation, "choose", missing)
    (sample,) = run(inspect_tasks.basic(), MOVING, fail_on_error=False).samples
    assert ("no sandbox here" in sample.error.message, bool(sample.scores)) == (True, False)


@pytest.mark.parametrize(
    ("make", "samples"),
    [
        (inspect_tasks.play, {"first-person", "driver/1", "driver/2"}),
        (inspect_tasks.simulations, {"gears/1", "gears/2"}),
    ],
)
def test_a_task_with_numbers_has_a_sample_for_each_task_seed(make, samples):
    assert samples <= {sample.id for sample in make(task_seed=[1, 2]).dataset}
