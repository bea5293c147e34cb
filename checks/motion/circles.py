"""Going round, in any plane and at any scale: `circles` and `periods`."""

import math
from collections.abc import Iterator

import numpy as np

from worldseal.checks.motion.base import (
    Gap,
    Positive,
    Share,
    ValueForEach,
    fact,
    listed,
    near,
    numbers,
    worst,
)
from worldseal.checks.motion.fitting import Path, Plane, Wheel, lasting, steady_rate
from worldseal.checks.motion.ruler import Ruler
from worldseal.checks.motion.scene import Array, Scene, length

_LEAST_TURN = math.radians(3)


class Circles(ValueForEach):
    """Bodies keep their distances from another, wherever that goes, and stay in one plane."""

    VALUES = "radii"

    around: str
    radii: tuple[Positive, ...]
    ruler: Ruler = Ruler()
    tolerance: Share = 0.04

    def statement(self) -> str:
        return (
            f"The distance of {listed(self.ids)} from `{self.around}` is always "
            f"{numbers(self.radii)} (±{self.tolerance:.0%}){self.ruler}, and in one plane."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        unit = self.ruler.unit(scene)
        paths = [Path.of(scene, name, self.around) for name in self.ids]
        normal = Plane.along(paths).normal
        for path, radius in zip(paths, self.radii, strict=True):
            distances = length(path.points) / unit
            errors = lasting(distances - radius)
            at = errors.argmax()
            words = f"at {path.times[at]:.2f} s {path.name} is {{}} from {self.around}"
            found = radius + math.copysign(errors[at], distances[at] - radius)
            yield near(found, radius, self.tolerance, words).at(path.times[at])
            depths = lasting(path.points @ normal / unit)
            words = f"{path.name} is {{}} out of the plane"
            yield worst(path.times, depths, self.tolerance * radius, words)


class Periods(ValueForEach):
    """Bodies go round steadily, each in its own time.

    They go round the body `around`, all in one sense. Without it, each goes round a fixed centre,
    or turns on the spot if it is a gear or a polygon.
    """

    VALUES = "periods_s"

    periods_s: tuple[Positive, ...]
    around: str | None = None
    tolerance: Share = 0.03
    tolerance_degrees: Positive = 5

    def statement(self) -> str:
        centre = f" `{self.around}`" if self.around else ""
        sense = ", all in one sense" if self.around and len(self.ids) > 1 else ""
        return (
            f"{listed(self.ids)} must go round{centre} once in {numbers(self.periods_s)} s "
            f"(±{self.tolerance:.0%}), steadily (±{self.tolerance_degrees:g}°){sense}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        first_rate = 0.0
        turning = zip(self.ids, self._angles(scene), self.periods_s, strict=True)
        for name, (times, angles), period in turning:
            rate, errors = steady_rate(times, angles)
            if abs(rate) * np.ptp(times) < _LEAST_TURN:
                yield fact(False, f"{name} does not go round")
                continue
            words = f"{name} goes round once in {{}}"
            yield near(math.tau / abs(rate), period, self.tolerance, words, " s")
            words = f"{name} is {{}}° from a steady rate"
            yield worst(times, lasting(errors), self.tolerance_degrees, words)
            first_rate = first_rate or rate
            if self.around and rate * first_rate < 0:
                yield fact(False, f"{name} goes round the other way")

    def _angles(self, scene: Scene) -> list[tuple[Array, Array]]:
        if self.around is None:
            wheels = [Wheel.of(scene, name) for name in self.ids]
            return [(wheel.times, wheel.angles) for wheel in wheels]
        paths = [Path.of(scene, name, self.around) for name in self.ids]
        plane = Plane.along(paths)
        return [(path.times, np.unwrap(plane.bearing(path.points))) for path in paths]
