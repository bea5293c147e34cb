"""Checks on what a page did in answer to input."""

from worldseal.checks.base import Check
from worldseal.checks.input.boxes_edited import BoxesEdited, BoxesOtherwiseKept
from worldseal.checks.input.boxes_shown import BoxesOrbited, BoxesShown
from worldseal.checks.input.keys import Strafes, Walks
from worldseal.checks.input.maze import MazeGoal, MazeLayout
from worldseal.checks.input.mouse import Level, Tilts, Turns
from worldseal.checks.input.viewer import Orbits, Pans, Zooms
from worldseal.checks.input.walls import Walls

CHECKS: dict[str, type[Check]] = {
    "walks": Walks,
    "strafes": Strafes,
    "view-turns": Turns,
    "tilts": Tilts,
    "level": Level,
    "walls": Walls,
    "maze-layout": MazeLayout,
    "maze-goal": MazeGoal,
    "view-orbits": Orbits,
    "view-zooms": Zooms,
    "view-pans": Pans,
    "boxes-shown": BoxesShown,
    "boxes-orbited": BoxesOrbited,
    "boxes-edited": BoxesEdited,
    "boxes-otherwise-kept": BoxesOtherwiseKept,
}
