"""The solid runs that `survey.js` finds in each column, and which of them are connected."""

import base64
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from worldseal.sandbox.base import Model

# The bits above a face's colour, and the kinds of run, as in `columns.js`.
TILTED, FIGHTS, OPEN = 1 << 25, 1 << 26, 1 << 27
COLOUR = (1 << 24) - 1
_SOLID, _CLEAR, _POST = range(3)
_MAX_RUNS = 8
_RUN = np.dtype(
    [("column", "<i4"), ("top", "<f4"), ("bottom", "<f4"), ("above", "<i4"), ("below", "<i4")]
)


class Square(Model):
    """The part of the page's ground plan that the grid covers, and the land's middle height."""

    x: float
    z: float
    y: float
    size: float = Field(gt=1e-9, lt=1e12)


class Areas(Model):
    """The area of all faces, of those square to the axes, and of those a page's shader draws."""

    all: float = Field(gt=0)
    square: float
    own_shader: float = Field(alias="ownShader")


class Reading(Model):
    """The survey's answer. `partial` says that some solid meshes could not be read."""

    square: Square
    side: int = Field(ge=32, le=1024)
    areas: Areas
    drift: float
    partial: bool
    runs: str


class Failure(Model):
    """The survey's answer when there was nothing to read."""

    problem: Literal["no-scene", "no-geometry", "too-large", "unreadable"]


@dataclass(frozen=True)
class Stack:
    """Runs by (rank, z, x), the lowest first. Where there is none, `top` and `bottom` are NaN."""

    top: NDArray[np.float32]
    bottom: NDArray[np.float32]
    above: NDArray[np.int32]
    below: NDArray[np.int32]

    @property
    def there(self) -> NDArray[np.bool_]:
        """Where there is a run."""
        return ~np.isnan(self.top)

    def without(self, runs: NDArray[np.bool_]) -> "Stack":
        """The stack with these runs taken out, and those above them moved down in rank."""
        order = np.argsort(runs | ~self.there, axis=0, kind="stable")
        top, bottom = (np.where(runs, np.float32(np.nan), end) for end in (self.top, self.bottom))
        above, below = (np.where(runs, np.int32(0), face) for face in (self.above, self.below))
        return Stack(*(np.take_along_axis(a, order, axis=0) for a in (top, bottom, above, below)))


def stacks(reading: Reading) -> tuple[Stack, Stack, Stack]:
    """The opaque runs, the see-through ones, and the thin posts, with heights in cells."""
    data = base64.b64decode(reading.runs)
    runs = np.frombuffer(data, _RUN, len(data) // _RUN.itemsize)
    side, square = reading.side, reading.square
    sound = (runs["column"] >= 0) & (runs["column"] < 3 * side * side)
    runs = runs[sound & np.isfinite(runs["top"]) & np.isfinite(runs["bottom"])]

    def stack(kind: int) -> Stack:
        own = runs[runs["column"] % 3 == kind]
        own = own[np.lexsort((own["top"], own["column"]))]
        cells = own["column"] // 3
        rank = np.minimum(np.arange(len(own)) - np.searchsorted(cells, cells), _MAX_RUNS - 1)

        def spread(values: NDArray[Any], empty: float) -> NDArray[Any]:
            grid = np.full((int(rank.max(initial=0)) + 1, side * side), empty, values.dtype)
            grid[rank, cells] = values
            return grid.reshape(-1, side, side)

        top, bottom = (
            spread(((own[end] - square.y) * (side / square.size)).astype(np.float32), np.nan)
            for end in ("top", "bottom")
        )
        return Stack(top, bottom, spread(own["above"], 0), spread(own["below"], 0))

    return _without_cracks(stack(_SOLID)), stack(_CLEAR), stack(_POST)


def _without_cracks(solid: Stack) -> Stack:
    """Blocks set a little apart let a whole row of lines fall between them, which would cut the
    land into pieces. An empty column between two that are not takes the runs of one of them."""
    arrays = solid.top, solid.bottom, solid.above, solid.below
    for turned in (arrays, [array.swapaxes(1, 2) for array in arrays]):
        filled = ~np.isnan(turned[0][0])
        cracks = filled[:-2] & ~filled[1:-1] & filled[2:]
        for array in turned:
            array[:, 1:-1][:, cracks] = array[:, :-2][:, cracks]
    return solid


def bodies(solid: Stack, others: list[Stack], slack: float) -> NDArray[np.int64]:
    """For each solid run, the number of the body that it is part of, or -1.

    Runs are joined if they touch, give or take `slack`, in one column or in neighbouring ones. The
    other stacks' runs join bodies too: a trunk joins its crown to the ground.
    """
    top, bottom = (
        np.concatenate([getattr(stack, end) for stack in (solid, *others)])
        for end in ("top", "bottom")
    )
    padded = [np.pad(a, ((0, 0), (1, 1), (1, 1)), constant_values=np.nan) for a in (top, bottom)]
    there = ~np.isnan(padded[0])
    number = np.cumsum(there).reshape(there.shape) - 1
    cells, row = np.flatnonzero(there) % there[0].size, there.shape[2]
    high, low = padded[0][there] + slack, padded[1][there] - slack
    starts, ends = [], []
    for offset in (0, 1, row, row + 1, row - 1):
        at = cells + offset
        for tops, bottoms, numbers in zip(*padded, number, strict=True):
            touch = np.flatnonzero((tops.take(at) >= low) & (bottoms.take(at) <= high))
            starts.append(touch)
            ends.append(numbers.take(at[touch]))
    pairs = np.concatenate(starts), np.concatenate(ends)
    graph = coo_array((np.ones(len(pairs[0]), np.bool_), pairs), shape=(len(cells),) * 2)
    labels = np.full(there.shape, -1, np.int64)
    labels[there] = connected_components(graph, directed=False)[1]
    return labels[: len(solid.top), 1:-1, 1:-1]
