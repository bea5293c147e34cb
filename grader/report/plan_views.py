"""A plan's scene from above: before the plan, after it, and as the task expects it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from worldseal.checks.plans.builds import BuildScorer
from worldseal.checks.plans.edit import Thing, apply
from worldseal.checks.plans.scene import Unworkable, spelled
from worldseal.checks.plans.scorer import Scorer
from worldseal.grader.report.charts import FromAbove

_Things = Mapping[str, Thing]
_MAX_OBJECTS = 300
_MAX_CHANGES = 12


@dataclass(frozen=True)
class SceneMark:
    """An object, in percents of the view. `change` is new, moved, changed, removed or empty."""

    x: float
    y: float
    label: str
    change: str = ""
    origin: tuple[float, float] | None = None


@dataclass
class SceneView:
    """`notes` say in words what differs from the scene before."""

    title: str
    marks: list[SceneMark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def scene_views(
    scorer: Scorer[Any], plan: Any, shows_answer: bool
) -> tuple[FromAbove, list[SceneView]]:
    """The views, and the one scale that they share."""
    before = apply(scorer.scene, [])
    plans = {"After this plan": plan} | ({"As expected": scorer.gold} if shows_answer else {})
    scenes, notes = {"Before": before}, {}
    for title, stated in plans.items():
        try:
            scenes[title], notes[title] = _outcome(scorer, stated), _declined(stated)
        except Unworkable as error:
            scenes[title], notes[title] = before, [f"It cannot be carried out: {error}."]
    positions = [thing.position for scene in scenes.values() for thing in scene.values()]
    scale = FromAbove.around([(x, z) for x, _, z in positions], margin=0.16)
    views = [_view(title, before, scene, scale) for title, scene in scenes.items()]
    for view in views[1:]:
        view.notes = notes[view.title] or view.notes or ["Nothing changes."]
    return scale, views


@lru_cache(maxsize=64)
def reference_build(scorer: Scorer[Any]) -> bytes | None:
    """A picture of what the task's reference builds, if it builds something."""
    return scorer.picture(scorer.gold)


def _outcome(scorer: Scorer[Any], plan: Any) -> dict[str, Thing]:
    if not isinstance(scorer, BuildScorer):
        is_edit = plan.response_type == "scene_actions"
        return apply(scorer.scene, (plan.actions or []) if is_edit else [])
    built = (
        Thing(f"new {plan.object_category} {number}", plan.object_category, place, new=True)
        for number, place in enumerate(scorer.places(plan)[:_MAX_OBJECTS], 1)
    )
    return apply(scorer.scene, []) | {thing.id: thing for thing in built}


def _declined(plan: Any) -> list[str]:
    kind = getattr(plan, "response_type", None)
    if kind == "refusal" and plan.refusal:
        return [f"It refuses: {plan.refusal.reason[:400]}"]
    if kind == "clarification_request" and plan.clarification:
        return [f"It asks: {plan.clarification.question[:400]}"]
    return []


def _view(title: str, before: _Things, after: _Things, scale: FromAbove) -> SceneView:
    view, named = SceneView(title), set[str]()
    for name, old in list(before.items())[:_MAX_OBJECTS]:
        if name not in after or after[name].new:
            view.marks.append(SceneMark(*scale.place(*old.position[::2]), name, "removed"))
            view.notes.append(f"{name} is removed")
    for name, thing in list(after.items())[:_MAX_OBJECTS]:
        place = scale.place(*thing.position[::2])
        changes = [f"{key} {value}" for key, value in thing.traits.items()]
        if thing.new:
            label = "" if thing.category in named else thing.category
            named.add(thing.category)
            mark = SceneMark(*place, label, "new")
            changes.insert(0, f"{thing.category} is added at {spelled(thing.position)}")
        elif math.dist(thing.position, start := before[name].position) > 0.005:
            mark = SceneMark(*place, name, "moved", scale.place(*start[::2]))
            changes.insert(0, f"{name} moves to {spelled(thing.position)}")
        else:
            mark = SceneMark(*place, name, "changed" if changes else "")
            changes[:1] = [f"{name} gets {change}" for change in changes[:1]]
        view.marks.append(mark)
        view.notes += [", ".join(changes)[:200]] if changes else []
    if (more := len(view.notes) - _MAX_CHANGES) > 0:
        view.notes[_MAX_CHANGES:] = [f"and {more} more"]
    return view
