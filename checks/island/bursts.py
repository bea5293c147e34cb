"""Motion as the two frames of a burst show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.checks import pixels
from worldseal.checks.island.island import Island, grow
from worldseal.sandbox.probes.island.evidence import Motion, Track
from worldseal.sandbox.probes.island.layers import Mask

_CHANGE_LEVELS = 3
# Of the specks that chance leaves unexplained. Real weather has 0.37 or more, undrawn rain 0.26.
_MIN_LEAD_OVER_CHANCE = 0.33
_DENSE = 0.9  # in a downpour every pixel near a speck changes, and chance says nothing
_CONTROLS = ((9, 0), (-9, 0), (6, 7), (-6, -7))  # pixels off, where no speck need be
_SPECK_LEVELS = 10
_MIN_SPECKS = 12
_MAX_SHIFT = 90
_MIN_LEAD = 1.6


@dataclass(frozen=True)
class Stream:
    """So many specks that went one way between two frames."""

    motion: Motion
    specks: int
    frames: tuple[str, ...]


def confirm(island: Island, tracks: Sequence[Track]) -> tuple[tuple[str, ...], str | None]:
    """The burst that shows these things where the survey has them, or else a doubt."""
    frames = sorted({track.frame for track in tracks})
    by_frame = {name: [track for track in tracks if track.frame == name] for name in frames}
    counts = {name: sum(len(track.spots) for track in by_frame[name]) for name in frames}
    frames.sort(key=lambda name: -counts[name])
    # A frame that holds only a few of many could show them by luck.
    for name in (name for name in frames if counts[name] >= min(10, counts[frames[0]] / 5)):
        for hanging in (False, True):
            own = [track for track in by_frame[name] if (track.motion == "hangs") == hanging]
            if own and (_stand_out if hanging else _move)(island, name, own):
                return (name.removesuffix("-next"), name), None
    return tuple(frames[:1]), "no burst shows them"


def _move(island: Island, name: str, tracks: Sequence[Track]) -> bool:
    """Whether pixels change where the things were and where they went, more than beside them."""
    changed = cv2.integral(_changed(island, name).view(np.uint8))
    spots = np.array([spot for track in tracks for spot in track.spots])

    def hits(dx: int, dy: int) -> float:
        both = np.ones(len(spots), np.bool_)
        for x, y in (spots[:, :2].T, spots[:, 2:4].T):
            reach = np.array([-1, 1])[:, None] * spots[:, 4] + [[0], [1]]
            left, right = (x + dx + reach).clip(0, changed.shape[1] - 1)
            top, bottom = (y + dy + reach).clip(0, changed.shape[0] - 1)
            both &= (
                changed[bottom, right] + changed[top, left]
                > changed[top, right] + changed[bottom, left]
            )
        return float(both.mean())

    found = hits(0, 0)
    if found >= _DENSE:
        return True
    far = max(1, round(float(np.median(spots[:, 4])) / 3))
    chance = float(np.mean([hits(far * dx, far * dy) for dx, dy in _CONTROLS]))
    if any(track.form != "speck" for track in tracks):
        return found > chance  # leaves and hills hide most animals
    return found - chance >= _MIN_LEAD_OVER_CHANCE * (1 - chance)


def _stand_out(island: Island, name: str, tracks: Sequence[Track]) -> bool:
    """Whether the frame is paler where mist should hang than around it."""
    picture = island.picture(name)
    veiled = np.zeros(picture.shape[:2], np.uint8)
    for *_, x, y, radius in (spot for track in tracks for spot in track.spots):
        cv2.ellipse(veiled, (x, y), (radius // 2 + 1, radius // 5 + 1), 0, 0, 360, (1,), -1)
    around = grow(veiled > 0, 60) & (veiled == 0) & picture.any(axis=2)
    paleness = picture.min(axis=2)
    return bool(around.any() and paleness[veiled > 0].mean() > paleness[around].mean() + 1)


def stream(island: Island, biome: str) -> Stream | None:
    """Which way specks go over a biome, from pixels alone: for weather that a shader moves."""
    names = f"burst-{biome}", f"burst-{biome}-next"
    if names[1] not in island.survey.views:
        return None
    region = island.cells(biome)
    air = np.zeros(island.picture(names[0]).shape[:2], np.uint8)
    corners = [island.where(names[0], island.points(region, island.tops + up)) for up in (0, 14)]
    cv2.fillConvexPoly(air, cv2.convexHull(np.vstack(corners).astype(np.int32)), (1,))
    changed = _changed(island, names[1]) & (air > 0)
    before, after = (_specks(island.picture(name)) & changed for name in names)
    count = min(cv2.connectedComponents(mask.view(np.uint8))[0] - 1 for mask in (before, after))
    if count < _MIN_SPECKS:
        return None
    match = _correlate(before, after)
    dy, dx = np.indices(match.shape) - _MAX_SHIFT
    ways: dict[Motion, Mask] = {
        "falls": dy > np.abs(dx),
        "rises": -dy > np.abs(dx),
        "blows": np.abs(dx) >= np.abs(dy),
    }
    # A streak matches itself a little way off in both directions; only the true way stands out.
    excess = (match - match[::-1, ::-1]).clip(0)
    peaks: dict[Motion, float] = {way: float(excess[mask].max()) for way, mask in ways.items()}
    best, second = sorted(peaks, key=lambda way: -peaks[way])[:2]
    clear = peaks[best] >= _MIN_LEAD * peaks[second] and peaks[best] >= 0.05 * before.sum()
    return Stream(best, count, names) if clear else None


def _changed(island: Island, name: str) -> Mask:
    def compare() -> Mask:
        before, after = island.picture(name.removesuffix("-next")), island.picture(name)
        if before.shape != after.shape:
            return np.zeros(after.shape[:2], np.bool_)
        changed: Mask = pixels.distance(before, after) >= _CHANGE_LEVELS
        return changed

    return island.once(("changed", name), compare)


def _specks(picture: pixels.Picture) -> Mask:
    specks: Mask = pixels.distance(picture, cv2.medianBlur(picture, 7)) > _SPECK_LEVELS
    return specks


def _correlate(before: Mask, after: Mask) -> NDArray[Any]:
    """For each shift up to the largest, how many specks of one frame fall on the other's."""
    padded = np.pad(after.astype(np.float32), _MAX_SHIFT)
    return np.rint(cv2.matchTemplate(padded, before.astype(np.float32), cv2.TM_CCORR))
