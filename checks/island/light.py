"""Measurements on whole frames: what glows, the sun, and the hours and seasons."""

from itertools import groupby, pairwise
from typing import Any, ClassVar, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.checks import pixels
from worldseal.checks.base import no_frames
from worldseal.checks.island.island import Island, Unmeasured, grow
from worldseal.checks.island.measure import FramesMeasure, Measure, Reading
from worldseal.sandbox.probes.island.layers import Mask
from worldseal.sandbox.probes.samples.evidence import SampleEvidence

_SEASONS = ("spring", "summer", "autumn", "winter")


class Seams(FramesMeasure):
    """The small patches of blue that shine below the island's ground with every light put out."""

    measure: Literal["seams"]

    def subject(self) -> str:
        return "the blue patches that shine in the rock in the dark"

    def read(self, island: Island) -> Reading:
        name = self.frames[0]
        hue, saturation, value = cv2.split(cv2.cvtColor(island.picture(name), cv2.COLOR_RGB2HSV))
        blue = (hue >= 82) & (hue <= 125) & (saturation >= 90) & (value >= 90)
        blue &= grow(island.silhouette(name), 6)
        stats = cv2.connectedComponentsWithStats(blue.view(np.uint8))[2][1:]
        compact = stats[:, cv2.CC_STAT_HEIGHT] < 0.06 * len(blue)  # a waterfall is long
        return Reading(int((compact & (stats[:, cv2.CC_STAT_AREA] >= 2)).sum()), None, (name,))


class Glow(Measure):
    """How much of their noon brightness some cells keep at midnight, over what the land keeps."""

    measure: Literal["glow"]
    of: str
    _MIN_LEVELS: ClassVar[int] = 70

    def subject(self) -> str:
        return f"the light that [{self.of}] keeps at midnight, over what the land keeps"

    def read(self, island: Island) -> Reading:
        cells, land = island.some(self.of), island.some("land !lava")
        noon, night = (
            pixels.strongest(island.from_above(name)) + 1.0 for name in ("plan", "plan-night")
        )
        kept = np.median(night[cells] / noon[cells]) / max(
            np.median(night[land] / noon[land]), 0.02
        )
        dim = np.median(night[cells]) < self._MIN_LEVELS
        return Reading(
            float(kept), cells, ("plan", "plan-night"), "it is dark too" if dim else None
        )


class Sun(Measure):
    """Towards the light there is a bright shape; the value is how much of the smallest circle
    around it it fills. A square or a cube fills 64 to 83%, a disc nearly all."""

    measure: Literal["sun"]
    UNIT: ClassVar[str] = "%"

    def subject(self) -> str:
        return "the share of its enclosing circle that the sun fills"

    def read(self, island: Island) -> Reading:
        light = pixels.strongest(island.picture("sun"))
        lit = (light >= max(120, 0.75 * float(light.max()))).view(np.uint8)
        bright = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))  # less rain
        shapes = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        middle = np.array(light.shape[::-1]) / 2
        circles = [(cv2.minEnclosingCircle(shape), cv2.contourArea(shape)) for shape in shapes]
        found = [
            (np.linalg.norm(middle - centre) / radius, area / (np.pi * radius**2))
            for (centre, radius), area in circles
            if 3 <= radius < len(light) / 2 and np.linalg.norm(middle - centre) < len(light) / 2
        ]
        if not found:
            return Reading(0, None, ("sun",), "nothing bright lies towards the light")
        return Reading(100 * float(min(found)[1]), None, ("sun",))


class Hours(FramesMeasure):
    """The island in a second frame against a first: its `brightness` as a ratio, how much
    `warmth` (red share less blue share) its best-lit parts gain, or the share of it whose
    `shading` changes against the rest."""

    measure: Literal["hours"]
    what: Literal["brightness", "warmth", "shading"]
    frames: tuple[str, str]

    def subject(self) -> str:
        return f"the island's {self.what} at {self.frames[1]} against {self.frames[0]}"

    def read(self, island: Island) -> Reading:
        body = ~grow(~island.silhouette(self.frames[0]), 2)
        one, other = (_smooth(island.picture(name), body) for name in self.frames)
        if one.sum() < len(one) or not len(one):
            raise Unmeasured(f"the frame {self.frames[0]} shows no island")
        before, after = one.sum(axis=1) + 6, other.sum(axis=1) + 6
        if self.what == "brightness":
            value = float(after.sum() / before.sum())
        elif self.what == "warmth":
            lit = (before > 60) & (after > 30) & (one.max(axis=1) < 250)
            gain = (other[:, 0] - other[:, 2]) / after - (one[:, 0] - one[:, 2]) / before
            value = float(np.quantile(gain[lit], 0.85)) if lit.any() else 0
        else:
            turn = np.log(after / before)
            turn -= np.median(turn)
            value = float((np.abs(turn) > 0.25).mean())
        return Reading(value, None, self.frames)


class SunPath(Measure):
    """How often the light climbs from the horizon to near its highest, or sinks back."""

    measure: Literal["sun-path"]

    def subject(self) -> str:
        return "the times that the light rises from the horizon to near its highest, or sets"

    def read(self, island: Island) -> Reading:
        if not island.evidence.of(SampleEvidence).samples:
            raise Unmeasured(no_frames(island.evidence))
        heights = [
            s.sun_height
            for s in island.evidence.of(SampleEvidence).samples
            if s.sun_height is not None
        ]
        states = [height > 0.5 for height in heights if not 0.1 < height < 0.8]
        return Reading(sum(one != other for one, other in pairwise(states)))


class SeasonOrder(Measure):
    """The longest run of season names on screen that follow in the order of the year."""

    measure: Literal["season-order"]

    def subject(self) -> str:
        return "the seasons named on screen in their order"

    def read(self, island: Island) -> Reading:
        named = (
            sample.season for sample in island.evidence.of(SampleEvidence).samples if sample.season
        )
        order = [_SEASONS.index(name) for name, _ in groupby(named)]
        follows = [(other - one) % len(_SEASONS) == 1 for one, other in pairwise(order)]
        runs = [len(list(run)) + 1 for good, run in groupby(follows) if good]
        frames = tuple(frame.name for frame in island.evidence.tagged("season"))[:4]
        return Reading(max(runs, default=len(order[:1])), None, frames)


def _smooth(picture: pixels.Picture, mask: Mask) -> NDArray[Any]:
    if picture.shape[:2] != mask.shape:
        raise Unmeasured("the canvas changed its size")
    return cv2.blur(picture, (3, 3))[mask].astype(np.float64)
