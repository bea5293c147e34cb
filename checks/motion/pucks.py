"""Round bodies that glide in a plane: `glides`, `stays-within` and `start-speed`."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from worldseal.checks.motion.base import Gap, Ids, MotionCheck, Positive, Share, fact, listed, near
from worldseal.checks.motion.fitting import Path, Plane
from worldseal.checks.motion.flights import Flights, Impact, flights_of
from worldseal.checks.motion.ruler import Ruler
from worldseal.checks.motion.scene import Absent, Array, Scene, length

_TOUCHING = 1.25  # of the sum of two radii
_MAX_UNEXPLAINED = 0.1
_MIN_GLIDING = 0.6


class Table:
    """Pucks and their flights. Its walls are wherever no puck ever went further."""

    def __init__(self, scene: Scene, names: Sequence[str]) -> None:
        self.pucks = [flights_of(scene, name, falling=False) for name in names]
        paths = [puck.path for puck in self.pucks]
        self._plane, self._unit = Plane.along(paths), paths[0].radius
        self._origin = paths[0].points[0]
        self._outline = cv2.convexHull(self._flat(np.vstack([path.points for path in paths])))

    def _flat(self, points: Array) -> Array:
        return (self._plane.flat(points - self._origin) / self._unit).astype(np.float32)

    def room(self, point: Array) -> float:
        """How far a point is inside all that the pucks' centres reached."""
        return self._unit * cv2.pointPolygonTest(self._outline, self._flat(point).tolist(), True)

    def touching(self, puck: Flights, impact: Impact) -> list[Flights]:
        """The other pucks that are close enough to have a part in an impact."""
        return [
            other
            for other in self.pucks
            if other is not puck
            and length(other.path.at(impact.time) - impact.position)
            < _TOUCHING * (puck.path.radius + other.path.radius)
        ]


class Glides(MotionCheck):
    """Bodies move in straight lines, and turn only at a wall or at one another."""

    ids: Ids

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} move in straight lines at steady speeds, and turn only where they "
            "touch a wall or one another."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        table = Table(scene, self.ids)
        odd, turns = [], 0
        for puck in table.pucks:
            name, radius = puck.path.name, puck.path.radius
            if np.ptp(puck.path.points, axis=0).max() < radius:
                yield fact(False, f"{name} does not move")
            gliding = sum(len(flight.times) for flight in puck.flights) / len(puck.path.times)
            words = f"{name} moves in straight lines for {gliding:.0%} of the time"
            yield Gap((1 - gliding) / (1 - _MIN_GLIDING), words)
            for cut in puck.cuts:
                if cut.jump >= radius:
                    odd.append(f"{name} jumps at {cut.time:.2f} s")
                elif not cut.is_clear:
                    continue
                elif table.room(cut.position) > 0.6 * radius and not table.touching(puck, cut):
                    odd.append(f"{name} turns at {cut.time:.2f} s")
                turns += 1
        words = f"{len(odd)} of {turns} changes of course touch nothing"
        words += f", as when {odd[0]}" if odd else ""
        yield Gap(len(odd) / max(1, _MAX_UNEXPLAINED * turns), words)


class StaysWithin(MotionCheck):
    """Bodies stay within some rectangle of the stated size, but for `sink` of a radius."""

    ids: Ids
    size: tuple[Positive, Positive]
    ruler: Ruler = Ruler()
    sink: Positive = 0.5

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} stay within a rectangle of {self.size[0]:g} by {self.size[1]:g}"
            f"{self.ruler}, but for {self.sink:g} of a radius."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        unit, paths = self.ruler.unit(scene), [Path.of(scene, name) for name in self.ids]
        directions = Plane.along(paths).towards(np.arange(360) * math.pi / 360).T
        reached = [(path.points @ directions, path.radius) for path in paths]
        furthest = np.max([along.max(axis=0) + radius for along, radius in reached], axis=0)
        nearest = np.min([along.min(axis=0) - radius for along, radius in reached], axis=0)
        spans = (furthest - nearest) / unit
        sizes = np.column_stack([spans, np.roll(spans, 180)])
        beyond = (sizes - self.size).max(axis=1)
        width, height = sizes[beyond.argmin()]
        allowed = 2 * self.sink * min(path.radius for path in paths) / unit
        words = (
            f"they range over {width:.2f} by {height:.2f}, where at most {self.size[0]:g} by "
            f"{self.size[1]:g} is expected"
        )
        yield Gap(max(0, beyond.min()) / allowed, words)


class StartSpeed(MotionCheck):
    """Bodies set off at the stated speed. As some may be hit at once, most of them decide."""

    ids: Ids
    speed: Positive
    ruler: Ruler = Ruler()
    tolerance: Share = 0.1

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} set off at a speed of {self.speed:g} "
            f"(±{self.tolerance:.0%}){self.ruler}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        unit, gaps = self.ruler.unit(scene), []
        for name in self.ids:
            if not (flights := flights_of(scene, name, falling=False).flights):
                raise Absent(f"{name} never moves in a straight line")
            speed = float(length(flights[0].velocity)) / unit
            gaps.append(near(speed, self.speed, self.tolerance, f"{name} sets off at {{}}"))
        yield sorted(gaps, key=lambda gap: gap.excess)[len(gaps) // 2]
