"""Things that go round: `turns`, `gear-ratio` and `orbits`."""

import itertools
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    MotionCheck,
    Positive,
    listed,
    when,
    worst,
)
from worldseal.checks.motion.scene import Absent, Array, Scene, length

Axis = Literal["x", "y", "z"]


def _bearing(arms: Array, axis: Axis) -> Array:
    """The degrees through which a vector has turned about an axis, by the right-hand rule."""
    first = ("xyz".index(axis) + 1) % 3
    angles = np.unwrap(np.arctan2(arms[:, (first + 1) % 3], arms[:, first]))
    turned: Array = np.degrees(angles - angles[0])
    return turned


def _spin(scene: Scene, name: str, axis: Axis) -> tuple[Array, Array]:
    """How far a body has turned about an axis of the world, and how far it has tipped off it."""
    edges = scene.edges(name)
    axes = edges / length(edges).clip(min=1e-9)[..., None]
    along = axes[..., "xyz".index(axis)]
    tipped = np.degrees(2 * np.arcsin((length(along - along[0]) / 2).clip(max=1)))
    return _bearing(axes[:, abs(along[0]).argmin()], axis), tipped


def _sense(turns: float, axis: Axis) -> str:
    way = "anticlockwise" if turns > 0 else "clockwise"
    return f"{abs(turns):g} turn{'' if abs(turns) == 1 else 's'} {way} as seen from +{axis}"


class Turns(MotionCheck):
    """A body spins steadily about an axis of the world."""

    id: str
    axis: Axis
    turns: float
    tolerance_degrees: Positive = 2

    def statement(self) -> str:
        return (
            f"Over the whole time `{self.id}` spins about the world's {self.axis} direction at a "
            f"steady rate, making {_sense(self.turns, self.axis)} (±{self.tolerance_degrees:g}° "
            "at every instant)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        turned, tipped = _spin(scene, self.id, self.axis)
        errors = turned - 360 * self.turns * scene.times / scene.times[-1]
        words = f"{self.id} makes {turned[-1] / 360:.3f} turns, and is {{}}° out"
        yield worst(scene.times, errors, self.tolerance_degrees, words)
        yield worst(scene.times, tipped, self.tolerance_degrees, f"{self.id} has tipped by {{}}°")


class GearRatio(MotionCheck):
    """Each gear of a train meshes with the one before it, and turns at their ratio."""

    ids: Ids = Field(min_length=2)
    tolerance_m: Positive = 0.02
    tolerance_degrees: Positive = 2

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} are a train in that order, all facing z and at one z. Throughout, "
            f"the pitch circles of neighbours touch (±{self.tolerance_m:g} m), and each gear has "
            "turned as far as the one before it drives it, by their numbers of teeth "
            f"(±{self.tolerance_degrees:g}°)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for driver, name in itertools.pairwise(self.ids):
            teeth = [scene.body(one).teeth for one in (driver, name)]
            if not all(teeth):
                raise Absent(f"{driver} or {name} is not a gear")
            offset = scene.position(name) - scene.position(driver)
            touching = scene.reach(name)[:, 0] + scene.reach(driver)[:, 0]
            apart = np.hypot(length(offset[:, :2]) - touching, offset[:, 2])
            yield worst(scene.times, apart, self.tolerance_m, f"{name} misses {driver} by {{}} m")
            (driving, _), (turned, tipped) = (_spin(scene, one, "z") for one in (driver, name))
            slip = abs(turned + driving * teeth[0] / teeth[1]) + tipped
            words = f"{name} has slipped against {driver} by {{}}°"
            yield worst(scene.times, slip, self.tolerance_degrees, words)


class Orbits(MotionCheck):
    """Bodies circle another at a steady rate, wherever that other goes."""

    ids: Ids
    around: str
    axis: Axis = "y"
    radius_m: Positive
    turns: float
    from_s: float = Field(default=0, ge=0)
    to_s: float | None = None
    along_m: float | None = 0
    tolerance_m: Positive = 0.03
    tolerance_degrees: Positive = 3

    def statement(self) -> str:
        plane = "any one" if self.along_m is None else "the same"
        beside = f" plus {self.along_m:g} m" if self.along_m else ""
        return (
            f"{when(self.from_s, self.to_s).capitalize()}, {listed(self.ids)} must circle "
            f"`{self.around}` about the {self.axis} direction, at {plane} {self.axis}{beside} and "
            f"a radius of {self.radius_m:g} m (±{self.tolerance_m:g} m), steadily making "
            f"{_sense(self.turns, self.axis)}, measured against the world's axes "
            f"(±{self.tolerance_degrees:g}° at every instant)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        during = scene.during(self.from_s, self.to_s)
        times, index = scene.times[during], "xyz".index(self.axis)
        wanted = 360 * self.turns * (times - times[0]) / max(times[-1] - times[0], 1e-9)
        for name in self.ids:
            arms = (scene.position(name) - scene.position(self.around))[during]
            along = arms[:, index] - (arms[0, index] if self.along_m is None else self.along_m)
            off = np.hypot(length(np.delete(arms, index, axis=1)) - self.radius_m, along)
            yield worst(times, off, self.tolerance_m, f"{name} is {{}} m off its circle")
            turned = _bearing(arms, self.axis)
            words = f"{name} makes {turned[-1] / 360:.3f} turns, and is {{}}° out"
            yield worst(times, turned - wanted, self.tolerance_degrees, words)
