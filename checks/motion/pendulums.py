"""Bobs that swing: `rod-lengths`, `amplitude` and `swing-periods`. The arc gives the pivot."""

import itertools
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
    Share,
    ValueForEach,
    fact,
    listed,
    near,
    numbers,
    worst,
)
from worldseal.checks.motion.fitting import UP, Path, Wheel, lasting
from worldseal.checks.motion.scene import Absent, Array, Scene, length

Angle = Annotated[float, Field(ge=10, le=170)]

_MAX_TILT_DEGREES = 10


@dataclass(frozen=True)
class _Swing:
    """A bob's angle from straight down, in radians, and the instants at which it passed there."""

    times: Array
    angles: Array
    crossings: Array

    @classmethod
    def of(cls, scene: Scene, name: str) -> Self:
        wheel = Wheel.of(scene, name)
        if abs(wheel.plane.normal @ UP) > math.sin(math.radians(_MAX_TILT_DEGREES)):
            raise Absent(f"{name} does not swing in an upright plane")
        times, angles = wheel.times, (wheel.angles + 1.5 * math.pi) % math.tau - math.pi
        # Right at the bottom, a misread pixel could pass for one more swing.
        aside = abs(angles) > math.radians(1.5)
        times, angles = times[aside], angles[aside]
        before = np.flatnonzero(np.diff(angles > 0) & (abs(np.diff(angles)) < math.pi))
        share = angles[before] / (angles[before] - angles[before + 1])
        if len(before) < 3:
            raise Absent(f"{name} does not swing to and fro beneath a pivot")
        return cls(times, angles, times[before] + share * np.diff(times)[before])

    @property
    def period(self) -> float:
        return 2 * float(np.polyfit(np.arange(len(self.crossings)), self.crossings, 1)[0])

    def furthest(self) -> Array:
        """The sample at which it was furthest out, for each whole swing to one side."""
        starts = np.searchsorted(self.times, self.crossings, side="right")
        sides = [(start, end) for start, end in itertools.pairwise(starts) if end > start]
        return np.array([start + abs(self.angles[start:end]).argmax() for start, end in sides])


class RodLengths(ValueForEach):
    """Bobs keep their distances from fixed pivots, and those are in the stated ratios."""

    VALUES = "lengths"

    lengths: tuple[Positive, ...]
    tolerance: Share = 0.05
    stretch: Share = 0.03

    def statement(self) -> str:
        return (
            f"The rods of {listed(self.ids)} keep their lengths (±{self.stretch:.0%}), which are "
            f"in the ratios {numbers(self.lengths)} (±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        wheels = [Wheel.of(scene, name) for name in self.ids]
        longest = int(np.argmax(self.lengths))
        unit = wheels[longest].radius / self.lengths[longest]
        for wheel, wanted in zip(wheels, self.lengths, strict=True):
            words = f"beside that of {self.ids[longest]}, the rod of {wheel.name} is {{}} long"
            yield near(wheel.radius / unit, wanted, self.tolerance, words)
            stretch = length(Path.of(scene, wheel.name).points - wheel.centre) / wheel.radius - 1
            words = f"the rod of {wheel.name} changes its length by {{}} of it"
            yield worst(wheel.times, lasting(stretch), self.stretch, words)


class Amplitude(MotionCheck):
    """Bobs swing out to the same angle on both sides, and keep doing so."""

    ids: Ids
    degrees: Angle
    tolerance_degrees: Positive = 3

    def statement(self) -> str:
        return (
            f"From the first swing to the last, {listed(self.ids)} must swing out to "
            f"{self.degrees:g}° (±{self.tolerance_degrees:g}°) on both sides."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for name in self.ids:
            swing = _Swing.of(scene, name)
            furthest = swing.furthest()
            reached = np.degrees(abs(swing.angles[furthest]))
            at = abs(reached - self.degrees).argmax()
            words = (
                f"at {swing.times[furthest[at]]:.2f} s {name} swings out to {reached[at]:.1f}°, "
                f"where {self.degrees:g}° is expected"
            )
            yield Gap(abs(reached[at] - self.degrees) / self.tolerance_degrees, words)
            if swing.crossings[0] - scene.times[0] > swing.period:
                yield fact(False, f"{name} does not swing until {swing.crossings[0]:.2f} s")
            if scene.times[-1] - swing.crossings[-1] > swing.period:
                yield fact(False, f"{name} stops swinging after {swing.crossings[-1]:.2f} s")


class SwingPeriods(ValueForEach):
    """Bobs swing as real pendulums do, at an amplitude that need not be small."""

    VALUES = "lengths"

    lengths: tuple[Positive, ...]
    degrees: Angle
    gravity: Positive = 9.81
    tolerance: Share = 0.015
    tolerance_degrees: Positive = 4

    @property
    def periods_s(self) -> list[float]:
        """The exact periods."""
        quarter = _quarter_swing(math.radians(self.degrees))[0][-1]
        return [4 * quarter * math.sqrt(rod / self.gravity) for rod in self.lengths]

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} must swing with a period of {numbers(self.periods_s)} s "
            f"(±{100 * self.tolerance:g}%), as a real pendulum does (±{self.tolerance_degrees:g}°)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for name, period in zip(self.ids, self.periods_s, strict=True):
            swing = _Swing.of(scene, name)
            yield near(swing.period, period, self.tolerance, f"{name} has a period of {{}}", " s")
            during = swing.times >= swing.crossings[0]
            errors = np.degrees(swing.angles - _real_swing(swing))[during]
            words = f"{name} is {{}}° from where a real pendulum with its period would be"
            yield worst(swing.times[during], lasting(errors), self.tolerance_degrees, words)


def _quarter_swing(amplitude: float) -> tuple[Array, Array]:
    """Instants and angles from the bottom to the top, where gravity and the length are 1.

    The instants are the elliptic integral of the first kind.
    """
    modulus, phases = math.sin(amplitude / 2), np.linspace(0, math.pi / 2, 200)
    slowness = (1 - (modulus * np.sin(phases)) ** 2) ** -0.5
    steps = np.diff(phases) * (slowness[1:] + slowness[:-1]) / 2
    return np.append(0, steps.cumsum()), 2 * np.arcsin(modulus * np.sin(phases))


def _real_swing(swing: _Swing) -> Array:
    """The angles of a real pendulum with the same period, phase and amplitude."""
    furthest = swing.angles[swing.furthest()]
    instants, angles = _quarter_swing(float(np.median(abs(furthest))))
    start = np.mean(swing.crossings - np.arange(len(swing.crossings)) * swing.period / 2)
    quarters = (4 * (swing.times - start) / swing.period + 1) % 4
    out = 1 - abs(quarters - 2)  # from -1 at the top of one side to 1 at that of the other
    real: Array = np.interp(abs(out), instants / instants[-1], angles) * np.sign(out * furthest[0])
    return real
