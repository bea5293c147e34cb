"""Pages get the same verdict and trial id in both sandboxes, and leave the next page unharmed."""

import json

import pytest

from tests.support import IN_DOCKER, MOVING, QUICK, canvas_page, in_each_sandbox, sampled
from tests.support.page_cases import CASES
from worldseal.grader import grade

pytestmark = pytest.mark.usefixtures("few_canaries")

DISRUPTIVE = [name for name in CASES if name.startswith("disruptive/")]
ORDINARY = [name for name in CASES if name not in DISRUPTIVE]


@IN_DOCKER
@pytest.mark.parametrize("name", sampled(ORDINARY, "waiting/moves-by-gsap"))
def test_the_verdict_and_the_trial_id(name, grade_page, use_docker):
    def run(sandbox):
        trial = grade_page(CASES[name].file, pack=CASES[name].pack, sandbox=sandbox)
        CASES[name].assert_verdict(trial)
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


@pytest.mark.parametrize(
    ("kind", "name"),
    in_each_sandbox(
        DISRUPTIVE,
        bubblewrap="disruptive/goes-to-a-scripts-url",
        docker="disruptive/loses-its-context",
    ),
    indirect=["kind"],
)
def test_a_disruptive_page_gets_a_verdict_and_leaves_the_next_unharmed(name, kind, tmp_path):
    page = CASES[name].file.read_text()
    grading, (first, after) = grade_in_turn(tmp_path, kind, first=page, next=MOVING)
    CASES[name].assert_verdict(first)
    evidence = grading.files.read(f"{first.folder}/evidence.json")
    assert len(evidence) < 50_000 and json.loads(evidence)
    assert after.status == "accepted"


def test_a_page_that_needs_webgpu_is_blocked_as_unsupported(kind, tmp_path):
    page = canvas_page("navigator.gpu.requestAdapter().then((adapter) => adapter.requestDevice())")
    _, (trial,) = grade_in_turn(tmp_path, kind, needs=page)
    assert (trial.status, trial.fault) == ("blocked", "infrastructure")
    assert "unsupported" in trial.reason and "WebGPU" in trial.reason
