"""The scorer of `scene_actions`: the compatible score, and the edited scene against the gold's."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
import scipy  # loads its parts on first use

from worldseal.checks.base import Result, Violation, unmeasured
from worldseal.checks.plans import action_score
from worldseal.checks.plans.edit import SPACING_M, Thing, apply, word
from worldseal.checks.plans.response import Response, Uncertainty
from worldseal.checks.plans.scene import (
    DEFAULT_OFFSET_M,
    WAYS,
    Point,
    Unworkable,
    shifted,
    spelled,
)
from worldseal.checks.plans.scorer import Scorer, result_from

_Things = dict[str, Thing]
_CLEARANCE_M = 0.5
_LEVEL_M = 0.05
_OUTCOME = {
    "objects": "the objects that the request leaves in the scene",
    "attributes": "the looks, turns and groups that were asked for, and no other change",
    "relations": "every object where the request puts it, and the rest where they were",
    "overlap": f"no two objects brought within {_CLEARANCE_M:g} m of each other",
    "grounding": "every object at the height at which the request leaves it",
}


class ActionScorer(Scorer[Response]):
    """Accepts a plan that leaves the scene as the gold does, by whatever actions."""

    model = Response
    gold_key = "gold_response"
    conventions = (
        "Use only the catalog's categories and action types, and change nothing that is tagged "
        "locked or that the request does not concern. If the request could mean several things, "
        "answer with a clarification_request and set has_ambiguity; if it cannot be done with "
        "this scene and catalog, answer with a refusal. In either, name the object or category "
        "at issue.\n"
        "The target of an action is an object's id; an add_object may give a new id there. A "
        f"relative position lies offset_meters ({DEFAULT_OFFSET_M:g} if left out) from where its "
        "reference ends up, and the reference may be the target itself. With a count, `around` "
        "makes an even ring of that radius; otherwise the layout `row` or `grid` is centred on "
        f"the position with {SPACING_M:g} m between neighbours, and a row runs across the "
        "relation's direction, or along x. A rotation is the new one in degrees, and a scale the "
        "new factors. clear_area removes all else within offset_meters of its reference. "
        "group_objects lists its members in references. Write colours and materials as the "
        "request does."
    )
    aspects: ClassVar[dict[str, Violation | None]] = {
        "response-type": None,
        "reason": None,
        "permitted": "intent",
        "applies": None,
        **dict.fromkeys(_OUTCOME),
    }

    @property
    def full_marks(self) -> float:
        return round(float(sum(self.weights.model_dump().values())), 6)

    def score(self, plan: Response) -> tuple[float, dict[str, float]]:
        parts = action_score.parts(self.gold, plan)
        return sum(getattr(self.weights, name) * part for name, part in parts.items()), parts

    def prove(self) -> None:
        self._outcome(self.gold)

    def empty(self) -> Response:
        sure = Uncertainty(has_ambiguity=False)
        return Response(response_type="scene_actions", actions=[], uncertainty=sure)

    def judge(self, plan: Response) -> dict[str, Result]:
        allowed, kind = self.response_types or (self.gold.response_type,), plan.response_type
        wrong_kind = [] if kind in allowed else [kind]
        results = {
            "response-type": result_from(" or ".join(allowed), wrong_kind, kind),
            "reason": self._reason(plan),
        }
        edited: _Things | None = None
        try:
            edited, faults = self._outcome(plan), []
        except Unworkable as error:
            faults = [str(error)]
        results["applies"] = result_from("a plan that can be carried out on the scene", faults)
        results["permitted"] = result_from(
            "only the catalog's categories and action types, and no change to what is locked",
            self._forbidden(plan, edited),
        )
        if edited is None:
            return results | {k: unmeasured(v, "it does not apply") for k, v in _OUTCOME.items()}
        comparison = _Comparison(self._outcome(self.gold), edited, self.tolerances.tolerance_meters)
        return results | {k: result_from(v, getattr(comparison, k)()) for k, v in _OUTCOME.items()}

    def _outcome(self, plan: Response) -> _Things:
        is_patch = "scene_patch" in (plan.response_type, self.gold.response_type)
        if is_patch and (plan.response_type, plan.patch) != ("scene_patch", self.gold.patch):
            raise Unworkable("a patch has no defined effect, so only the gold's own is accepted")
        return apply(
            self.scene, (plan.actions or []) if plan.response_type == "scene_actions" else []
        )

    def _reason(self, plan: Response) -> Result:
        about = self.tolerances.about
        expected = "a question or a refusal that says what is at issue"
        expected += f": {' or '.join(about)}" if about else ""
        if plan.response_type == "refusal" and plan.refusal:
            said, faults = plan.refusal.reason, []
        elif plan.response_type == "clarification_request" and plan.clarification:
            question = plan.clarification.question
            said = question.strip() and " ".join([question, *plan.clarification.missing_fields])
            faults = [] if plan.uncertainty.has_ambiguity else ["has_ambiguity is false"]
        else:
            return result_from(expected, [], "it neither asks nor refuses")
        words = "_" + re.sub(r"\W+", "_", word(said))
        if not said.strip() or (about and not any(f"_{word(name)}" in words for name in about)):
            faults.append(f"it says {said!r}")
        return result_from(expected, faults)

    def _forbidden(self, plan: Response, edited: _Things | None) -> Iterator[str]:
        catalog = self.scene.allowed_catalog
        # What the gold does is allowed, even in a suite whose catalog does not list it.
        precedents = self.gold.actions or []
        kinds = {*catalog.action_types, *(action.action_type for action in precedents)}
        specs = (action.object_spec.category for action in precedents if action.object_spec)
        categories = set(map(word, (*catalog.categories, *specs)))
        for action in (plan.actions or []) if plan.response_type == "scene_actions" else []:
            if action.action_type not in kinds:
                yield f"{action.action_type} is not in the catalog"
            makes = action.action_type in ("add_object", "spawn_layout", "replace_object")
            if makes and action.object_spec and word(action.object_spec.category) not in categories:
                yield f"{action.object_spec.category} is not in the catalog"
        wanted = self._outcome(self.gold)
        for name in (one.id for one in self.scene.objects if "locked" in one.tags):
            if edited is not None and _state(edited.get(name)) != _state(wanted.get(name)):
                yield f"{name} is locked"


def _state(thing: Thing | None) -> object:
    return thing and (thing.new, spelled(thing.position), thing.traits)


def _flat(one: Point, other: Point) -> float:
    return math.dist(one[::2], other[::2])


class _Comparison:
    """Two edited scenes. Old objects are paired by id, and new ones as they fit best."""

    def __init__(self, gold: _Things, found: _Things, tolerance_m: float) -> None:
        self._gold, self._found, self._tolerance_m = gold, found, tolerance_m
        old = [one for one in gold.values() if not one.new]
        self._pairs = [(g, found[g.id]) for g in old if g.id in found and not found[g.id].new]
        wanted, made = ([one for one in side.values() if one.new] for side in (gold, found))
        costs = np.array([self._cost(g, f) for g in wanted for f in made])
        rows, columns = scipy.optimize.linear_sum_assignment(costs.reshape(len(wanted), len(made)))
        matched = ((wanted[row], made[column]) for row, column in zip(rows, columns, strict=True))
        self._pairs += [(g, f) for g, f in matched if g.category == f.category]

    def objects(self) -> Iterator[str]:
        wanted, found = (
            Counter(f"new {one.category}" if one.new else one.id for one in side.values())
            for side in (self._gold, self._found)
        )
        for name in wanted | found:
            if wanted[name] != found[name]:
                yield f"{found[name]} of {name}, for {wanted[name]}"

    def attributes(self) -> Iterator[str]:
        return self._each(_differences)

    def relations(self) -> Iterator[str]:
        yield from self._each(self._misplacement)
        rings: dict[tuple[str, int], list[Point]] = {}
        for gold, found in self._pairs:
            if gold.spots and gold.spots[-1].position.relation == "around":
                key = (str(gold.spots[-1].position.reference_object), id(gold.spots[-1].position))
                rings.setdefault(key, []).append(found.position)
        for (name, _), points in rings.items():
            if name in self._found and len(points) > 1:
                x, _, z = self._found[name].position
                angles = sorted(math.atan2(point[2] - z, point[0] - x) for point in points)
                steps = np.diff([*angles, angles[0] + math.tau]) * len(points) / math.tau
                if abs(steps - 1).max() > 0.25:
                    yield f"the ring around {name} is uneven"

    def overlap(self) -> Iterator[str]:
        twins = {found.id: gold for gold, found in self._pairs}
        for one, other in itertools.combinations(self._found.values(), 2):
            if (one.spots or other.spots) and _close(one, other):
                in_gold = one.id in twins and other.id in twins
                if not (in_gold and _close(twins[one.id], twins[other.id])):
                    yield f"{one.id} overlaps {other.id}"

    def grounding(self) -> Iterator[str]:
        for gold, found in self._pairs:
            if abs(gold.position[1] - found.position[1]) > _LEVEL_M:
                yield f"{found.id} is at y = {found.position[1]:g}, for {gold.position[1]:g}"

    def _each(self, compare: Callable[[Thing, Thing], str | None]) -> Iterator[str]:
        return filter(None, itertools.starmap(compare, self._pairs))

    def _cost(self, gold: Thing, found: Thing) -> float:
        faults = bool(self._misplacement(gold, found)) + bool(_differences(gold, found))
        distance = min(100, math.dist(gold.position, found.position))
        return 1e9 * (gold.category != found.category) + 1e5 * faults + distance

    def _misplacement(self, gold: Thing, found: Thing) -> str | None:
        place = gold.spots[-1].position if gold.spots else None
        slack = self._tolerance_m if place else _LEVEL_M
        fits = _flat(gold.position, found.position) <= slack + 1e-9
        relative = place is not None and place.mode == "relative"
        if place and relative and (reference := self._found.get(str(place.reference_object))):
            offset = shifted(found.position, reference.position, -1)
            distance = math.hypot(offset[0], offset[2])
            along = float(np.dot(offset, WAYS[place.relation]))
            if place.relation == "around":  # a ring may begin anywhere
                radius = place.offset_meters
                fits = fits or radius is None or abs(distance - radius) <= slack
            elif place.offset_meters is None and place.reference_object != gold.id:
                fits = fits or along > distance * math.sqrt(0.5)  # any distance on that side
        if fits:
            return None
        wanted = spelled(gold.position)
        if place and relative:
            wanted += f", {place.relation} {place.reference_object}"
        return f"{found.id} is at {spelled(found.position)}, for {wanted}"


def _differences(gold: Thing, found: Thing) -> str | None:
    """A new object may have looks that the request left open; an old one may not change."""
    keys = {*gold.traits, *({"group"} if gold.new else found.traits)}
    wrong = [key for key in sorted(keys) if gold.traits.get(key) != found.traits.get(key)]
    said = (f"{k} {found.traits.get(k, 'unset')}, for {gold.traits.get(k, 'unset')}" for k in wrong)
    return f"{found.id} has {' and '.join(said)}" if wrong else None


def _close(one: Thing, other: Thing) -> bool:
    return math.dist(one.position, other.position) < _CLEARANCE_M
