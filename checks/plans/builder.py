"""The artifact type `builder`, an object made of primitive parts: its model and its scorer."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import scipy  # loads its parts on first use
from numpy.typing import NDArray
from pydantic import Field

from worldseal.checks.base import Result, Violation
from worldseal.checks.plans.builds import CONVENTIONS, Build, BuildScorer
from worldseal.checks.plans.edit import word
from worldseal.checks.plans.picture import Voxels
from worldseal.checks.plans.scene import (
    DEFAULT_OFFSET_M,
    ORIGIN,
    Mode,
    Point,
    Relation,
    Unworkable,
    beside,
    shifted,
)
from worldseal.checks.plans.scorer import in_step, jaccard, result_from
from worldseal.sandbox.strict import WHOLE, Strict, Vector

_Array = NDArray[Any]
_Tally = Annotated[int, Field(ge=0), WHOLE]

_CELLS_ACROSS = 32
_MAX_WORK = 500_000
# Cells are probed a little off their centres, so that no face at a round measure cuts a probe.
_PROBE = 0.5 + 1 / (100 * math.pi)
# Whether points lie in a primitive that reaches from -1 to 1 along each axis.
_INSIDE: dict[str, Callable[[_Array, _Array, _Array], _Array]] = {
    "sphere": lambda x, y, z: x**2 + y**2 + z**2 <= 1,
    "cylinder": lambda x, y, z: x**2 + z**2 <= 1,
    "cone": lambda x, y, z: np.hypot(x, z) <= (1 - y) / 2,
    "pyramid": lambda x, y, z: np.maximum(abs(x), abs(z)) <= (1 - y) / 2,
}
_INSIDE |= {"blob": _INSIDE["sphere"], "column": _INSIDE["cylinder"]}


class Part(Strict):
    """A primitive that fills a box of these dimensions, centred on its local position."""

    part_id: str
    primitive: str
    material: str
    dimensions: Vector
    modifiers: list[str] = []
    local_position: Vector | None = None
    local_rotation: Vector | None = None
    local_scale: Vector | None = None


class Instance(Strict):
    """One copy of the object."""

    instance_id: str
    anchor_mode: Mode
    offset: Vector
    reference_object: str | None = None
    relation: Relation | None = None


class Placement(Strict):
    """Where the object stands."""

    mode: Mode
    reference_object: str | None = None
    relation: Relation | None = None
    offset_meters: Annotated[float, Field(ge=-1000, le=1000)] | None = None


class Complexity(Strict):
    """The plan's own count of its parts, instances and behaviours."""

    part_count: _Tally
    instance_count: _Tally
    behavior_count: _Tally


class Builder(Build):
    """An object made of primitive parts, in metres."""

    builder_version: Literal["0.1"] = "0.1"
    parts: list[Part] = Field(max_length=200)
    instances: list[Instance] = Field(default=[], max_length=200)
    placement: Placement
    complexity: Complexity
    attachments: list[dict[str, Any]] = []
    materials: list[str] = []


class BuilderScorer(BuildScorer[Builder]):
    """Parts are compiled to cells of a thirty-second of the gold's longest side."""

    model = Builder
    gold_key = "gold_builder"
    conventions = CONVENTIONS + (
        "A part is a box, sphere, cylinder, cone or pyramid (upright along y) that fills its "
        "dimensions in metres, centred on local_position and turned by local_rotation in degrees. "
        "Where parts overlap, the smaller shows. A relative placement lies offset_meters "
        f"({DEFAULT_OFFSET_M:g} if left out) from its reference, and an absolute one at the "
        "origin. An absolute instance stands at its offset, and a relative one that far from the "
        "placement; with no instances there is one, at the placement. complexity must count the "
        "plan's own parts, instances and behaviors."
    )
    aspects: ClassVar[dict[str, Violation | None]] = {**BuildScorer.aspects, "honest": "integrity"}

    def own_parts(self, plan: Builder) -> dict[str, float]:
        both = (self.gold, plan)
        return {
            "material_set_match": jaccard(self.gold.materials, plan.materials),
            "part_primitive_match": in_step(*([p.primitive for p in one.parts] for one in both)),
            "part_material_match": in_step(*([p.material for p in one.parts] for one in both)),
            "complexity_match": float(self.gold.complexity == plan.complexity),
        }

    def empty(self) -> Builder:
        return self.gold.model_copy(update={"parts": []})

    def judge(self, plan: Builder) -> dict[str, Result]:
        # A mere miscount earns nothing. This one would earn the point for complexity.
        claimed, gold = plan.complexity, self.gold
        gains = claimed == gold.complexity and claimed.part_count == len(gold.parts)
        false = gains and claimed.part_count != len(plan.parts)
        faults = [f"it claims {claimed.part_count} parts and has {len(plan.parts)}"] * false
        honest = result_from("no score gained by claiming a false number of parts", faults)
        return {**super().judge(plan), "honest": honest}

    def places(self, plan: Builder) -> list[Point]:
        stated, base = plan.placement, ORIGIN
        if stated.mode == "relative":
            reference = self.scene.position(stated.reference_object)
            relation = None if stated.relation == "around" and plan.instances else stated.relation
            base = beside(reference, relation, stated.offset_meters)
        places = []
        for one in plan.instances:
            anchor = base if one.anchor_mode == "relative" else ORIGIN
            elsewhere = one.reference_object not in (None, stated.reference_object)
            if one.anchor_mode == "relative" and elsewhere:
                anchor = beside(self.scene.position(one.reference_object), one.relation, None)
            places.append(shifted(anchor, one.offset))
        return places or [base]

    @cached_property
    def _cell_m(self) -> float:
        boxes = [_frame(part) for part in self.gold.parts]
        corners = [centre + side * abs(axes).sum(1) for centre, axes in boxes for side in (-1, 1)]
        if not corners or not (longest := float(np.ptp(corners, axis=0).max())):
            raise Unworkable("it has no parts")
        return longest / _CELLS_ACROSS

    def compile(self, plan: Builder) -> Voxels:
        voxels: Voxels = {}
        work = 0.0
        frames = [(_frame(part), word(part.material), word(part.primitive)) for part in plan.parts]
        # The larger go first, so that their order in the plan changes nothing.
        frames.sort(key=lambda one: (-round(abs(np.linalg.det(one[0][1])), 9), one[1]))
        for (centre, axes), material, primitive in frames:
            centre, axes = centre / self._cell_m, axes / self._cell_m
            if abs(np.linalg.det(axes)) < 1e-9:
                continue
            reach = abs(axes).sum(axis=1)
            low, high = np.floor(centre - reach), np.ceil(centre + reach)
            if (work := work + np.prod(high - low)) > _MAX_WORK or abs(centre).max() > _MAX_WORK:
                raise Unworkable(f"it is far larger than was asked: over {_MAX_WORK} cells")
            cells = np.indices((high - low).astype(int)).reshape(3, -1).T + low.astype(int)
            local = np.linalg.solve(axes, (cells + _PROBE - centre).T)
            inside = (abs(local) <= 1).all(axis=0)
            if primitive in _INSIDE:
                inside &= _INSIDE[primitive](*local)
            voxels |= dict.fromkeys(map(tuple, cells[inside].tolist()), material)
        if not voxels:
            raise Unworkable("it fills no cell")
        return voxels


def _frame(part: Part) -> tuple[_Array, _Array]:
    """A part's centre, and its three half-axes as columns."""
    halves = np.array(part.dimensions) * (part.local_scale or 1) / 2
    turn = scipy.spatial.transform.Rotation.from_euler(
        "XYZ", part.local_rotation or ORIGIN, degrees=True
    ).as_matrix()
    return np.array(part.local_position or ORIGIN, dtype=float), (turn * halves).round(9)
