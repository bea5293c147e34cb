"""The pack `play`, a task at a time, since the whole takes too long for one part of the sweep."""

import pytest

from tests.support import worldseal
from worldseal.packs import load_pack

pytestmark = pytest.mark.sweep


@pytest.mark.parametrize("task", [task.id for task in load_pack("play").manifest.tasks])
def test_solutions_pass_and_near_misses_fail(task, tmp_path):
    done = worldseal(
        "pack", "check", "play", "--task", task, "--sandbox", "bubblewrap", cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr
