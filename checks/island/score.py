"""Marks one trial's evidence against a rubric."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from worldseal.checks.base import Result
from worldseal.checks.island import integrity
from worldseal.checks.island.island import Island, Unmeasured
from worldseal.checks.island.measure import Measure, Reading
from worldseal.checks.island.rubric import AnyMeasure, Group, Passes, Rubric, RubricItem
from worldseal.sandbox.evidence import Evidence, Model

_MIN_SHOWN = 0.4
_MIN_VIEWS = 2


class Mark(Model):
    """One item's result. `holds` is None if it could not be measured; a forbidden item that holds
    has `earned` below 0. `region` is the box (x, z, width, depth) of its cells on the map."""

    id: str
    group: str
    asks: str
    points: float
    earned: float
    holds: bool | None
    expected: str
    actual: str
    value: float | None = None
    frames: tuple[str, ...] = ()
    region: tuple[int, int, int, int] | None = None


@dataclass(frozen=True)
class Marks:
    """A trial's score as JSON, and the test of its integrity where that could be made."""

    score: dict[str, Any]
    integrity: Result | None


def mark(
    rubric: Rubric, evidence: Evidence, checks: Mapping[str, Result], rungs: Collection[str] | None
) -> Marks:
    """Score these rungs, or all. A score that lacks a rung has no total."""
    island = Island(evidence)
    marks: dict[str, Mark] = {}
    for group in rubric.groups:
        for item in group.items:
            marks[item.id] = _mark(item, group, island, checks, marks)
    parts = {}
    for rung in (rung for rung in rubric.rungs if rungs is None or rung.id in rungs):
        groups = [group for group in rubric.groups if group.rung == rung.id]
        totals = {g.id: max(0, sum(marks[item.id].earned for item in g.items)) for g in groups}
        parts[rung.id] = {
            "title": rung.title,
            "total": sum(totals.values()),
            "max": rung.max,
            "groups": {group.id: {"total": totals[group.id], "max": group.max} for group in groups},
            "items": [marks[item.id].model_dump(mode="json") for g in groups for item in g.items],
        }
    whole = len(parts) == len(rubric.rungs)
    score = {
        "total": sum(part["total"] for part in parts.values()) if whole else None,  # type: ignore[misc]
        "max": sum(rung.max for rung in rubric.rungs),
        "partial": not whole,
        "parts": parts,
    }
    return Marks(score, integrity.same_scene(island))


def _mark(
    item: RubricItem,
    group: Group,
    island: Island,
    checks: Mapping[str, Result],
    done: Mapping[str, Mark],
) -> Mark:
    expected = "; or ".join(
        checks[way.id].expected if isinstance(way, Passes) else way.expected() for way in item.ways
    )
    found: dict[str, Any]
    if lacking := [name for name in (*group.needs, *item.needs) if not done[name].holds]:
        first = done[lacking[0]]
        holds = None if first.holds is None else False
        why = first.actual if holds is None else f"it needs {first.id} ({first.asks})"
        found = {"holds": holds, "actual": why, "frames": first.frames, "region": first.region}
    else:
        tried = [_try(way, island, checks) for way in item.ways]
        found = max(tried, key=lambda one: (bool(one["holds"]), one["holds"] is not None))
        found["actual"] = "; or ".join(one["actual"] for one in tried)
    earned = item.points if found["holds"] else 0
    if earned > 0 and group.unless and done[group.unless].holds:
        earned = 0
        found["actual"] += f"; forfeited by {group.unless} ({done[group.unless].asks})"
    about = {"id": item.id, "group": group.id, "asks": item.asks, "points": item.points}
    return Mark(**about, **found, earned=earned, expected=expected)


def _try(way: AnyMeasure, island: Island, checks: Mapping[str, Result]) -> dict[str, Any]:
    if isinstance(way, Passes):
        check = checks[way.id]
        return {"holds": check.passed, "actual": check.actual, "frames": check.frames}
    try:
        return _measure(way, island)
    except Unmeasured as why:
        return {"holds": None, "actual": f"not measured: {why}"}


def _measure(when: Measure, island: Island) -> dict[str, Any]:
    reading = when.read(island)
    value = float(f"{reading.value:.3g}") + 0.0
    if not np.isfinite(value):
        raise Unmeasured("the measurement has no value")
    holds = when.holds(value)
    doubt = reading.doubt or (_unconfirmed(reading, island) if holds else None)
    frames = [island.file(name) for name in reading.frames]
    region = None
    if reading.cells is not None and reading.cells.any():
        region = tuple(cv2.boundingRect(reading.cells.view(np.uint8)))
        frames = frames or [island.file("plan")]
    return {
        "holds": holds and not doubt,
        "actual": f"{value:g}{when.unit}"
        + (f"{', but' if holds else ':'} {doubt}" if doubt else ""),
        "value": value,
        "frames": tuple(dict.fromkeys([*frames, "map.png"] if region or not frames else frames)),
        "region": region,
    }


def _unconfirmed(reading: Reading, island: Island) -> str | None:
    if reading.cells is not None and reading.cells.any():
        shown = island.shown[reading.cells].mean()
        if shown < _MIN_SHOWN:
            return f"the plan shows only {shown:.0%} of those cells in their colour"
    around = (
        [outline for name, outline in island.outlines.items() if name != "plan"]
        if reading.shaped
        else []
    )
    if around and sum(map(integrity.agrees, around)) < _MIN_VIEWS:
        return "the views from around the island show another form"
    return None
