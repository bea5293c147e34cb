"""The pack `simulations` in a browser. The unit tests try its checks on many more answers."""

import pytest

from tests.support import worldseal
from worldseal.grader import Grader
from worldseal.packs import load_pack


def test_gears_in_three_js_earn_every_point_and_a_turning_cube_earns_none():
    gears = load_pack("simulations").pose("gears").alternative
    cube = load_pack("basic").pose("page").solution
    with Grader("simulations", sandbox="bubblewrap") as grader:
        futures = [grader.submit(gears, task="gears"), grader.submit(cube, task="solar-system")]
        right, wrong = (future.result() for future in futures)
    assert (right.status, right.reward) == ("accepted", 1), right.feedback
    assert (wrong.status, wrong.fault, wrong.reward) == ("rejected", "submission", 0)


@pytest.mark.sweep
@pytest.mark.parametrize("task", [task.id for task in load_pack("simulations").manifest.tasks])
def test_solutions_pass_and_near_misses_fail(task, tmp_path):
    done = worldseal(
        "pack", "check", "simulations", "--task", task, "--sandbox", "bubblewrap", cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr
