"""What the artifact types `builder` and `voxel_builder` share: fields, and how they are judged."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import Annotated, ClassVar, Literal, TypeVar

import numpy as np
import scipy  # loads its parts on first use

from worldseal.checks.base import Result, Violation, unmeasured
from worldseal.checks.plans.edit import word
from worldseal.checks.plans.picture import Voxels, draw
from worldseal.checks.plans.scene import Point, Unworkable, spelled
from worldseal.checks.plans.scorer import Scorer, jaccard, result_from
from worldseal.sandbox.strict import WHOLE, Strict


class Build(Strict):
    """The fields of every build."""

    request_id: str
    intent_id: str
    operation: Literal["create", "refine", "remix"]
    object_category: str
    size_tier: str
    target_object_id: str | None = None
    base_object_version: Annotated[int, WHOLE] | None = None
    behaviors: list[str] = []
    diagnostics: list[str] = []


_Build = TypeVar("_Build", bound=Build)

CONVENTIONS = (
    "Take object_category from the catalog. Build around the origin, standing on y = 0, to the "
    "request's measures, and name materials as it does. The operation is create unless the "
    "request reworks an object of the scene, whose id is then the target_object_id. request_id "
    "and intent_id are any strings; size_tier is small, medium or large.\n"
)


class BuildScorer(Scorer[_Build]):
    """Accepts a build that fills the cells that the gold's does, in the same place."""

    aspects: ClassVar[dict[str, Violation | None]] = {
        "permitted": "intent",
        **dict.fromkeys(["identity", "placement", "compiles", "shape", "materials", "grounding"]),
    }

    @abstractmethod
    def compile(self, plan: _Build) -> Voxels:
        """Its cells on the gold's grid. Raises Unworkable."""

    @abstractmethod
    def places(self, plan: _Build) -> list[Point]:
        """Where in the scene each instance stands. Raises Unworkable."""

    @abstractmethod
    def own_parts(self, plan: _Build) -> dict[str, float]:
        """The parts of the compatible score that depend on the artifact type."""

    def colours(self, plan: _Build) -> dict[str, str]:
        """The colours that the plan suggests for its materials."""
        return {}

    @cached_property
    def wanted(self) -> Voxels:
        """The gold's cells."""
        return self.compile(self.gold)

    def score(self, plan: _Build) -> tuple[float, dict[str, float]]:
        fields = {"category": "object_category"} | {k: k for k in ("operation", "size_tier")}
        parts = {
            f"{name}_match": float(getattr(self.gold, key) == getattr(plan, key))
            for name, key in (fields | {"placement": "placement"}).items()
        } | self.own_parts(plan)
        return 0.25 + 0.75 * fmean(parts.values()), {"schema_validity": 1.0, **parts}

    def prove(self) -> None:
        self.places(self.gold)
        self.compile(self.gold)

    def picture(self, plan: _Build) -> bytes | None:
        try:
            return draw(self.compile(plan), self.colours(plan))
        except Unworkable:
            return None

    def judge(self, plan: _Build) -> dict[str, Result]:
        allowed = map(word, [*self.scene.allowed_catalog.categories, self.gold.object_category])
        unlisted = [] if word(plan.object_category) in allowed else [plan.object_category]
        within = self.tolerances.tolerance_meters
        return {
            "permitted": result_from(
                "a category of the catalog", unlisted, plan.object_category[:200]
            ),
            "identity": result_from("the object and operation asked for", self._strangers(plan)),
            "placement": result_from(f"each instance within {within:g} m", self._misplaced(plan)),
            **self._compare(plan),
        }

    def _strangers(self, plan: _Build) -> Iterator[str]:
        reworks = ("target_object_id",) * (self.gold.operation != "create")
        for key in ("object_category", "operation", *reworks):
            wanted, found = (str(getattr(one, key)) for one in (self.gold, plan))
            if word(wanted) != word(found):
                yield f"{key} is {found}, for {wanted}"

    def _misplaced(self, plan: _Build) -> Iterator[str]:
        wanted = self.places(self.gold)
        try:
            found = self.places(plan)
        except Unworkable as error:
            yield str(error)
            return
        if len(found) != len(wanted):
            yield f"{len(found)} instances, for {len(wanted)}"
            return
        gaps = np.array([[math.dist(one, other) for other in found] for one in wanted])
        far = gaps > self.tolerances.tolerance_meters + 1e-9
        for row, column in zip(
            *scipy.optimize.linear_sum_assignment(gaps + 1e6 * far), strict=True
        ):
            if far[row, column]:
                yield f"it stands at {spelled(found[column])}, for {spelled(wanted[row])}"

    def _compare(self, plan: _Build) -> dict[str, Result]:
        least = self.tolerances.min_overlap
        expected = {
            "compiles": "a build that compiles to at least one cell, within the limits",
            "shape": f"cells that overlap the gold's by at least {least:.0%} of their union",
            "materials": f"each material on at least {least:.0%} of the shared cells that need it",
            "grounding": "its lowest cell at the height of the gold's",
        }
        wanted = self.wanted
        try:
            found = self.compile(plan)
        except Unworkable as error:
            skipped = {k: unmeasured(v, "it does not compile") for k, v in expected.items()}
            return skipped | {"compiles": result_from(expected["compiles"], [str(error)])}
        overlap = jaccard(wanted, found)
        hits: dict[str, list[bool]] = {}
        for cell in wanted.keys() & found.keys():
            hits.setdefault(wanted[cell], []).append(wanted[cell] == found[cell])
        shares = {material: fmean(hits[material]) for material in sorted(hits)}
        painted = [f"{name} on {share:.0%}" for name, share in shares.items() if share < least]
        lift = min(cell[1] for cell in found) - min(cell[1] for cell in wanted)
        level = [f"{abs(lift)} cells too {'high' if lift > 0 else 'low'}"] if lift else []
        return {
            "compiles": result_from(expected["compiles"], [], f"{len(found)} cells"),
            "shape": Result(
                passed=overlap >= least,
                expected=expected["shape"],
                actual=f"{overlap:.1%}, with {len(found)} cells for {len(wanted)}",
                frames=("build.png",),
                measured={"overlap": round(overlap, 4)},
            ),
            "materials": result_from(
                expected["materials"], painted if hits else ["no shared cell"]
            ),
            "grounding": result_from(expected["grounding"], level),
        }
