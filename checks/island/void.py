"""Measurements on the space around the island: how black it is, and whether it has stars."""

from typing import ClassVar, Literal

import cv2
import numpy as np

from worldseal.checks import pixels
from worldseal.checks.island.island import Island, grow
from worldseal.checks.island.measure import FramesMeasure, Reading
from worldseal.sandbox.probes.island.layers import Mask

_BLACK_LEVELS = 16
_MAX_STAR_PIXELS = 40
_MAX_ROCK_WIDTH = 0.4  # of the frame's
_MAX_EXCUSED = 0.35  # of the space around the island; what fills more is a backdrop


class Void(FramesMeasure):
    """The share of black, clear of the island and its loose rocks, in the frame that has least."""

    measure: Literal["void"]
    UNIT: ClassVar[str] = "%"

    def subject(self) -> str:
        return f"the black share of the space around the island in {', '.join(self.frames)}"

    def read(self, island: Island) -> Reading:
        shares = {}
        for name in self.frames:
            outside = ~grow(island.silhouette(name), 25)
            black = pixels.strongest(island.picture(name)) <= _BLACK_LEVELS
            if island.method > 1:
                outside &= ~_belongings(island, name, outside, outside & ~black)
            shares[name] = 100 * (black & outside).sum() / max(1, outside.sum())
        worst = min(shares, key=lambda name: shares[name])
        return Reading(shares[worst], None, (worst,))


def _belongings(island: Island, name: str, outside: Mask, lit: Mask) -> Mask:
    """The lit things that are no sky or floor: each small by itself, or the rest of the sea.
    Where they fill much of the frame, only a sea that is seen to end on both sides is none."""
    count, found, stats, _ = cv2.connectedComponentsWithStats(lit.view(np.uint8))
    labels, sea = np.asarray(found, np.intp), np.zeros(count, np.bool_)
    sea[labels[grow(island.silhouette(name), 26)]] = island.sea_is_cut
    own = sea | (stats[:, cv2.CC_STAT_WIDTH] <= _MAX_ROCK_WIDTH * lit.shape[1])
    if (own[labels] & lit).sum() > _MAX_EXCUSED * outside.sum():
        sea[labels[:, [0, -1]]] = False
        own = sea
    belongings: Mask = own[labels] & lit
    return belongings


class Stars(FramesMeasure):
    """The specks of light beside the island, where no weather of its own can be."""

    measure: Literal["stars"]

    def subject(self) -> str:
        return "the specks of light in the far void"

    def read(self, island: Island) -> Reading:
        counts = {name: _count_stars(island, name) for name in self.frames}
        return Reading(sum(counts.values()), None, (max(counts, key=lambda name: counts[name]),))


def _count_stars(island: Island, name: str) -> int:
    across = np.flatnonzero(island.silhouette(name).any(axis=0))
    light = pixels.strongest(island.picture(name))
    bright = cv2.subtract(light, cv2.medianBlur(light, 9)) > 2 * _BLACK_LEVELS
    if island.method > 1:
        bright &= ~_larger_things(light)
    _, _, stats, middles = cv2.connectedComponentsWithStats(bright.view(np.uint8))
    left, right = (across[0], across[-1]) if len(across) else (0, 0)
    beside = np.abs(middles[1:, 0] - (left + right) / 2) > 0.62 * (right - left)
    return int((beside & (stats[1:, cv2.CC_STAT_AREA] <= _MAX_STAR_PIXELS)).sum())


def _larger_things(light: pixels.Picture) -> Mask:
    """What stands out from the backdrop and is too large for a star: a rock's corner is none."""
    standing_out: Mask = cv2.absdiff(light, cv2.medianBlur(light, 101)) > _BLACK_LEVELS
    _, labels, stats, _ = cv2.connectedComponentsWithStats(standing_out.view(np.uint8))
    larger: Mask = (stats[:, cv2.CC_STAT_AREA] > _MAX_STAR_PIXELS).take(np.asarray(labels, np.intp))
    return larger & standing_out
