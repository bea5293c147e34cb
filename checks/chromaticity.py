"""`chromaticity`: the scene's colour, apart from its brightness, changes."""

from itertools import combinations
from operator import itemgetter

import cv2
import numpy as np
from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence, Frame

_CELL = 4  # pixels are averaged in cells this wide, which quietens rain and rounding
_MIN_SUM = 45  # below this sum of levels a colour's shares are mostly rounding
_MIN_CELLS = 20
_CLIPPED = 245
_MIN_UNCLIPPED = 0.1
_DIRECTIONS = [(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8]


class Chromaticity(Check):
    """Between two of the `frames`, at least `share` of the region shifts one way in colour.

    The shift is a distance in the plane of red and blue shares. Frames of one named season are
    controls, and what they differ by must be clearly exceeded. Frames that were not matched by the
    sun's height count only if they are nearly as bright as the brightest.
    """

    frames: str = "season"
    region: pixels.Region = "foreground"
    share: float = Field(default=0.3, gt=0, le=1)
    min_shift: float = Field(default=0.015, gt=0, lt=1)
    control_factor: float = Field(default=2, ge=0)
    min_brightness: float = Field(default=0.8, ge=0, le=1)

    def selectors(self) -> set[str]:
        return {self.frames}

    def run(self, evidence: Evidence) -> Result:
        expected = (
            f"a colour shift of at least {self.min_shift:g} between {self.frames} frames in like "
            f"light, and {self.control_factor:g} times that within one season"
        )
        frames = evidence.tagged(self.frames)
        mask = pixels.region(evidence, frames, self.region)
        if mask is None:
            return unmeasured(expected, no_frames(evidence))
        inside = _shrink(mask.astype(np.float32)) > 0.99
        cells = {f.name: _shrink(pixels.decode(evidence, f.scene))[inside] for f in frames}
        light = {f.name: pixels.luminance(pixels.decode(evidence, f.scene), mask) for f in frames}
        floor = self.min_brightness * max(light.values())
        frames = [f for f in frames if f.sun_height is not None or light[f.name] >= floor]

        across: dict[frozenset[str], list[tuple[float, Frame, Frame]]] = {}
        within: list[float] = []
        for one, other in combinations(frames, 2):
            shift = self._shift(cells[one.name], cells[other.name])
            if one.season is not None and one.season == other.season:
                within.append(shift)
            else:
                seasons = frozenset(frame.season or frame.name for frame in (one, other))
                across.setdefault(seasons, []).append((shift, one, other))
        if not across:
            return unmeasured(expected, "no two seasons were seen in like light")
        # Where a season has several frames, the typical pair speaks for it, not the luckiest.
        typical = [sorted(pairs, key=itemgetter(0))[len(pairs) // 2] for pairs in across.values()]
        shift, one, other = max(typical, key=itemgetter(0))
        control = float(np.median(within)) if within else 0.0
        actual = f"{shift:.4f} between {_label(one)} and {_label(other)}"
        return Result(
            passed=shift >= max(self.min_shift, self.control_factor * control),
            expected=expected,
            actual=actual + (f"; {control:.4f} within one season" if within else ""),
            frames=tuple(dict.fromkeys([one.scene, other.scene])),
            measured={"shift": round(shift, 5), "control": round(control, 5)},
        )

    def _shift(self, one: pixels.Picture, other: pixels.Picture) -> float:
        """The largest shift, in any one direction, that `share` of the lit cells reach."""
        lit = (one.sum(axis=1) >= _MIN_SUM) & (other.sum(axis=1) >= _MIN_SUM)
        # Where a channel is at its limit, more light alone changes the colour.
        unclipped = lit & (np.maximum(one, other).max(axis=1) < _CLIPPED)
        lit = unclipped if unclipped.sum() >= _MIN_UNCLIPPED * lit.sum() else lit
        if lit.sum() < _MIN_CELLS:
            return 0.0
        before, after = (c[lit][:, ::2] / c[lit].sum(axis=1, keepdims=True) for c in (one, other))
        along = (after - before) @ np.array(_DIRECTIONS).T
        return max(0.0, float(np.quantile(along, 1 - self.share, axis=0).max()))


def _shrink(picture: pixels.Picture) -> pixels.Picture:
    size = (picture.shape[1] // _CELL, picture.shape[0] // _CELL)
    return cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA)


def _label(frame: Frame) -> str:
    return f"{frame.season or frame.name} at {frame.time_s:g} s"
