"""A train of gears at any scale: `gear-rates`, `gear-spacing`, `teeth-drawn` and `teeth-mesh`.

An id names a gear, or a dot that turns with one.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    Share,
    ValueForEach,
    fact,
    listed,
    near,
    numbers,
)
from worldseal.checks.motion.fitting import Wheel, radius_of
from worldseal.checks.motion.outlines import View
from worldseal.checks.motion.scene import Absent, Array, Scene, length

_FEWEST_TEETH, _MOST_TEETH = 6, 100
_RING = np.arange(512) * math.tau / 512
_MIN_CONTRAST = 5  # the amplitude of the teeth's wave, in levels of 255
_MIN_STEADINESS = 0.7


@dataclass(frozen=True)
class _Teeth:
    """What the frames show on a pitch circle. `offset` is a tooth's angle from the wheel's own."""

    count: int
    offset: float
    steadiness: float


class _Train(ValueForEach):
    VALUES = "teeth"

    ids: Ids = Field(min_length=2)
    teeth: tuple[Annotated[int, Field(ge=_FEWEST_TEETH, le=_MOST_TEETH)], ...]

    def _pairs(self) -> Iterator[tuple[int, int]]:
        return itertools.pairwise(range(len(self.ids)))

    def _radii_per_tooth(self, wheels: list[Wheel]) -> list[float]:
        """For each pair of neighbours, the pitch radius per tooth at which they would touch."""
        return [
            float(length(wheels[0].plane.flat(wheels[two].centre - wheels[one].centre)))
            / (self.teeth[one] + self.teeth[two])
            for one, two in self._pairs()
        ]

    def _drawn(self, scene: Scene, wheels: list[Wheel]) -> list[_Teeth | None]:
        views, per_tooth = View.all_of(scene), float(np.median(self._radii_per_tooth(wheels)))
        tips = [
            (wheel.centre, per_tooth * (n + 2)) for wheel, n in zip(wheels, self.teeth, strict=True)
        ]
        found = []
        for index, wheel in enumerate(wheels):
            radii = per_tooth * (self.teeth[index] + np.linspace(-1, 1, 5))
            # A dot may stand off the gear's face, on either side of the plane.
            depths = radius_of(scene, wheel.name) * np.array([0, -1, 1, -2, 2])
            found.append(_teeth_on(wheel, radii, depths, tips[:index] + tips[index + 1 :], views))
        return found


class GearRates(_Train):
    """Each gear turns against the one before it, at the ratio of their teeth."""

    tolerance: Share = 0.02

    def statement(self) -> str:
        return (
            f"With {numbers(self.teeth)} teeth, each of {listed(self.ids)} turns against the one "
            f"before it, at the rate that their teeth dictate (±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        wheels = Wheel.all_of(scene, self.ids)
        for one, two in self._pairs():
            driver, driven = wheels[one], wheels[two]
            if np.ptp(driver.angles) < math.radians(10):
                raise Absent(f"{driver.name} does not turn")
            ratio = np.polyfit(driver.angle_at(driven.times), driven.angles, 1)[0]
            if ratio > 0:
                yield fact(False, f"{driven.name} turns the same way as {driver.name}")
            words = f"for one turn of {driver.name}, {driven.name} makes {{}}"
            yield near(abs(ratio), self.teeth[one] / self.teeth[two], self.tolerance, words)


class GearSpacing(_Train):
    """The axles are as far apart as pitch radii in proportion to the teeth put them."""

    ids: Ids = Field(min_length=3)
    tolerance: Share = 0.04

    def statement(self) -> str:
        return (
            f"With {numbers(self.teeth)} teeth of one size, the pitch circles of neighbours among "
            f"{listed(self.ids)} touch (±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        per_tooth = self._radii_per_tooth(Wheel.all_of(scene, self.ids))
        usual = (min(per_tooth) + max(per_tooth)) / 2
        if min(per_tooth) <= 0:
            raise Absent("two of the gears have one axle")
        for (one, two), found in zip(self._pairs(), per_tooth, strict=True):
            words = (
                f"the axles of {self.ids[one]} and {self.ids[two]} are {found / usual:.0%} as far "
                "apart as their teeth need"
            )
            yield Gap(abs(found / usual - 1) / self.tolerance, words)


class TeethDrawn(_Train):
    """The frames show the stated teeth on each pitch circle, and they turn with their gear."""

    NEEDS = ("recording", "tracks")

    def statement(self) -> str:
        return f"The gears of {listed(self.ids)} show {numbers(self.teeth)} teeth, which turn."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        drawn = self._drawn(scene, Wheel.all_of(scene, self.ids))
        for name, wanted, teeth in zip(self.ids, self.teeth, drawn, strict=True):
            if teeth is None:
                yield fact(False, f"no teeth are drawn on the pitch circle of {name}")
                continue
            words = f"{name} is drawn with {teeth.count} teeth, where {wanted} are expected"
            yield fact(teeth.count == wanted, words)
            if teeth.steadiness < _MIN_STEADINESS:
                yield fact(False, f"the teeth of {name} do not turn with it")


class TeethMesh(_Train):
    """Where two gears meet, a tooth of one lies in a gap of the other."""

    NEEDS = ("recording", "tracks")

    within: Annotated[float, Field(gt=0, lt=0.5)] = 0.25

    def statement(self) -> str:
        return (
            f"Where neighbours among {listed(self.ids)} meet, a tooth lies in a gap, within "
            f"{self.within:g} of the distance from one tooth to the next."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        wheels = Wheel.all_of(scene, self.ids)
        drawn = self._drawn(scene, wheels)
        for one, two in self._pairs():
            passed = np.zeros(len(scene.times))  # how many teeth of both have passed the contact
            for own, other in ((one, two), (two, one)):
                wheel, teeth = wheels[own], drawn[own]
                if teeth is None or teeth.count != self.teeth[own]:
                    raise Absent(f"{wheel.name} does not show its {self.teeth[own]} teeth")
                contact = wheel.plane.bearing(wheels[other].centre - wheel.centre)
                turned = wheel.angle_at(scene.times) + teeth.offset - contact
                passed += teeth.count * turned / math.tau
            off = float(np.quantile(abs(passed % 1 - 0.5), 0.75))
            words = (
                f"the teeth of {self.ids[two]} are {off:.2f} of their spacing from the gaps of "
                f"{self.ids[one]}"
            )
            yield Gap(off / self.within, words)


def _teeth_on(
    wheel: Wheel, radii: Array, depths: Array, others: list[tuple[Array, float]], views: list[View]
) -> _Teeth | None:
    """The strongest wave of brightness round any of these rings, clear of the other gears."""
    spectra = []
    for view in views:
        rings = wheel.centre + radii[:, None, None] * wheel.plane.towards(
            _RING + wheel.angle_at(view.time)
        )
        clear = np.all([length(wheel.plane.flat(rings - at)) > tip for at, tip in others], axis=0)
        for depth in depths:
            levels = view.read(view.place(rings + depth * wheel.plane.normal))
            counted = clear.sum(axis=1, keepdims=True).clip(min=1)
            waves = (levels - (levels * clear).sum(axis=1, keepdims=True) / counted) * clear
            spectra.append(2 * np.fft.rfft(waves)[:, _FEWEST_TEETH : _MOST_TEETH + 1] / counted)
    by_view = np.reshape(spectra, (len(views), len(depths) * len(radii), -1))
    strengths = abs(by_view).mean(axis=0)
    ring, wave = np.unravel_index(strengths.argmax(), strengths.shape)
    if strengths[ring, wave] < _MIN_CONTRAST:
        return None
    count, mean = int(wave) + _FEWEST_TEETH, by_view[:, ring, wave].mean()
    return _Teeth(count, -float(np.angle(mean)) / count, abs(mean) / strengths[ring, wave])
