"""The curves that bodies trace: `hops` and `wave`."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    MotionCheck,
    Point,
    Positive,
    listed,
    numbers,
    worst,
)
from worldseal.checks.motion.scene import Scene, length


class Hops(MotionCheck):
    """A body crosses the scene at a steady pace, in equal parabolic hops."""

    id: str
    start: Point
    end: Point
    count: int = Field(ge=1)
    height_m: Positive
    tolerance_m: Positive = 0.04

    def statement(self) -> str:
        return (
            f"Over the whole time `{self.id}` goes from {numbers(self.start)} to "
            f"{numbers(self.end)} at a steady pace over the ground, in {self.count} equal hops. "
            f"Each is a parabola, as under gravity, that lifts it by {self.height_m:g} m. It is "
            f"never more than {self.tolerance_m:g} m from where that puts it."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        share = scene.times / scene.times[-1]
        wanted = self.start + np.outer(share, np.subtract(self.end, self.start))
        hop = (share * self.count) % 1
        wanted[:, 1] += 4 * self.height_m * hop * (1 - hop)
        errors = length(scene.position(self.id) - wanted)
        yield worst(scene.times, errors, self.tolerance_m, f"{self.id} is {{}} m off its path")


class Wave(MotionCheck):
    """A row bobs up and down, and the phase advances along it."""

    ids: Ids = Field(min_length=2)
    first: Point
    step: Point
    amplitude_m: Positive
    period_s: Positive
    lag_degrees: float
    tolerance_m: Positive = 0.03
    tolerance_degrees: Positive = 4

    def statement(self) -> str:
        return (
            f"Throughout, {listed(self.ids)} each move along y alone, in a sine with an amplitude "
            f"of {self.amplitude_m:g} m and a period of {self.period_s:g} s, around the point "
            f"{numbers(self.first)} + i × {numbers(self.step)} for number i "  # noqa: RUF001
            f"(±{self.tolerance_m:g} m). Each {'lags' if self.lag_degrees > 0 else 'leads'} the "
            f"one before it by {abs(self.lag_degrees):g}° (±{self.tolerance_degrees:g}°)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        angle = math.tau * scene.times / self.period_s
        phases = {}
        for index, name in enumerate(self.ids):
            swing = scene.position(name) - self.first - index * np.array(self.step)
            basis = np.column_stack([np.sin(angle), np.cos(angle)])
            in_phase, ahead = np.linalg.lstsq(basis, swing[:, 1])[0]
            phases[name] = math.atan2(ahead, in_phase)
            swing[:, 1] -= self.amplitude_m * np.sin(angle + phases[name])
            yield worst(scene.times, length(swing), self.tolerance_m, f"{name} is {{}} m off")
        for before, name in itertools.pairwise(self.ids):
            lag = math.remainder(math.degrees(phases[before] - phases[name]), 360)
            error = abs(math.remainder(lag - self.lag_degrees, 360))
            yield Gap(error / self.tolerance_degrees, f"{name} lags {before} by {lag:.1f}°")
