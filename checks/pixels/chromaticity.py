"""`chromaticity`: the scene's colour, apart from its brightness, changes."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.samples.evidence import FrameSky

_CELL = 4  # pixels are averaged in cells this wide, which quietens rain and rounding
_MIN_SUM = 45  # below this sum of levels a colour's shares are mostly rounding
_MIN_CELLS = 20
_CLIPPED = 245
_MIN_UNCLIPPED = 0.1
_DIRECTIONS = [(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8]


@dataclass(frozen=True)
class _Reading:
    share: float
    shift: float
    control: float | None
    pair: tuple[Frame, Frame]

    def over(self, min_shift: float, control_factor: float) -> float:
        """The shift over what it has to reach."""
        return self.shift / max(min_shift, control_factor * (self.control or 0))


class Chromaticity(Check):
    """Between two of the `frames`, much of the region shifts one way in colour.

    The shift is a distance in the plane of red and blue shares. A tint moves half of the region
    (`share`). A change of foliage moves less of it (`local_share`), as weather does too, and so has
    to be stronger. Frames of one named season are controls, whose shift must be clearly exceeded.
    Frames not matched by the sun's height count only if nearly as bright as the brightest.
    """

    NEEDS = ("frames",)

    frames: str = "season"
    region: pixels.Region = "foreground"
    share: float = Field(default=0.5, gt=0, le=1)
    min_shift: float = Field(default=0.012, gt=0, lt=1)
    control_factor: float = Field(default=2, ge=0)
    local_share: float = Field(default=0.3, gt=0, le=1)
    local_factor: float = Field(default=2.5, ge=1)
    min_brightness: float = Field(default=0.8, ge=0, le=1)

    def selectors(self) -> set[str]:
        return {self.frames}

    def run(self, evidence: Evidence) -> Result:
        expected = (
            f"between {self.frames} frames in like light, {self.share:.0%} of the {self.region} "
            f"shifts in colour by {self.min_shift:g} and by {self.control_factor:g} times the "
            f"shift within one season, or {self.local_share:.0%} of it by "
            f"{self.local_factor:g} times as much"
        )
        frames = evidence.tagged(self.frames)
        mask = pixels.region(evidence, frames, self.region)
        if mask is None:
            return unmeasured(expected, no_frames(evidence))
        inside = _shrink(mask.astype(np.float32)) > 0.99
        cells = {f.name: _shrink(pixels.decode(evidence, f.scene))[inside] for f in frames}
        light = {f.name: pixels.luminance(pixels.decode(evidence, f.scene), mask) for f in frames}
        floor = self.min_brightness * max(light.values())
        frames = [
            f for f in frames if f.of(FrameSky).sun_height is not None or light[f.name] >= floor
        ]

        broad, local = (_read(frames, cells, share) for share in (self.share, self.local_share))
        if broad is None or local is None:
            return unmeasured(expected, "no two seasons were seen in like light")
        broad_margin = broad.over(self.min_shift, self.control_factor)
        local_margin = local.over(self.min_shift, self.control_factor) / self.local_factor
        best = local if broad_margin < 1 <= local_margin else broad
        one, other = best.pair
        actual = (
            f"{best.share:.0%} shifts by {best.shift:.4f} from {_label(one)} to {_label(other)}"
        )
        if best.control is not None:
            actual += f", and by {best.control:.4f} within one season"
        return Result(
            passed=max(broad_margin, local_margin) >= 1,
            expected=expected,
            actual=actual,
            frames=tuple(dict.fromkeys([one.scene, other.scene])),
            measured={
                "shift": round(broad.shift, 5),
                "control": round(broad.control or 0, 5),
                "local_shift": round(local.shift, 5),
                "local_control": round(local.control or 0, 5),
            },
        )


def _read(frames: list[Frame], cells: dict[str, pixels.Picture], share: float) -> _Reading | None:
    """The two most unlike seasons, each two judged by their typical pair, not their luckiest."""
    across: dict[frozenset[str], list[tuple[float, tuple[Frame, Frame]]]] = {}
    within = []
    for one, other in combinations(frames, 2):
        shift = _shift(cells[one.name], cells[other.name], share)
        seasons = frozenset(frame.of(FrameSky).season or frame.name for frame in (one, other))
        if len(seasons) == 1:
            within.append(shift)
        else:
            across.setdefault(seasons, []).append((shift, (one, other)))
    if not across:
        return None
    typical = [sorted(pairs, key=lambda p: p[0])[len(pairs) // 2] for pairs in across.values()]
    shift, pair = max(typical, key=lambda p: p[0])
    return _Reading(share, shift, float(np.median(within)) if within else None, pair)


def _shift(one: pixels.Picture, other: pixels.Picture, share: float) -> float:
    """The largest shift, in any one direction, that this share of the lit cells reach."""
    lit = (one.sum(axis=1) >= _MIN_SUM) & (other.sum(axis=1) >= _MIN_SUM)
    # Where a channel is at its limit, more light alone changes the colour.
    unclipped = lit & (np.maximum(one, other).max(axis=1) < _CLIPPED)
    lit = unclipped if unclipped.sum() >= _MIN_UNCLIPPED * lit.sum() else lit
    if lit.sum() < _MIN_CELLS:
        return 0.0
    before, after = (c[lit][:, ::2] / c[lit].sum(axis=1, keepdims=True) for c in (one, other))
    along = (after - before) @ np.array(_DIRECTIONS).T
    return max(0.0, float(np.quantile(along, 1 - share, axis=0).max()))


def _shrink(picture: pixels.Picture) -> pixels.Picture:
    size = (picture.shape[1] // _CELL, picture.shape[0] // _CELL)
    return cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA)


def _label(frame: Frame) -> str:
    return f"{frame.of(FrameSky).season or frame.name} at {frame.time_s:g} s"
