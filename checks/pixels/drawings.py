"""What the page drew on its canvases, less its writing: whether that moves, or is a splash."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.checks import pixels
from worldseal.checks.pixels import Mask, Picture
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.bitmaps.evidence import Bitmap, BitmapEvidence
from worldseal.sandbox.probes.samples.evidence import SampleEvidence

# Things that move take their colours along. Below this share of them, the picture was replaced.
_MIN_COLOURS_KEPT = 0.4
# An animated splash is over within this share of the run, and its outlines share less than
# `_MIN_OUTLINES_KEPT` of their colours and their places with the picture that follows.
_SPLASH_SHARE_OF_RUN = 1 / 3
_MIN_OUTLINES_KEPT = 0.2
_OUTLINE_LEVELS = 24


def only_writing(evidence: Evidence, frame: Frame) -> bool:
    """Whether the frame's canvases have text on them, and are otherwise of one flat colour."""
    bitmaps = evidence.of(BitmapEvidence).bitmaps.get(frame.name, ())
    if not any(bitmap.writing for bitmap in bitmaps):
        return False
    pictures = [pixels.decode(evidence, bitmap.picture) for bitmap in bitmaps]
    return not any(
        _contrast(picture, _outside_writing(picture, [bitmap]))
        for picture, bitmap in zip(pictures, bitmaps, strict=True)
    )


@dataclass(frozen=True)
class _Change:
    """One canvas at two instants, and the pixels that differ within `mask`."""

    before: Picture
    after: Picture
    mask: Mask
    changed: Mask
    was_2d: bool


@dataclass(frozen=True)
class Drawings:
    """Compares frames by their canvases' own pixels.

    A canvas has changed if `min_share` of it differs by `step` levels or more.
    """

    evidence: Evidence
    step: float
    min_share: float
    ignore_light: bool
    ignore_writing: bool

    def differ(self, first: Frame, second: Frame) -> bool:
        """Whether the page drew something else in the second frame than in the first."""
        return bool(self._changes(first, second))

    def is_splash(self, frame: Frame, frames: Sequence[Frame]) -> bool:
        """Whether `frame` gives way to another picture, which stays to the last of `frames`."""
        if any(sample.activity for sample in self.evidence.of(SampleEvidence).samples):
            return False  # three.js objects were seen to move
        last = frames[-1]
        opening = [other for other in frames if self.differ(other, last)]
        ends_still = opening == list(frames[: len(opening)]) and len(opening) <= len(frames) - 2
        if frame not in opening or not ends_still:
            return False
        changes = self._changes(frame, last)
        if not any(self.differ(frame, other) for other in opening):
            return all(_colours_kept(change) < _MIN_COLOURS_KEPT for change in changes)
        brief = opening[-1].time_s <= _SPLASH_SHARE_OF_RUN * last.time_s
        return brief and all(c.was_2d and _outlines_kept(c) < _MIN_OUTLINES_KEPT for c in changes)

    def _changes(self, first: Frame, second: Frame) -> list[_Change]:
        """Each canvas is set against itself or, if it is gone, against one that has come since."""
        bitmaps = self.evidence.of(BitmapEvidence).bitmaps
        old, new = ({b.canvas: b for b in bitmaps[frame.name]} for frame in (first, second))
        pairs = [(old.pop(number), new.pop(number)) for number in sorted(old.keys() & new.keys())]
        pairs += zip(old.values(), new.values(), strict=False)
        changes = (self._compare(*pair) for pair in pairs if pair[0].picture != pair[1].picture)
        return [change for change in changes if change.changed.mean() >= self.min_share]

    def _compare(self, old: Bitmap, new: Bitmap) -> _Change:
        before, after = (pixels.decode(self.evidence, bitmap.picture) for bitmap in (old, new))
        height, width = np.minimum(before.shape[:2], after.shape[:2])  # it may have been resized
        before, after = before[:height, :width], after[:height, :width]
        mask = _outside_writing(before, [old, new] if self.ignore_writing else [])
        changed = mask & (pixels.distance(before, after) >= self.step)
        if self.ignore_light:
            changed &= pixels.distance(pixels.relit(before, after), after) >= self.step
        return _Change(before, after, mask, changed, old.is_2d)


def _outside_writing(picture: Picture, bitmaps: Sequence[Bitmap]) -> Mask:
    mask = np.ones(picture.shape[:2], dtype=np.bool_)
    for left, top, right, bottom in (box for bitmap in bitmaps for box in bitmap.writing):
        mask[top:bottom, left:right] = False
    return mask


def _contrast(picture: Picture, mask: Mask) -> int:
    return max(int(np.ptp(part[mask])) for part in cv2.split(picture)) if mask.any() else 0


def _colours_kept(change: _Change) -> float:
    """Of the colours that the changed pixels lost, the share that other changed pixels gained."""
    return _overlap(_palette(change.before[change.changed]), _palette(change.after[change.changed]))


def _outlines_kept(change: _Change) -> float:
    """How far the later picture's outlines were there before, by their colours or their places."""
    before, after = (_outlines(picture, change.mask) for picture in (change.before, change.after))
    if not after.any():
        return 1.0
    colours = _overlap(_palette(change.before[before]), _palette(change.after[after]))
    return max(colours, float((before & ~change.changed)[after].mean()))


def _outlines(picture: Picture, mask: Mask) -> Mask:
    """The pixels at which things meet the background or each other, less the background's side."""
    edges = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    apart = pixels.distance(picture, pixels.commonest(picture, mask))
    outlines: Mask = mask & (np.minimum(pixels.strongest(edges), apart) >= _OUTLINE_LEVELS)
    return outlines


def _palette(colours: NDArray[Any]) -> NDArray[np.float64]:
    """The share of these pixels in each of 512 cells of colour."""
    cells = (colours >> 5).astype(np.int64) @ (64, 8, 1)
    return np.bincount(cells, minlength=512) / max(1, len(cells))


def _overlap(palette: NDArray[np.float64], other: NDArray[np.float64]) -> float:
    return float(np.minimum(palette, other).sum())
