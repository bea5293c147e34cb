"""One trial's survey beside its frames, and how far the frames bear the survey out.

The survey comes from the page, and a page can lie: what the pixels do not show earns nothing.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.checks import pixels
from worldseal.checks.base import no_frames
from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.island.evidence import IslandEvidence, Survey, project
from worldseal.sandbox.probes.island.layers import Layers, Mask, Vocabulary

SURVEYED_VIEWS = ("plan", "orbit-1", "orbit-2", "orbit-3", "orbit-4", "underside")
# A pixel shows a cell's colour if it is that colour, lit more or less, give or take this much.
_MAX_CHROMA_GAP = 0.085
_LIGHT_RANGE = (0.3, 1.9)
_DARK_SUM = 75
_FILMIC_TOE = 0.008  # the linear light that filmic tone mapping takes from each channel
_VOID_LEVELS = 4
_EDGE_LEVELS = 6
_EDGE_PIXELS = 5
_MIN_CLEAR = 0.15
_MIN_CUT = 0.05  # of the square's border

T = TypeVar("T")
# docs/island.md says what the second method adds.
Method = Literal[1, 2]


class Unmeasured(Exception):
    """There is nothing to measure; the message says why."""


@dataclass(frozen=True)
class Outline:
    """One view: the share of the survey's outline at which the frame has an edge, the overlap of
    the two silhouettes (intersection over union), and the share of the frame that is not void."""

    edge: float
    overlap: float
    drawn: float


class Island:
    """Works each thing out once, for all the items that need it."""

    def __init__(self, evidence: Evidence, method: Method) -> None:
        self.evidence, self.method = evidence, method
        self._selections: dict[str, Mask] = {}
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """What `work` returns, worked out only for the first item that asks by this key."""
        if key not in self._kept:
            self._kept[key] = work()
        kept: T = self._kept[key]
        return kept

    @cached_property
    def survey(self) -> Survey:
        """The survey, if it found land."""
        survey = self.evidence.of(IslandEvidence).survey
        if survey is None or survey.grid is None:
            raise Unmeasured((survey and survey.problem) or no_frames(self.evidence))
        return survey

    @cached_property
    def layers(self) -> Layers:
        """The survey's layers."""
        words = Vocabulary(self.survey.colours, self.survey.biomes)
        cell = self.survey.grid.cell if self.survey.grid else 1
        return Layers.read(words, cell, self.evidence.pictures)

    def cells(self, selection: str) -> Mask:
        """The cells that a selection names. The mask is shared: do not change it."""
        if selection not in self._selections:
            self._selections[selection] = self.layers.select(selection)
        return self._selections[selection]

    def some(self, selection: str) -> Mask:
        """The same, for a measurement that needs at least one."""
        if not (mask := self.cells(selection)).any():
            raise Unmeasured(f"no cell is [{selection}]")
        return mask

    def picture(self, name: str) -> pixels.Picture:
        """The canvas of a frame that was drawn from one of the survey's cameras."""
        frames = self.evidence.tagged(name) if name in self.survey.views else []
        frame = next((one for one in frames if one.name == name and one.canvases), None)
        if frame is None:
            raise Unmeasured(f"there is no frame {name}")
        box, whole = frame.canvases[0], pixels.decode(self.evidence, frame.scene)
        return whole[box.y : box.y + box.height, box.x : box.x + box.width]

    def file(self, name: str) -> str:
        """The picture that holds a frame."""
        return self.evidence.frame(name).scene

    def where(self, name: str, points: NDArray[Any]) -> NDArray[np.float64]:
        """The pixels at which a frame should show these points."""
        height, width = self.picture(name).shape[:2]
        return project(self.survey.views[name], points, width, height)

    def points(self, mask: Mask, heights: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """The middle of each cell of the mask, at these heights or else on top of all it holds."""
        z, x = np.nonzero(mask)
        y = (self.tops if heights is None else heights)[mask]
        return np.column_stack([(x + 0.5) * self.layers.cell, y, (z + 0.5) * self.layers.cell])

    @cached_property
    def tops(self) -> NDArray[Any]:
        """The height of what shows from above."""
        heights = self.layers.heights
        ground = heights["height"] + heights["tall"]
        return np.where(self.cells("land"), ground, np.maximum(ground, heights["level"]))

    def from_above(self, name: str) -> pixels.Picture:
        """A plan view, with one pixel for each cell."""
        picture, side = self.picture(name), len(self.tops)
        at = self.where(name, self.points(np.ones((side, side), np.bool_))).astype(int)
        x, y = at.clip(0, np.subtract(picture.shape[1::-1], 1)).T
        sampled: pixels.Picture = picture[y, x].reshape(side, side, 3)
        return sampled

    @cached_property
    def shown(self) -> Mask:
        """The cells whose surveyed colour the plan shows, there or one cell off."""
        island = self.cells("island")
        seen = self.from_above("plan").astype(np.float32)
        paint = self.layers.colour.astype(np.float32)
        telling = self.cells("land")[..., None] & (paint > 40) & (seen < 250)
        ratios = [(seen / paint.clip(1))[..., c][telling[..., c]] for c in range(3)]
        gains = np.array([np.median(ratio) if len(ratio) else 1 for ratio in ratios])
        # Light may be tinted, but not so much that any picture would do.
        gain = np.clip(gains, np.mean(gains) / 1.3, np.mean(gains) * 1.3).clip(0.15, 4)
        lit = (paint * gain.astype(np.float32)).clip(0, 255)
        dimmed = paint * np.float32(gain.min()).clip(0, 1)
        ways = [lit, dimmed, paint]  # the last, if it shines by itself
        if self.method > 1:
            ways.append(_filmic(lit))
        shown = np.zeros_like(island)
        for shift in ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)):
            near = np.roll(seen, shift, axis=(0, 1))
            for colours in ways:
                shown |= _alike(near, colours)
        # Clear water takes on the colour of its bed, so it need only not be void, or bare land.
        water = self.cells("!land !prop") & (seen.max(axis=2) > _VOID_LEVELS)
        bluer = seen[..., 2] * lit[..., 1] >= 0.7 * lit[..., 2] * seen[..., 1]
        coloured = np.ptp(seen, axis=2) > 0.08 * seen.max(axis=2)
        shown |= water & bluer & coloured & (seen[..., 0] < np.maximum(seen[..., 1], seen[..., 2]))
        return shown & island

    def share_shown(self, cells: Mask) -> float:
        """The share of these cells that the plan shows. Under a cloud it may fail to, so where
        enough of them lie in the open, those can speak for the rest."""
        share = float(self.shown[cells].mean())
        clear = cells & ~self.cells("veil")
        if self.method > 1 and clear.sum() >= _MIN_CLEAR * cells.sum():
            return max(share, float(self.shown[clear].mean()))
        return share

    @cached_property
    def sea_is_cut(self) -> bool:
        """Whether the sea goes on beyond the survey's square, so that its edge there is none."""
        sea = self.cells("sea")
        return bool(np.mean([sea[0], sea[-1], sea[:, 0], sea[:, -1]]) > _MIN_CUT)

    def silhouette(self, name: str, *, above_sea: bool = False) -> Mask:
        """Where a frame should show the island, or only the part that stands out of its sea."""
        shape = self.picture(name).shape[:2]

        def draw() -> Mask:
            island, heights = self.cells("island"), self.layers.heights
            base = heights["height"] - heights["thickness"]
            if above_sea:
                level = np.median(heights["level"][self.cells("sea")])
                island, base = self.cells("island !sea") & (self.tops > level), base.clip(level)
            sparse = island.copy()
            sparse[1::2], sparse[:, 1::2] = False, False
            ends = (self.where(name, self.points(sparse, y)) for y in (self.tops, base))
            lines = np.stack(list(ends), axis=1).astype(np.int32)
            drawn = np.zeros(shape, np.uint8)
            cv2.polylines(drawn, list(lines), False, (1,))
            return cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0

        return self.once(("silhouette", self.survey.views[name], shape, above_sea), draw)

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """How each of the views around the island agrees with the survey."""
        outlines = {name: self._outline(name) for name in SURVEYED_VIEWS}
        if self.method > 1 and self.sea_is_cut:
            for name, whole in outlines.items():
                shore = self._outline(name, above_sea=True)
                outlines[name] = replace(whole, edge=max(whole.edge, shore.edge))
        return outlines

    def _outline(self, name: str, *, above_sea: bool = False) -> Outline:
        picture, expected = self.picture(name), self.silhouette(name, above_sea=above_sea)
        outside = ~grow(expected, _EDGE_PIXELS)
        void = pixels.commonest(picture, outside) if outside.any() else picture[0, 0]
        drawn = pixels.distance(picture, void) > _VOID_LEVELS
        solid = (
            cv2.morphologyEx(drawn.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
        )
        rim = expected & grow(~expected, 1)
        # An edge: the mean colour just inside the outline differs from that just outside it.
        inner, outer = (
            _mean_near(picture, band, rim)
            for band in (expected & grow(~expected, 4), ~grow(expected, 2))
        )
        edge = np.abs(inner - outer).max(axis=1) > _EDGE_LEVELS + 0.15 * outer.max(axis=1)
        return Outline(
            float(edge.mean()) if rim.any() else 0.0,
            float((solid & expected).sum() / max(1, (solid | expected).sum())),
            float(solid.mean()),
        )


def grow(mask: Mask, by: int) -> Mask:
    """The mask and all within so many pixels of it."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0


def _mean_near(picture: pixels.Picture, mask: Mask, at: Mask) -> NDArray[np.float32]:
    """Around each pixel of `at`, the mean colour of the mask's pixels."""
    box, weight = (2 * _EDGE_PIXELS + 1,) * 2, mask.view(np.uint8)
    total, weights = (
        cv2.boxFilter(part, cv2.CV_32F, box)[at] for part in (cv2.copyTo(picture, weight), weight)
    )
    return (total / np.maximum(weights, 1e-3)[..., None]).astype(np.float32)


def _filmic(colours: NDArray[Any]) -> NDArray[Any]:
    """sRGB colours with their faintest light taken away."""
    shares = np.arange(256) / 255
    linear = np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92)
    levels = np.searchsorted(linear, linear - _FILMIC_TOE).astype(np.float32)
    return levels.take(colours.astype(np.intp))


def _alike(seen: NDArray[Any], lit: NDArray[Any]) -> Mask:
    sums = [np.maximum(one[..., 0] + one[..., 1] + one[..., 2], 1) for one in (seen, lit)]
    gap = pixels.strongest(np.abs(seen / sums[0][..., None] - lit / sums[1][..., None]))
    ratio = sums[0] / sums[1]
    fair = (ratio >= _LIGHT_RANGE[0]) & (ratio <= _LIGHT_RANGE[1])
    dark = (sums[1] < _DARK_SUM) & (sums[0] < 1.5 * _DARK_SUM)
    alike: Mask = dark | fair & (gap <= _MAX_CHROMA_GAP)
    return alike
