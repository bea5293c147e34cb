"""Balls in a regular polygon that may turn: `stays-inside`, `wall-bounces` and `walls-carry`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    MotionCheck,
    Positive,
    Restitution,
    Share,
    listed,
    worst,
)
from worldseal.checks.motion.fitting import Path, Wheel, lasting
from worldseal.checks.motion.flights import Flights, Impact, flights_of
from worldseal.checks.motion.scene import Absent, Array, Scene, length

Sides = Annotated[int, Field(ge=3, le=64)]

_MIN_BOUNCES = 5


@dataclass(frozen=True)
class Drum:
    """A regular polygon, whose wheel's angle is that of a corner."""

    wheel: Wheel
    sides: int

    @classmethod
    def of(cls, scene: Scene, name: str, sides: int | None) -> Self:
        """From a polygon, or from a dot on one of its corners and the number of its sides."""
        if (sides := sides or scene.body(name).teeth) < 3:
            raise Absent(f"{name} is not a polygon, so the check needs `sides`")
        return cls(Wheel.of(scene, name), sides)

    def corners(self, time: float) -> Array:
        """Where its corners are."""
        angles = self.wheel.angle_at(time) + math.tau * np.arange(self.sides) / self.sides
        return self.wheel.centre + self.wheel.radius * self.wheel.plane.towards(angles)

    def normals(self, times: Array | float) -> Array:
        """The outward direction of each wall."""
        offsets = math.tau * (np.arange(self.sides) + 0.5) / self.sides
        return self.wheel.plane.towards(self.wheel.angle_at(times)[..., None] + offsets)

    def clearances(self, times: Array | float, points: Array) -> Array:
        """How far points are inside each wall."""
        out = np.einsum("...wa,...a->...w", self.normals(times), points - self.wheel.centre)
        inside: Array = self.wheel.radius * math.cos(math.pi / self.sides) - out
        return inside

    def velocity(self, time: float, point: Array) -> Array:
        """The velocity of a point that turns with it."""
        around = np.clip([time - 0.1, time + 0.1], self.wheel.times[0], self.wheel.times[-1])
        rate = np.diff(self.wheel.angle_at(around))[0] / max(np.ptp(around), 1e-9)
        velocity: Array = rate * np.cross(self.wheel.plane.normal, point - self.wheel.centre)
        return velocity


class InDrum(MotionCheck):
    """`container` is a polygon or, with `sides`, a dot on one of its corners."""

    ids: Ids
    container: str
    sides: Sides | None = None


class StaysInside(InDrum):
    """No ball sinks into a wall by more than `sink` of its radius."""

    sink: Positive = 0.5
    in_plane: bool = False

    def statement(self) -> str:
        plane = ", and all stay in one plane" if self.in_plane else ""
        return (
            f"None of {listed(self.ids)} leaves the container, or sinks into a wall by more than "
            f"{self.sink:g} of its radius{plane}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        drum = Drum.of(scene, self.container, self.sides)
        paths = [Path.of(scene, name) for name in self.ids]
        normal = drum.wheel.plane.normal
        depth = np.median(np.concatenate([path.points @ normal for path in paths]))
        for path in paths:
            sunk = 1 - drum.clearances(path.times, path.points).min(axis=1) / path.radius
            sunk = lasting(sunk.clip(min=0))
            if (out := sunk > 2).any():
                words = f"{path.name} leaves the container at {path.times[out][0]:.2f} s"
                yield Gap(sunk.max() / self.sink, words, path.times[out][0])
            else:
                yield worst(path.times, sunk, self.sink, f"{path.name} is {{}} radii into a wall")
            if self.in_plane:
                off = lasting(path.points @ normal - depth) / path.radius
                yield worst(path.times, off, 0.5, f"{path.name} is {{}} radii out of the plane")


class WallBounces(InDrum):
    """Balls come off the walls with the stated restitution."""

    restitution: Restitution
    within: Share = 0.06

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} bounce off the walls with a coefficient of restitution of "
            f"{self.restitution:g} (±{self.within:g})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        restitution, _, count = _law_of_bounces(scene, self)
        words = (
            f"over {count} bounces off the walls the coefficient is {restitution:.2f}, where "
            f"{self.restitution:g} is expected"
        )
        yield Gap(abs(restitution - self.restitution) / self.within, words)


class WallsCarry(InDrum):
    """A moving wall hands its speed on to a ball that it hits."""

    tolerance: Share = 0.3

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} bounce relative to the moving walls, and so take on the speed of "
            f"a wall (±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        _, carried, count = _law_of_bounces(scene, self)
        words = (
            f"over {count} bounces the walls hand on {round(100 * carried)}% of their speed, where "
            "100% is expected"
        )
        yield Gap(abs(carried - 1) / self.tolerance, words)


def _law_of_bounces(scene: Scene, check: InDrum) -> tuple[float, float, int]:
    """The restitution, the share of a wall's speed that counts, and how many bounces show them.

    Along a wall's normal, after = -restitution * before + (1 + restitution) * share * wall.
    """
    drum = Drum.of(scene, check.container, check.sides)
    balls = [flights_of(scene, name, falling=True) for name in check.ids]
    bounces = [
        speeds
        for ball in balls
        for impact in ball.impacts
        if _is_alone(impact, ball, balls) and (speeds := _off_a_wall(drum, impact, ball.path))
    ]
    if len(bounces) < _MIN_BOUNCES:
        raise Absent(f"{len(bounces)} bounces off a wall were seen, and {_MIN_BOUNCES} are needed")
    before, after, wall = np.array(bounces).T
    if abs(wall).max() < 0.01 * np.median(before):
        return float(np.median(-after / before)), 0, len(bounces)
    # Least absolute errors, by reweighting, so that a few misread bounces do not count.
    terms, weights = np.column_stack([-before, wall]), np.ones(len(bounces))
    for _ in range(30):
        law = np.linalg.lstsq(terms * weights[:, None], after * weights)[0]
        weights = np.hypot(after - terms @ law, 0.01 * np.median(abs(before))) ** -0.5
    return float(law[0]), float(law[1] / (1 + abs(law[0]))), len(bounces)


def _is_alone(impact: Impact, ball: Flights, balls: list[Flights]) -> bool:
    return all(
        length(other.path.at(impact.time) - impact.position)
        > 1.3 * (ball.path.radius + other.path.radius)
        for other in balls
        if other is not ball
    )


def _off_a_wall(drum: Drum, impact: Impact, path: Path) -> tuple[float, float, float] | None:
    """The outward speeds of a ball before and after, and of the wall, if it hit just one."""
    clearances = drum.clearances(impact.time, impact.position) / path.radius
    nearest, second = np.argsort(clearances)[:2]
    if not (0 < clearances[nearest] < 2 and clearances[second] > clearances[nearest] + 0.5):
        return None
    normal = drum.normals(impact.time)[nearest]
    wall = drum.velocity(impact.time, impact.position)
    return float(impact.before @ normal), float(impact.after @ normal), float(wall @ normal)
