"""A trial with input repeats: in both sandboxes, and in an audit."""

import json

import pytest

from tests.support import IN_DOCKER, ROOT, in_process

pytestmark = [pytest.mark.sweep, IN_DOCKER]

GAME = ROOT / "packs" / "play" / "first-person" / "second.html"


def test_a_policy_makes_the_same_inputs_again(grade_page, use_docker):
    def run(sandbox):
        trial = grade_page(GAME, pack="play", task="first-person", sandbox=sandbox)
        assert trial.status == "accepted"
        return trial.id, json.loads((grade_page.folder / "trial.json").read_text())["environment"]

    outside = run("bubblewrap")
    snapshot = next(path for path in grade_page.folder.parents if len(path.name) == 64)
    for audit in (["--recheck"], ["--replay", "--sandbox", "bubblewrap"]):
        done = in_process("verify", snapshot, *audit)
        assert done.returncode == 0, done.stdout + done.stderr
    use_docker()
    inside = run("docker")
    # The image may have another browser than this machine.
    assert inside == (outside if inside[1] == outside[1] else run("docker"))
