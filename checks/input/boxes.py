"""Coloured boxes at stated places in the world, and how a frame's camera should show them."""

import colorsys
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Annotated, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from worldseal.checks.pixels import Mask, Picture, canvas_mask, decode
from worldseal.sandbox.evidence import Box, Evidence, Model
from worldseal.sandbox.probes.input.evidence import FrameInput, InputEvidence, Pose, Vector

Hues = NDArray[np.float32]  # in degrees; NaN for no colour

_HUE_DEG = 25
_MIN_SATURATION = 0.3
# The least difference between channels, in levels: of a box in the shade, and of a stray colour.
_MIN_CHROMA, _PLAIN_CHROMA = 14, 40
# Lines up to three pixels wide are edges, grids and markers, and a patch under this is a speck.
_THIN = np.ones((4, 4), np.uint8)
_MIN_PATCH = 40
_HUE_NAMES = {
    0: "red",
    28: "orange",
    58: "yellow",
    120: "green",
    183: "cyan",
    230: "blue",
    268: "violet",
    305: "magenta",
}


class Part(Model):
    """A box with its faces square to the axes. `name` is as in a sentence: "the red cube"."""

    name: Annotated[str, Field(min_length=1, max_length=80)]
    low: Vector
    high: Vector
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]

    @model_validator(mode="after")
    def _check_sides_and_colour(self) -> Self:
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError(f"{self.name}: `low` must be less than `high` on every axis")
        if colorsys.rgb_to_hsv(*bytes.fromhex(self.colour[1:]))[1] < 2 * _MIN_SATURATION:
            raise ValueError(f"{self.name}: {self.colour} is too near grey to be found by its hue")
        return self

    @property
    def hue(self) -> float:
        """Its colour's hue, in degrees."""
        return 360 * colorsys.rgb_to_hsv(*bytes.fromhex(self.colour[1:]))[0]


class UnseenError(Exception):
    """Why a frame cannot be compared with the boxes."""


@dataclass(frozen=True)
class View:
    """One frame, beside what its camera would see of these parts.

    `owner` is the index of the part at each pixel, or -1. `sure` leaves out the pixels that are
    within the tolerance of an edge.
    """

    parts: tuple[Part, ...]
    pose: Pose
    picture: Picture
    owner: NDArray[np.int16]
    sure: Mask

    @classmethod
    def of(cls, evidence: Evidence, name: str, parts: tuple[Part, ...], tolerance: float) -> Self:
        """The frame of this name. Raises UnseenError if three.js did not draw it."""
        frame = next(iter(evidence.tagged(name)), None)
        if frame is None:
            raise UnseenError("the page was stopped")
        where = frame.of(FrameInput)
        play = evidence.of(InputEvidence).plays.get(where.play or "")
        pose = play.pose_at(where.step or 0) if play else None
        if not (pose and frame.canvases and all(pose.scale)):
            raise UnseenError("the page shows no three.js scene")
        picture = decode(evidence, frame.scene)
        canvas = max(frame.canvases, key=lambda box: box.width * box.height)
        faces = _faces(parts, pose.model_copy(update={"step": 0}), canvas, picture.shape[:2])
        depth = math.dist(pose.eye, np.mean([part.low for part in parts] or [(0, 0, 0)], axis=0))
        unit = (
            abs(pose.scale[1]) * canvas.height / 2 / (max(depth, 1e-6) if pose.perspective else 1)
        )
        kernel = np.ones((2 * min(math.ceil(tolerance * unit), 50) + 3,) * 2, np.uint8)
        inside = cv2.erode(faces, kernel) == cv2.dilate(faces, kernel)
        return cls(parts, pose, picture, faces // 3, inside & canvas_mask(frame, picture))

    @cached_property
    def expected(self) -> Hues:
        """The hue that each pixel should have."""
        return np.array([*(part.hue for part in self.parts), np.nan], np.float32)[self.owner]

    @cached_property
    def hues(self) -> Hues:
        """The hue that each pixel has. Where no part should be, only a plain colour counts."""
        hue, saturation, value = cv2.split(
            cv2.cvtColor(self.picture.astype(np.float32), cv2.COLOR_RGB2HSV)
        )
        least = np.where(self.owner < 0, _PLAIN_CHROMA, _MIN_CHROMA)
        coloured = (saturation >= _MIN_SATURATION) & (saturation * value >= least)
        return np.where(coloured, hue, np.nan).astype(np.float32)

    @cached_property
    def right(self) -> Mask:
        """The pixels that are as they should be."""
        return alike(self.hues, self.expected)

    def area_of(self, name: str) -> Mask:
        """The pixels at which the part of this name should surely show."""
        names = [part.name for part in self.parts]
        area: Mask = self.sure & (self.owner == (names.index(name) if name in names else -2))
        return area

    def hue_in(self, area: Mask) -> float:
        """The commonest hue in an area; NaN if most of it has no colour."""
        hues = self.hues[area]
        found = hues[~np.isnan(hues)].astype(int)
        return float(np.bincount(found).argmax()) if 2 * len(found) > len(hues) else math.nan

    def colour_in(self, area: Mask) -> str:
        """The name of that hue."""
        return name_of(self.hue_in(area))

    def name_at(self, area: Mask) -> str | None:
        """The part that should show in most of an area, if any should."""
        index = int(np.bincount(self.owner[area] + 1).argmax()) - 1
        return self.parts[index].name if index >= 0 else None


def alike(hues: Hues, other: Hues | float) -> Mask:
    """Where two hues are nearly the same, or neither is a colour."""
    apart = np.abs(hues - other)
    same: Mask = (np.minimum(apart, 360 - apart) <= _HUE_DEG) | np.isnan(hues) & np.isnan(other)
    return same


def name_of(hue: float) -> str:
    """A hue in a word."""
    if math.isnan(hue):
        return "grey"
    return _HUE_NAMES[min(_HUE_NAMES, key=lambda known: abs((hue - known + 180) % 360 - 180))]


def largest_patch(area: Mask) -> Mask | None:
    """The largest connected piece of an area, unless there are only lines and specks."""
    solid = cv2.morphologyEx(area.astype(np.uint8), cv2.MORPH_OPEN, _THIN, anchor=(1, 1))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    sizes = stats[1:, cv2.CC_STAT_AREA]
    if count < 2 or sizes.max() < _MIN_PATCH:
        return None
    patch: Mask = (labels == 1 + sizes.argmax()) & area
    return patch


def place_of(area: Mask) -> str:
    """Where an area is, in words."""
    y, x = np.argwhere(area).mean(axis=0)
    return f"around pixel ({x:.0f}, {y:.0f})"


@lru_cache(maxsize=16)
def _faces(
    parts: tuple[Part, ...], pose: Pose, canvas: Box, shape: tuple[int, int]
) -> NDArray[np.int16]:
    """At each pixel, 3 times the index of the nearest part plus the axis of its face, or -1."""
    faces, nearest = np.full(shape, -1, np.int16), np.full(shape, np.inf)
    for index, part in enumerate(parts):
        rows, columns = _bounds(part, pose, canvas, shape)
        y, x = np.mgrid[rows, columns] + 0.5
        across = (2 * (x - canvas.x) / canvas.width - 1)[..., None] / pose.scale[0] * pose.right
        across += (1 - 2 * (y - canvas.y) / canvas.height)[..., None] / pose.scale[1] * pose.up
        start = np.array(pose.eye) + (0 if pose.perspective else across)
        way = np.array(pose.ahead) + (across if pose.perspective else 0)
        way = np.where(way == 0, 1e-12, way)
        to_low, to_high = (part.low - start) / way, (part.high - start) / way
        enters = np.minimum(to_low, to_high)
        depth = enters.max(axis=2)
        hit = (depth < np.maximum(to_low, to_high).min(axis=2)) & (depth < nearest[rows, columns])
        if pose.perspective:
            hit &= depth > 0
        nearest[rows, columns][hit] = depth[hit]
        faces[rows, columns][hit] = 3 * index + enters.argmax(axis=2)[hit]
    return faces


def _bounds(part: Part, pose: Pose, canvas: Box, shape: tuple[int, int]) -> tuple[slice, slice]:
    """The rows and columns that a part may cover."""
    corners = product(*zip(part.low, part.high, strict=True))
    shown = [pose.project((x, y, z)) for x, y, z in corners]
    if None in shown:
        return slice(0, shape[0]), slice(0, shape[1])
    x, y = np.array(shown).T
    rows = np.clip(canvas.y + (1 - y) / 2 * canvas.height, 0, shape[0])
    columns = np.clip(canvas.x + (1 + x) / 2 * canvas.width, 0, shape[1])
    return (
        slice(math.floor(rows.min()), math.ceil(rows.max())),
        slice(math.floor(columns.min()), math.ceil(columns.max())),
    )
