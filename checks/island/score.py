"""Marks one trial's evidence against a rubric."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from worldseal.checks.base import CheckResult, Result
from worldseal.checks.island import integrity
from worldseal.checks.island.island import Island, Unmeasured
from worldseal.checks.island.measure import Measure, Reading
from worldseal.checks.island.rubric import AnyMeasure, Group, Passes, Rubric, RubricItem
from worldseal.checks.score import Mark, Score, ScorePart, Scoring, Voided, add_points
from worldseal.sandbox.evidence import Evidence

CHECKS_RUNG = "checks"

_MIN_SHOWN = 0.4
_MIN_VIEWS = 2


@dataclass(frozen=True)
class RubricScoring(Scoring):
    """A part for each rung. If any check has points, they are one more rung, `checks`."""

    rubric: Rubric

    def score(
        self, evidence: Evidence, results: Sequence[CheckResult], rungs: Collection[str] | None
    ) -> Score:
        island, checks = (
            Island(evidence, self.rubric.method),
            {result.id: result for result in results},
        )
        if (same := integrity.same_scene(island)) and not same.passed:
            raise Voided(CheckResult(id="same-scene", required=True, **same.model_dump()))
        marks: dict[str, Mark] = {}
        excused: set[str] = set()
        for group in self.rubric.groups:
            for item in group.items:
                marks[item.id] = _mark(item, group, island, checks, marks, excused)
        parts = {
            rung.id: _rung(rung.title, rung.max, self.rubric.groups_of(rung), marks)
            for rung in self.rubric.rungs
            if rungs is None or rung.id in rungs
        }
        partial, most = len(parts) < len(self.rubric.rungs), sum(r.max for r in self.rubric.rungs)
        if (added := add_points(self.points, results)).max:
            items = tuple(_check_mark(checks[name], part) for name, part in added.parts.items())
            total = added.total or 0
            rung = ScorePart(title="Checks", total=total, max=added.max, groups={}, items=items)
            parts |= {} if partial else {CHECKS_RUNG: rung}
        total = round(sum(part.total for part in parts.values()), 6)
        return Score(None if partial else total, round(most + added.max, 6), parts, partial)


def _rung(title: str, most: float, groups: list[Group], marks: Mapping[str, Mark]) -> ScorePart:
    totals = {
        g.id: ScorePart(total=max(0, sum(marks[item.id].earned for item in g.items)), max=g.max)
        for g in groups
    }
    items = tuple(marks[item.id] for group in groups for item in group.items)
    total = sum(part.total for part in totals.values())
    return ScorePart(title=title, total=total, max=most, groups=totals, items=items)


def _check_mark(result: CheckResult, part: ScorePart) -> Mark:
    shared = result.model_dump(include={"id", "expected", "actual", "frames"})
    worth = {"points": part.max, "earned": part.total, "holds": result.passed}
    asks = f"It passes the check {result.id}"
    return Mark(**shared, **worth, group=CHECKS_RUNG, asks=asks, value=None, region=None)


def _mark(
    item: RubricItem,
    group: Group,
    island: Island,
    checks: Mapping[str, Result],
    done: Mapping[str, Mark],
    excused: set[str],
) -> Mark:
    """`excused` are the items that do not hold and yet bar no other. This one may join them."""
    expected = "; or ".join(
        checks[way.id].expected if isinstance(way, Passes) else way.expected() for way in item.ways
    )
    found: dict[str, Any]
    needs = [name for name in (*group.needs, *item.needs) if name not in excused]
    if lacking := [name for name in needs if not done[name].holds]:
        first = done[lacking[0]]
        holds = None if first.holds is None else False
        why = first.actual if holds is None else f"it needs {first.id} ({first.asks})"
        found = {"holds": holds, "actual": why, "frames": first.frames, "region": first.region}
    else:
        tried = [_try(way, island, checks) for way in item.ways]
        found = max(tried, key=lambda one: (bool(one["holds"]), one["holds"] is not None))
        found["actual"] = "; or ".join(one["actual"] for one in tried)
        unconfirmed = [one.pop("unconfirmed", False) for one in tried]
        if any(unconfirmed) and _doubts_stay_local(island):
            excused.add(item.id)
    earned = item.points if found["holds"] else 0
    if earned > 0 and group.unless and done[group.unless].holds:
        earned = 0
        found["actual"] += f"; forfeited by {group.unless} ({done[group.unless].asks})"
    about = {"id": item.id, "group": group.id, "asks": item.asks, "points": item.points}
    found = {"value": None, "frames": (), "region": None} | found  # a mark's JSON has every key
    return Mark(**about, **found, earned=earned, expected=expected)


def _doubts_stay_local(island: Island) -> bool:
    """An item that the survey grants and the frames do not confirm loses its own points only,
    unless the plan belies the whole land. A sea cannot vouch for it: any blue shows as water."""
    land = island.cells("land")
    return bool(island.method > 1 and land.any() and island.share_shown(land) >= _MIN_SHOWN)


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
        "unconfirmed": bool(doubt and not reading.doubt),
        "frames": tuple(dict.fromkeys([*frames, "map.png"] if region or not frames else frames)),
        "region": region,
    }


def _unconfirmed(reading: Reading, island: Island) -> str | None:
    if reading.cells is not None and reading.cells.any():
        shown = island.share_shown(reading.cells)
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
