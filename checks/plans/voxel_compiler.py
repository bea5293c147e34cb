"""From operations to cells. The cell (i, j, k) reaches from there to (i + 1, j + 1, k + 1)."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # loads its parts on first use
from numpy.typing import NDArray

from worldseal.checks.plans.edit import word
from worldseal.checks.plans.picture import Cell, Voxels
from worldseal.checks.plans.scene import Unworkable
from worldseal.checks.plans.voxel_model import (
    AddBox,
    AddLine,
    AddSphere,
    Axis,
    Blend,
    Clone,
    Linear,
    Operation,
    Paint,
    Region,
    Rotate,
)

MAX_WORK = 1_000_000

_Array = NDArray[Any]
_Field = dict[Cell, tuple[str, frozenset[str]]]  # each cell's material and tags
_SLACK = 1e-6


def compile_cells(operations: Sequence[Operation], zoom: float = 1) -> Voxels:
    """The cells, on a grid that is `zoom` times as fine as the plan's. Raises Unworkable."""
    compiler = _Compiler()
    for number, operation in enumerate(operations):
        try:
            compiler.run(operation)
        except Unworkable as error:
            raise Unworkable(f"/operations/{number}: {error}") from error
    return compiler.finish(zoom)


def _cells(points: _Array) -> list[Cell]:
    return list(map(tuple, np.floor(points + _SLACK).astype(int).reshape(-1, 3).tolist()))


def _centres(field: _Field) -> _Array:
    centres: _Array = np.array(list(field)).reshape(-1, 3) + 0.5
    return centres


def _turned(field: _Field, axis: Axis, degrees: float, centre: _Array) -> _Field:
    turn = scipy.spatial.transform.Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    moved = _cells((_centres(field) - centre) @ turn.T + centre)
    return dict(zip(moved, field.values(), strict=True))


class _Compiler:
    def __init__(self) -> None:
        self._field: _Field = {}
        self._work = 0.0

    def run(self, operation: Operation) -> None:
        if not isinstance(operation, Paint | Rotate | Clone):
            filling = (word(operation.material_id), frozenset(operation.tags))
            self._blend(dict.fromkeys(self._shape(operation), filling), operation.mode)
            return
        chosen = self._select(operation.target)
        if not chosen:
            return
        if isinstance(operation, Paint):
            material = word(operation.material_id)
            self._field |= {cell: (material, tags) for cell, (_, tags) in chosen.items()}
        elif isinstance(operation, Rotate):
            turn, centres = operation.rotate, _centres(chosen)
            middle = np.array(turn.center or (centres.min(axis=0) + centres.max(axis=0)) / 2)
            self._blend(chosen, "subtract")
            self._blend(_turned(chosen, turn.axis, 90 * turn.turns, middle), "union")
        else:
            self._clone(chosen, operation)

    def finish(self, zoom: float) -> Voxels:
        field = self._field
        if field and zoom != 1:
            centres = _centres(field)
            probes = self._probes((centres.min(0) - 0.5) * zoom, (centres.max(0) + 0.5) * zoom)
            pairs = zip(_cells(probes), _cells(probes / zoom), strict=True)
            field = {cell: field[own] for cell, own in pairs if own in field}
        if not field:
            raise Unworkable("it fills no cell")
        return {cell: material for cell, (material, _) in field.items()}

    def _spend(self, cells: float) -> None:
        self._work += cells
        if self._work > MAX_WORK:
            raise Unworkable(f"the operations touch more than {MAX_WORK} cells in all")

    def _probes(self, low: _Array, high: _Array) -> _Array:
        """The centres of the cells from `low` up to, and not at, `high`."""
        first, end = (np.ceil(corner - 0.5 - _SLACK) for corner in (low, high))
        self._spend(np.prod(end - first))
        counts = [int(count) for count in end - first]
        probes: _Array = np.indices(counts).reshape(3, -1).T + first + 0.5
        return probes

    def _shape(self, shape: AddBox | AddSphere | AddLine) -> list[Cell]:
        """The cells whose centres are in a shape. However thin it is, it fills some."""
        if isinstance(shape, AddBox):
            if min(shape.size) <= 0:
                raise Unworkable("a box needs a size above 0")
            half = np.maximum(shape.size, 1) / 2
            return _cells(self._probes(shape.position - half, shape.position + half))
        if isinstance(shape, AddLine):
            ends, square = np.array([shape.start, shape.to]), shape.shape == "square"
        else:
            ends, square = np.array([shape.center] * 2), False
        reach = shape.radius + 1
        probes = self._probes(ends.min(axis=0) - reach, ends.max(axis=0) + reach)
        way = ends[1] - ends[0]
        along = ((probes - ends[0]) @ way / max(way @ way, _SLACK)).clip(0, 1)
        offsets = probes - ends[0] - np.outer(along, way)
        inside = np.linalg.norm(offsets, np.inf if square else 2, axis=1) <= shape.radius + _SLACK
        spine = np.linspace(ends[0], ends[1], int(abs(way).max()) + 1)
        return _cells(probes[inside]) + _cells(spine)

    def _select(self, region: Region) -> _Field:
        self._spend(len(self._field))
        chosen = self._field
        if region.by_bounds and chosen:
            centres = _centres(chosen)
            within = (centres >= region.by_bounds.min) & (centres <= region.by_bounds.max)
            chosen = dict(itertools.compress(chosen.items(), np.ravel(within.all(axis=1))))
        tags, materials = set(region.by_tags or ()), set(map(word, region.by_material_ids or ()))
        return {
            cell: (material, own)
            for cell, (material, own) in chosen.items()
            if (not tags or tags & own) and (not materials or material in materials)
        }

    def _clone(self, chosen: _Field, clone: Clone) -> None:
        copies = clone.copies
        self._spend(len(chosen) * copies.count)
        made: _Field = {}
        for number in range(1, copies.count + 1):
            if isinstance(copies, Linear):
                moved = _cells(_centres(chosen) + number * np.array(copies.step))
                made |= zip(moved, chosen.values(), strict=True)
            else:
                degrees = 360 * number / (copies.count + 1)
                made |= _turned(chosen, copies.axis, degrees, np.array(copies.center))
        if made:
            self._blend(made, clone.mode)

    def _blend(self, shape: _Field, mode: Blend | None) -> None:
        field = self._field
        if mode == "intersect":
            self._spend(len(field))
            self._field = {cell: filling for cell, filling in field.items() if cell in shape}
        elif mode in ("subtract", "exclude"):
            for cell, filling in shape.items():
                if field.pop(cell, None) is None and mode == "exclude":
                    field[cell] = filling
        else:
            field |= shape
