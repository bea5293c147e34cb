"""The survey as it is sealed. Lengths are in hundredths of the island's width."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields

Matrix = Annotated[tuple[float, ...], Field(min_length=16, max_length=16)]
Motion = Literal["falls", "rises", "blows", "drifts", "hangs", "walks", "pours"]
Form = Literal["speck", "mist", "cloud", "body"]
SPECKS = "specks"  # the tag of frames that show only rain, snow, dust and ash


class Grid(Model):
    """Cell (0, 0) begins at the page's (x, z) and heights count from its y. `unit` is our unit of
    length in the page's, and `cell` a cell's width in ours."""

    x: float
    y: float
    z: float
    unit: float
    cell: float
    side: int

    def inward(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """Points of the page's space in ours, which begins at the corner of cell (0, 0)."""
        converted: NDArray[np.float64] = (points - np.array([self.x, self.y, self.z])) / self.unit
        return converted

    def outward(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """Our points in the page's space."""
        converted: NDArray[np.float64] = points * self.unit + np.array([self.x, self.y, self.z])
        return converted


class Entry(Model):
    """A legend entry that was clicked. `place` is the cell (x, z) that the camera then looked at,
    `range` how far from it the camera was; both are None if the camera did not move."""

    id: str
    text: str
    place: tuple[float, float] | None
    range: float | None


class Flow(Model):
    """Things of one form and colour that move one way over one biome (None: off the island).

    `counts` has, for each of the survey's `times_s`, ten times their number times their opacity.
    `altitude` is their median height above the ground, and `place` their mean cell.
    """

    biome: str | None
    motion: Motion
    form: Form
    colour: str
    counts: tuple[int, ...]
    speed: float
    altitude: float
    place: tuple[float, float]


class Track(Model):
    """Where a burst's two frames should show some of one flow: each spot is x and y in the first,
    x and y in the second, and a radius, in pixels."""

    frame: str
    biome: str | None
    motion: Motion
    form: Form
    colour: str
    spots: tuple[tuple[int, int, int, int, int], ...]


class Survey(Model):
    """All but the layers, which are the pictures `survey.*.png`. With a `problem` there are none.

    `views` maps each frame drawn from our own camera to the matrix, by rows, from our space to
    clip space. `made_with` names the libraries that computed the layers.
    """

    made_with: str
    colours: tuple[str, ...]
    biomes: tuple[str, ...]
    problem: str | None = None
    grid: Grid | None = None
    figures: dict[str, float] = Field(default_factory=dict)
    legend: tuple[Entry, ...] = ()
    times_s: tuple[float, ...] = ()
    flows: tuple[Flow, ...] = ()
    tracks: tuple[Track, ...] = ()
    views: dict[str, Matrix] = Field(default_factory=dict)


class IslandEvidence(EvidenceFields):
    survey: Survey | None = None


def project(view: Matrix, points: NDArray[Any], width: int, height: int) -> NDArray[np.float64]:
    """Our points as (x, y) pixels of a canvas of this size. Those behind the camera go far off."""
    rows = np.array(view).reshape(4, 4)
    # No matrix product: the threads that it wakes go on spinning, beside a browser that needs them.
    x, y, z = points.T
    right, up, w = (a * x + b * y + c * z + d for a, b, c, d in rows[[0, 1, 3]])
    right, up = (np.where(w > 1e-6, v / np.maximum(w, 1e-6), -9).clip(-9, 9) for v in (right, up))
    return np.column_stack([(1 + right) / 2 * width, (1 - up) / 2 * height])
