"""The items of a rubric that lost points, each with its place on a map of the island."""

import re
from dataclasses import dataclass, field

import cv2
import numpy as np

from worldseal.checks.island.island import Island, Unmeasured
from worldseal.checks.score import Mark, Score
from worldseal.grader.report.marks import Shift, spread
from worldseal.grader.report.pictures import Pictures
from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.island.layers import Layers, Mask

_MARGIN_CELLS = 8
_ZOOM = 3
_SIDES_PX = (290, 560)  # the smallest and the largest that the map is shown


@dataclass(frozen=True)
class Place:
    """A point of the map, and the outline of the area that it stands for. All are in percents."""

    x: float
    y: float
    outline: str


@dataclass
class LostItem:
    """Its `place` is the cells that were measured, or else its `biome`, or else None."""

    number: int
    rung: str
    mark: Mark
    place: Place | None = None
    biome: str | None = None
    shift: Shift = (0, 0)


@dataclass
class LostPoints:
    """The costliest item comes first. There is no `map_url` if the survey found no land."""

    items: list[LostItem]
    total: float
    map_url: str | None = None
    biomes: dict[str, Place] = field(default_factory=dict)


def lost_points(score: Score, evidence: Evidence, pictures: Pictures) -> LostPoints | None:
    """None if no item lost anything."""
    marks = [(rung, mark) for rung, part in score.parts.items() for mark in part.items if mark.lost]
    if not marks:
        return None
    marks.sort(key=lambda pair: -pair[1].lost)
    items = [LostItem(number, rung, mark) for number, (rung, mark) in enumerate(marks, 1)]
    lost = LostPoints(items, sum(part.max - part.total for part in score.parts.values()))
    try:
        _put_on_map(lost, Island(evidence, method=1).layers, pictures)
    except Unmeasured:
        return lost
    placed = [(item, item.place) for item in items if item.place]
    shifts = spread([(place.x, place.y) for _, place in placed], _SIDES_PX, _SIDES_PX)
    for (item, _), shift in zip(placed, shifts, strict=True):
        item.shift = shift
    return lost


def _put_on_map(lost: LostPoints, layers: Layers, pictures: Pictures) -> None:
    island = layers.flags["island"]
    x, z, width, depth = cv2.boundingRect(island.view(np.uint8))
    side = max(width, depth) + 2 * _MARGIN_CELLS
    corner = np.array([x - (side - width) // 2, z - (side - depth) // 2])
    padded = np.pad(layers.colour * island[..., None], ((side, side), (side, side), (0, 0)))
    left, top = corner + side
    square = padded[top : top + side, left : left + side]
    lost.map_url = pictures.drawn(square.repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1))

    def place_of(cells: Mask) -> Place:
        contours = cv2.findContours(cells.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        rings = (cv2.approxPolyDP(ring, 0.8, closed=True)[:, 0] for ring in contours[0])
        percents = (((ring + 0.5 - corner) * 100 / side).round(1) for ring in rings)
        outline = "".join(f"M{' '.join(f'{x:g},{y:g}' for x, y in ring)}Z" for ring in percents)
        depths = cv2.distanceTransform(np.pad(cells, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        deepest = (np.argwhere(depths >= 0.98 * depths.max()) + 0.5)[:, ::-1]
        middle = deepest[np.hypot(*(deepest - deepest.mean(axis=0)).T).argmin()]
        x, y = (middle - corner) * 100 / side
        return Place(round(x, 1), round(y, 1), outline)

    regions = {biome: layers.select(biome) for biome in layers.words.biomes}
    lost.biomes = {biome: place_of(cells) for biome, cells in regions.items() if cells.any()}
    for item in lost.items:
        box = np.zeros_like(island)
        if item.mark.region:
            x, z, width, depth = item.mark.region
            box[z : z + depth, x : x + width] = True
        if box.any():
            item.place = place_of(box)
        else:
            words = (item.mark.group, *re.split(r"[.-]", item.mark.id))
            item.biome = next((word for word in words if word in regions), None)
            item.place = lost.biomes.get(item.biome or "")
