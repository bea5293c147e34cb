"""The joints of a mechanism: `link` and `slides`."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from worldseal.checks.motion.base import Gap, MotionCheck, Point, Positive, numbers, worst
from worldseal.checks.motion.scene import Scene, length


class Link(MotionCheck):
    """A rod keeps its length, and its ends stay on their pins."""

    id: str
    pins: tuple[str, str]
    length_m: Positive
    tolerance_m: Positive = 0.03

    def statement(self) -> str:
        return (
            f"Throughout, `{self.id}` is {self.length_m:g} m long along its longest side, with one "
            f"end on the centre of `{self.pins[0]}` and the other on the centre of "
            f"`{self.pins[1]}` (±{self.tolerance_m:g} m)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        edges, centre = scene.edges(self.id), scene.position(self.id)
        span = edges[:, length(edges[0]).argmax()]
        words = f"the length of {self.id} is out by {{}} m"
        yield worst(scene.times, length(span) - self.length_m, self.tolerance_m, words)
        # Either end may be on either pin, but they cannot change places on the way.
        towards = np.sign(span[0] @ (scene.position(self.pins[0]) - centre)[0]) or 1
        for pin, side in zip(self.pins, (towards, -towards), strict=True):
            miss = length(centre + side * span / 2 - scene.position(pin))
            words = f"an end of {self.id} is {{}} m off {pin}"
            yield worst(scene.times, miss, self.tolerance_m, words)


class Slides(MotionCheck):
    """A body stays on a straight guide, on one side of a point, and does not turn."""

    id: str
    origin: Point
    way: Literal["+x", "-x", "+y", "-y", "+z", "-z"]
    tolerance_m: Positive = 0.02

    def statement(self) -> str:
        return (
            f"`{self.id}` never turns, and its centre stays on the ray from "
            f"{numbers(self.origin)} towards {self.way} (±{self.tolerance_m:g} m)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        offset, axis = scene.position(self.id) - self.origin, "xyz".index(self.way[1])
        offset[:, axis] = (offset[:, axis] * (1 if self.way[0] == "+" else -1)).clip(max=0)
        yield worst(
            scene.times, length(offset), self.tolerance_m, f"{self.id} is {{}} m off its ray"
        )
        edges = scene.edges(self.id)
        twist = length(edges - edges[0]).max(axis=1) / 2
        yield worst(scene.times, twist, self.tolerance_m, f"turning moves {self.id} by {{}} m")
