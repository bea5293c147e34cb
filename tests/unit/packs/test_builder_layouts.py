"""Whatever the task seed draws, the builder's script can see what it clicks."""

import math

import numpy as np
import pytest

from worldseal.packs import load_pack


def is_hidden(point, eye, parts):
    """Whether the line of sight comes within 0.1 of a cube, other than just before the point."""
    way = np.subtract(eye, point) / math.dist(eye, point)
    line = point + np.arange(0.35, 6, 0.05)[:, None] * way
    return any(
        ((line > np.subtract(part.low, 0.1)) & (line < np.add(part.high, 0.1))).all(axis=1).any()
        for part in parts
    )


@pytest.mark.parametrize(
    ("check", "script", "turns"),
    [("adds", "build", [0]), ("builds-after-orbiting", "turn", range(-120, 121, 15))],
)
def test_no_click_is_hidden_by_another_cube(check, script, turns):
    pack = load_pack("play")
    angles = [math.atan2(6, 8) + math.radians(turn) for turn in turns]
    eyes = [(10 * math.sin(angle), 9, 10 * math.cos(angle)) for angle in angles]
    for seed in range(40):
        task = pack.pose("builder", str(seed)).task
        (edited,) = (use.check for use in task.checks if use.id == check)
        clicks = [a.click_world for a in task.shots.inputs[script].actions if a.click_world]
        parts = edited.boxes
        for point, edit in zip(clicks, edited.edits, strict=True):
            assert not any(is_hidden(point, eye, parts) for eye in eyes), (seed, edit.what)
            parts = edit.applied_to(parts)
