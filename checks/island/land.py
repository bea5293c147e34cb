"""Measurements on the map: shares, counts, heights, distances and the fall of rivers."""

from typing import Any, ClassVar, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from worldseal.checks.island.island import Island, Unmeasured
from worldseal.checks.island.measure import LENGTH, Measure, Reading
from worldseal.sandbox.probes.island.layers import Mask, Vocabulary


class Share(Measure):
    """The share of the cells `among` that are also `of`."""

    measure: Literal["share"]
    of: str
    among: str = "island"
    UNIT: ClassVar[str] = "%"

    def subject(self) -> str:
        return f"the share of [{self.among}] that is [{self.of}]"

    def read(self, island: Island) -> Reading:
        among = island.some(self.among)
        found = among & island.cells(self.of)
        return Reading(100 * found.sum() / among.sum(), among if self.min is None else found)


class Count(Measure):
    """The separate patches of cells. Gaps up to `join` part no patch; a patch's length must be
    within `lengths`."""

    measure: Literal["count"]
    of: str
    join: float = Field(default=0.6, ge=0)
    lengths: tuple[float, float] = (0, 1000)

    def subject(self) -> str:
        sized = "" if self.lengths == (0, 1000) else ", {:g} to {:g} long".format(*self.lengths)
        return f"the patches of [{self.of}]{sized}"

    def read(self, island: Island) -> Reading:
        cells, layers = island.cells(self.of), island.layers
        joined = layers.distance(cells) <= self.join / 2
        _, labels, stats, _ = cv2.connectedComponentsWithStats(joined.view(np.uint8))
        length = stats[:, 2:4].max(axis=1) * layers.cell - self.join
        fits = (length.clip(0) >= self.lengths[0]) & (length <= self.lengths[1])
        shown, all_cells = (
            np.bincount(labels[mask], minlength=len(fits)) for mask in (cells & island.shown, cells)
        )
        if (seen := fits & (shown >= 0.5 * all_cells) & (all_cells > 0)).any():
            fits = seen  # a patch that the plan does not show must not outweigh those that it does
        fits[0] = False
        return Reading(int(fits.sum()), cells & fits[labels])


class Rise(Measure):
    """A quantile (`at`) of a height over some cells, less, with `than`, a quantile over others."""

    measure: Literal["rise"]
    of: str
    at: float = Field(default=0.5, ge=0, le=1)
    than: str | None = None
    than_at: float = Field(default=0.5, ge=0, le=1)
    layer: str = "height"

    @property
    def unit(self) -> str:
        return "" if self.layer == "slope" else LENGTH

    def check(self, words: Vocabulary) -> None:
        super().check(words)
        words.check(f"{self.layer}>0")

    def subject(self) -> str:
        other = f" above that of [{self.than}] ({_rank(self.than_at)})" if self.than else ""
        return f"the {self.layer} of [{self.of}] ({_rank(self.at)}){other}"

    def read(self, island: Island) -> Reading:
        heights, cells = island.layers.height(self.layer), island.some(self.of)
        value = np.quantile(heights[cells], self.at)
        if self.than:
            value -= np.quantile(heights[island.some(self.than)], self.than_at)
        return Reading(float(value), cells, shaped=True)


class Gap(Measure):
    """How far some cells are from others: a quantile (`at`) of their distances to the nearest.
    With `than`, how much farther they are than those."""

    measure: Literal["gap"]
    of: str
    to: str
    at: float = Field(default=0.01, ge=0, le=1)
    than: str | None = None
    UNIT: ClassVar[str] = LENGTH

    def subject(self) -> str:
        other = f", beyond that of [{self.than}]" if self.than else ""
        which = "nearest" if self.at <= 0.05 else _rank(self.at)
        return f"the distance of [{self.of}] ({which}) from [{self.to}]{other}"

    def read(self, island: Island) -> Reading:
        far, cells = island.layers.distance(island.some(self.to)), island.some(self.of)
        value = np.quantile(far[cells], self.at)
        if self.than:
            value -= np.quantile(far[island.some(self.than)], self.at)
        return Reading(float(value), cells)


class Wrap(Measure):
    """The share of the directions from the island's middle in which there are such cells."""

    measure: Literal["wrap"]
    of: str
    UNIT: ClassVar[str] = "%"

    def subject(self) -> str:
        return f"the share of the island's circuit that has [{self.of}]"

    def read(self, island: Island) -> Reading:
        cells = island.cells(self.of)
        z, x = (np.argwhere(cells) - np.argwhere(island.cells("island")).mean(axis=0)).T
        sectors = np.histogram(np.arctan2(z, x), 72, (-np.pi, np.pi))[0]
        return Reading(100 * float((sectors >= 4).mean()), cells)


class Downhill(Measure):
    """How far the rivers in `of` fall on their way along the water `to` the sea. Most of their
    water must get there without climbing."""

    measure: Literal["downhill"]
    of: str
    to: str = "sea"
    UNIT: ClassVar[str] = LENGTH
    _BREAK: ClassVar[float] = 2.0
    _MAX_CLIMB: ClassVar[float] = 1.0
    _MIN_DRAINED: ClassVar[float] = 0.7

    def subject(self) -> str:
        return f"the fall of [{self.of}] along the water, and never uphill, to [{self.to}]"

    def _flood(self, island: Island) -> tuple[Mask, Mask, NDArray[Any]]:
        """The water that is joined to the goal, the part that drains there, and its level."""
        # Imported here: they take most of a second, which every command would otherwise pay.
        from scipy import ndimage
        from skimage.morphology import reconstruction

        layers, goal = island.layers, island.some(self.to)
        water = island.cells("river|pool") | goal
        far, nearest = ndimage.distance_transform_edt(~water, return_indices=True)
        course = ndimage.binary_propagation(goal, mask=far * layers.cell <= self._BREAK)
        # One block that stands out is no dam.
        level = cv2.medianBlur(layers.heights["level"][tuple(nearest)], 5)
        dammed = np.where(course, level, level.max())
        spill = reconstruction(np.where(goal, level, level.max()), dammed, "erosion")
        free = course & (spill - level <= self._MAX_CLIMB)
        return course, ndimage.binary_propagation(goal, mask=free), level

    def read(self, island: Island) -> Reading:
        own, goal = island.some(self.of), island.some(self.to)
        course, draining, level = island.once(("flood", self.to), lambda: self._flood(island))
        if not (joined := own & course).any():
            return Reading(0, own, doubt=f"no water leads from there to [{self.to}]")
        drained = joined & draining
        share = drained.sum() / joined.sum()
        doubt = f"{1 - share:.0%} of it would have to climb" if share < self._MIN_DRAINED else None
        fall = np.quantile(level[joined], 0.9) - np.median(level[goal])
        return Reading(float(fall), joined, doubt=doubt, shaped=True)


class Figure(Measure):
    """One of the survey's figures: `square` is the share of all faces' area that is square to the
    axes, and `drift` how far the whole island moved in two seconds."""

    measure: Literal["figure"]
    name: Literal["square", "drift"]

    def subject(self) -> str:
        return {
            "square": "the share of face area that is square to the axes",
            "drift": "the island's own movement in two seconds, in % of its width",
        }[self.name]

    def read(self, island: Island) -> Reading:
        return Reading(island.survey.figures[self.name], island.cells("island"), shaped=True)


class Legend(Measure):
    """How far from some cells the camera looks after a click on a legend entry. With no `to`,
    how far the camera then is from what it looks at."""

    measure: Literal["legend"]
    entry: str
    to: str | None = None
    UNIT: ClassVar[str] = LENGTH

    def subject(self) -> str:
        what = f"the distance of its aim from [{self.to}]" if self.to else "the camera's range"
        return f"after a click on the legend's entry for {self.entry}, {what}"

    def check(self, words: Vocabulary) -> None:
        super().check(words)
        if self.entry not in (*words.biomes, "overview"):
            raise ValueError(f"the legend entry {self.entry} is no biome and not `overview`")

    def read(self, island: Island) -> Reading:
        entry = next((one for one in island.survey.legend if one.id == self.entry), None)
        if entry is None:
            raise Unmeasured("the legend has no such entry")
        if entry.place is None or entry.range is None:
            raise Unmeasured(f"a click on {entry.text!r} did not move the camera")
        if self.to is None:
            return Reading(entry.range, island.cells("island"))
        cells: Mask = island.some(self.to)
        nearest = np.hypot(*(np.argwhere(cells) - entry.place[::-1]).T).min()
        return Reading(float(nearest * island.layers.cell), cells)


def _rank(quantile: float) -> str:
    return "median" if quantile == 0.5 else f"{100 * quantile:g}th percentile"
