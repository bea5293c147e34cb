"""From rows to tables: who is complete, how each is labelled, and how they compare."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from worldseal.grader.results import Row
from worldseal.grader.statistics import bootstrap, ranks
from worldseal.grader.statistics.estimators import CONFIDENCE, Sample, rate_interval, task_mean
from worldseal.grader.statistics.figures import Answer, ByTask, IntervalOf, figures, outcomes
from worldseal.grader.statistics.model import (
    CALIBRATION,
    FIRST_METHOD,
    METHOD,
    RELIABLE_TRIALS,
    Scope,
    Statistics,
)

MAX_PAIRED_ENTRIES = 40

_RANKED = (
    "Ranked by acceptance on held-out seeds that the snapshot commits to. A range holds every "
    "rank that the data leave open."
)


def tabulate(rows: Sequence[Row], scopes: Sequence[Scope], name: str = METHOD) -> Statistics:
    """The statistics by the method of this name. A row that names no pack is the first scope's."""
    interval: IntervalOf = rate_interval
    if name == FIRST_METHOD:
        interval = partial(rate_interval, unseen_tasks=0)
        scopes = [scope.model_copy(update={"unit": "trial"}) for scope in scopes]
    method = {"confidence": CONFIDENCE, "replicates": bootstrap.REPLICATES, "seed": bootstrap.SEED}
    tables = [
        _table([row for row in rows if (row.pack or scopes[0].pack) == scope.pack], scope, interval)
        for scope in scopes
    ]
    if name == FIRST_METHOD:
        for entry in (entry for table in tables for entry in table["entries"]):
            del entry["answers"]
    return Statistics.model_validate(
        _rounded({"method": {"name": name, **method}, "tables": tables})
    )


def _table(rows: Sequence[Row], scope: Scope, interval: IntervalOf) -> dict[str, Any]:
    parties: dict[int, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.entry):
        parties[row.entry].append(row)
    if scope.status == "completed" and any(row.status == "cancelled" for row in rows):
        scope = scope.model_copy(update={"status": "cancelled"})
    # On held-out seeds, leaving out a seed that others ran would be a way to choose one's tasks.
    instances = {(row.task, row.task_seed) for row in rows if scope.held_out}

    entries, complete, samples = [], [], []
    for party_rows in parties.values():
        tasks = _counted(party_rows, scope)
        skipped = {task for task, _ in instances - {(r.task, r.task_seed) for r in party_rows}}
        missing = [task for task, answers in tasks.items() if not answers or task in skipped]
        entries.append(entry := _describe(party_rows, tasks, missing))
        if not missing:
            entry |= figures(tasks, scope, interval)
            complete.append(entry)
            samples.append(outcomes(tasks))
    _mark_shared_upstreams(entries)

    ranked = scope.held_out and scope.status == "completed"
    wins = ranks.beats(samples) if ranked and samples else None
    if wins is not None:
        for entry, rank_range in zip(complete, ranks.rank_ranges(wins), strict=True):
            entry["rank_range"] = rank_range
    stopped = f"Not ranked: the run was {scope.status} before all its trials were done."
    return {
        "scope": scope.model_dump(),
        "ranked": ranked,
        "calibration": not scope.held_out,
        "note": _RANKED if ranked else stopped if scope.held_out else CALIBRATION,
        "entries": entries,
        "pairs": _pairs([entry["name"] for entry in complete], samples, wins),
    }


def _counted(rows: Sequence[Row], scope: Scope) -> ByTask:
    """The answers that count, in an order that lines up with every other entry's."""
    tasks: dict[str, list[Answer]] = {task: [] for task in sorted(scope.tasks)}
    for row in sorted(rows, key=lambda row: row.task_seed or ""):
        if row.task in tasks and (trials := [trial for trial in row.trials if trial.counts]):
            tasks[row.task] += [trials] if scope.unit == "row" else [[trial] for trial in trials]
    return tasks


def _describe(rows: Sequence[Row], tasks: ByTask, missing: Sequence[str]) -> dict[str, Any]:
    lane, fewest = rows[0].lane, min(map(len, tasks.values()))
    answers = [answer for task in tasks.values() for answer in task]
    unsupported = sum(trial.is_unsupported for answer in answers for trial in answer)
    trials_by_task = [sum(map(len, task)) for task in tasks.values()]
    trials = sum(trials_by_task)
    few = "trials" if min(trials_by_task) < RELIABLE_TRIALS else "answers"
    labels = {
        str(lane and lane.label): lane and lane.label,
        "incomplete": missing,
        "single observation": not missing and fewest == 1,
        f"fewer than three {few}": not missing and fewest < RELIABLE_TRIALS,
        f"{unsupported} of {trials} unsupported (WebGPU)": unsupported,
        "no sandbox": any(row.sandbox == "none" for row in rows),
    }
    return {
        "name": rows[0].submission,
        "entry": rows[0].entry,
        "lane": lane and lane.model_dump(mode="json", exclude={"preflight"}),
        "labels": [label for label, applies in labels.items() if applies],
        "complete": not missing,
        "missing_tasks": missing,
        "trials": trials,
        "answers": len(answers),
        "not_counted": sum(len(row.trials) for row in rows) - trials,
        "trials_per_task": min(trials_by_task),
    }


def _mark_shared_upstreams(entries: Sequence[dict[str, Any]]) -> None:
    sharing = defaultdict(list)
    for entry in entries:
        if entry["lane"] and entry["lane"]["upstream"]:
            sharing[entry["lane"]["upstream"]].append(entry)
    for group in sharing.values():
        for entry in group:
            entry["same_upstream_as"] = [other["name"] for other in group if other is not entry]


def _pairs(names: Sequence[str], samples: Sequence[Sample], wins: Any) -> list[dict[str, Any]]:
    if not 2 <= len(names) <= MAX_PAIRED_ENTRIES:
        return []
    rates, drawn = list(map(task_mean, samples)), list(map(bootstrap.replicates, samples))
    return [
        {
            "a": names[a],
            "b": names[b],
            "difference": rates[a] - rates[b],
            "bootstrap": bootstrap.percentiles(drawn[a] - drawn[b]),
            "separated": None if wins is None else bool(wins[a, b] or wins[b, a]),
        }
        for a, b in itertools.combinations(range(len(names)), 2)
    ]


def _rounded(value: Any) -> Any:
    """Rounds to nine decimals, which keeps fractions of a cent and hides machines' differences."""
    if isinstance(value, float):
        return round(value, 9) + 0.0
    if isinstance(value, dict):
        return {key: item if key == "lane" else _rounded(item) for key, item in value.items()}
    return list(map(_rounded, value)) if isinstance(value, list | tuple) else value
