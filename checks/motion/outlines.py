"""That what joins the measured bodies is drawn: `rods-drawn` and `walls-drawn`.

Rods, walls and teeth may be made of any parts, so they are looked for in the frames, where the
tracks of the bodies say that they must be.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from worldseal.checks import pixels
from worldseal.checks.motion.base import Gap, Ids, MotionCheck, listed
from worldseal.checks.motion.drum import Drum, InDrum
from worldseal.checks.motion.fitting import Path, Wheel
from worldseal.checks.motion.scene import Absent, Array, Scene, length

_ACROSS = np.arange(-30, 31)  # pixels to either side of a line
_ON_THE_LINE = abs(_ACROSS) <= 6
_MIN_STEP = 16
_MIN_ALONG = 0.7
_ROUNDING_S = 1e-3


@dataclass(frozen=True)
class View:
    """A frame, when its picture was drawn, and where in it the points of the world lie."""

    time: float
    brightness: Array
    to_screen: Array

    @classmethod
    def all_of(cls, scene: Scene) -> list[Self]:
        """The frames that were drawn while the bodies were followed."""
        tracks = scene.tracks
        views = [
            cls(
                scene.times[scene.times <= frame.time_s + _ROUNDING_S][-1],
                pixels.strongest(pixels.decode(scene.evidence, frame.scene)),
                np.reshape(tracks.to_screen[frame.name], (3, 4)),
            )
            for frame in scene.evidence.frames
            if tracks and frame.name in tracks.to_screen
            if scene.times[0] <= frame.time_s + _ROUNDING_S
        ]
        if not views:
            raise Absent("no frame shows the bodies")
        return views

    def place(self, points: Array) -> Array:
        """The pixels at which points of the world lie."""
        projected = points @ self.to_screen[:, :3].T + self.to_screen[:, 3]
        places: Array = projected[..., :2] / projected[..., 2:].clip(min=1e-9)
        return places

    def read(self, places: Array) -> Array:
        """The brightness at a table of places, and 0 outside the frame."""
        centres = (places - 0.5).clip(-1e4, 1e4).astype(np.float32)
        levels = cv2.remap(self.brightness, centres[..., 0], centres[..., 1], cv2.INTER_LINEAR)
        return levels.astype(float)

    def shows_line(self, start: Array, end: Array) -> bool:
        """Whether something lighter than what is beside it runs between two points of the world."""
        first, last = self.place(np.array([start, end]))
        along = (last - first) / max(float(length(last - first)), 1e-9)
        middles = first + np.outer(np.linspace(0.15, 0.85, 24), last - first)
        levels = self.read(middles[:, None] + np.outer(_ACROSS, (-along[1], along[0])))
        steps = levels[:, _ON_THE_LINE].max(axis=1) - np.quantile(levels, 0.2, axis=1)
        return bool((steps >= _MIN_STEP).mean() >= _MIN_ALONG)


def _in_most(seen: list[bool], what: str) -> Gap:
    words = f"{what} is drawn in {sum(seen)} of {len(seen)} frames"
    return Gap(2 * (1 - sum(seen) / len(seen)), words)


class RodsDrawn(MotionCheck):
    """A light line joins each bob to the centre of its arc."""

    NEEDS = ("recording", "tracks")

    ids: Ids

    def statement(self) -> str:
        return (
            f"In half of the frames or more, a rod joins each of {listed(self.ids)} to its pivot."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        views = View.all_of(scene)
        for name in self.ids:
            bob, pivot = Path.of(scene, name), Wheel.of(scene, name).centre
            seen = [view.shows_line(pivot, bob.at(view.time)) for view in views]
            yield _in_most(seen, f"a rod from {name} to its pivot")


class WallsDrawn(InDrum):
    """Light walls stand where the container's corner and its number of sides put them."""

    NEEDS = ("recording", "tracks")

    def statement(self) -> str:
        shape = f"a regular polygon with {self.sides} sides" if self.sides else "the polygon"
        return (
            f"In at least half of the frames, each wall of {shape} is drawn, with a corner at "
            f"`{self.container}`."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        drum, views = Drum.of(scene, self.container, self.sides), View.all_of(scene)
        normal = drum.wheel.plane.normal
        balls = np.vstack([Path.of(scene, name).points for name in self.ids])
        # The walls' faces lie anywhere between the corner's dot and the balls.
        depths = np.outer([0, 0.5, 1], normal) * np.median((balls - drum.wheel.centre) @ normal)
        for wall in range(drum.sides):
            seen = []
            for view in views:
                ends = drum.corners(view.time)[[wall - 1, wall]]
                seen.append(any(view.shows_line(*(ends + depth)) for depth in depths))
            yield _in_most(seen, f"wall {wall + 1} of {drum.sides}")
