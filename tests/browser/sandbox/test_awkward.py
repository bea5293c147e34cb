"""Each awkward page gets its verdict, and the same trial id, under both sandboxes."""

import json

import pytest

from tests.support import IN_DOCKER, MOVING, QUICK, canvas_page, check, failed, sampled
from tests.support.awkward import CASES, WEARING
from worldseal.grader import grade

pytestmark = pytest.mark.usefixtures("few_canaries")

IN_CI = (
    "draws again when its texture has loaded",
    "moves by GSAP",
    "in an iframe from a data URL",
    "in an iframe that is looked into before it loads",
    "in a declared shadow root",
    "in a worker",
    "ticking text on a layer as large as a dead canvas",
    "a spinner over a dead canvas",
    "a dead canvas that CSS turns for ever",
    "a live canvas that CSS turns for ever",
    "an add-on with no import map",
)


def assert_verdict(trial, case):
    assert failed(trial) == set(case.fails), [one.actual for one in trial.checks]
    if case.fails:
        assert (trial.status, trial.fault) == ("rejected", "submission")
        assert case.says in check(trial, case.fails[0]).actual


@IN_DOCKER
@pytest.mark.parametrize("name", sampled(CASES, *IN_CI))
def test_the_verdict_and_the_trial_id(name, grade_page, use_docker):
    def run(sandbox):
        trial = grade_page(CASES[name].page, sandbox=sandbox)
        assert_verdict(trial, CASES[name])
        return trial.id, json.loads((grade_page.folder / "trial.json").read_text())["environment"]

    outside = run("bubblewrap")
    use_docker()
    inside = run("docker")
    if inside[1] == outside[1]:
        assert inside == outside
    else:  # an image with another browser than this machine's
        assert (run("bubblewrap"), run("docker")) == (outside, inside)


def grade_in_turn(folder, sandbox, **pages):
    for name, page in pages.items():
        (folder / f"{name}.html").write_text(page)
    grading = grade(
        [folder / f"{name}.html" for name in pages], pack=QUICK, sandbox=sandbox, jobs=1
    )
    return grading, [row.trials[0] for row in grading.results]


@pytest.mark.parametrize("name", sampled(WEARING, "loses its context", "goes to a script's URL"))
def test_a_wearing_page_gets_a_verdict_and_leaves_the_next_unharmed(name, kind, tmp_path):
    grading, (first, after) = grade_in_turn(tmp_path, kind, first=WEARING[name].page, next=MOVING)
    assert_verdict(first, WEARING[name])
    evidence = grading.files.read(f"{first.folder}/evidence.json")
    assert len(evidence) < 50_000 and json.loads(evidence)
    assert after.status == "accepted"


def test_a_page_that_needs_webgpu_is_blocked_as_unsupported(kind, tmp_path):
    page = canvas_page("navigator.gpu.requestAdapter().then((adapter) => adapter.requestDevice())")
    _, (trial,) = grade_in_turn(tmp_path, kind, needs=page)
    assert (trial.status, trial.fault) == ("blocked", "infrastructure")
    assert "unsupported" in trial.reason and "WebGPU" in trial.reason
