"""The figures of one complete entry, from its answers to each task.

An answer is the counted trials of one submission. It weighs the same however many there are.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from worldseal.grader.results import Trial
from worldseal.grader.statistics import bootstrap
from worldseal.grader.statistics.estimators import Sample, pass_at_k, task_mean
from worldseal.grader.statistics.model import RELIABLE_TRIALS, Interval, Scope

Answer = Sequence[Trial]
ByTask = Mapping[str, Sequence[Answer]]
IntervalOf = Callable[[Sample], Interval]

_TIERS = ("easy", "medium", "hard")
_USUAL_K = (1, 2, 3, 4, 5, 10, 20, 50, 100)


def figures(tasks: ByTask, scope: Scope, interval: IntervalOf) -> dict[str, Any]:
    """The fields of an `Entry` that depend on no other entry."""
    trials = [trial for task in tasks.values() for answer in task for trial in answer]
    accepted, fewest = outcomes(tasks), min(map(len, tasks.values()))
    successes = sum(trial.status == "accepted" for trial in trials)
    written = [trial.generation for trial in trials]
    vector = {"R": _mean(tasks, _required), "S": _mean(tasks, _seen), "I": _mean(tasks, _own)}
    known = [part for part in vector.values() if part is not None]
    always = [min(task) == 1 for task in accepted]
    return {
        "validity": _mean(tasks, _valid),
        "acceptance": {
            "rate": task_mean(accepted),
            "accepted": successes,
            "interval": interval(accepted),
            "bootstrap": _bootstrap(accepted),
            "of_valid": _mean(tasks, lambda trial: _accepted(trial) if trial.valid else None),
        },
        "reliability": fmean(always) if fewest >= RELIABLE_TRIALS else None,
        "pass_at_k": _pass_at_each_k(accepted, fewest) if scope.retries_allowed else None,
        "score": _score(tasks, trials),
        "tiers": _tiers(tasks, scope, interval),
        "cost_usd": _spent([reply and reply.cost_usd for reply in written], successes),
        "latency_s": _spent([reply and reply.latency_s for reply in written], successes),
        "false_successes": sum(trial.is_false_success for trial in trials),
        "intent_violations": sum(trial.violation == "intent" for trial in trials),
        "integrity_violations": sum(trial.violation == "integrity" for trial in trials),
        **vector,
        "index": math.prod(known) if len(known) == len(vector) else None,
    }


def outcomes(tasks: ByTask) -> Sample:
    """For each answer, the share of its trials that were accepted."""
    return _sample(tasks, _accepted)


def _sample(tasks: ByTask, measure: Callable[[Trial], float | None]) -> Sample:
    """Each answer's mean. Trials, answers and tasks to which the measure does not apply are out."""
    sample = []
    for task in tasks.values():
        measured = ([v for v in map(measure, answer) if v is not None] for answer in task)
        if means := [math.fsum(values) / len(values) for values in measured if values]:
            sample.append(means)
    return sample


def _accepted(trial: Trial) -> float:
    return float(trial.status == "accepted")


def _valid(trial: Trial) -> float:
    # A pack need not have `valid` or `loads`; what it does not ask cannot be failed.
    asked = trial.checks_for("validity", "loading")
    return float(trial.valid is True or (not asked and trial.valid is None))


def _share(trial: Trial, passed: Sequence[bool | None]) -> float | None:
    """A voided trial has passed nothing."""
    if not passed:
        return None
    return 0.0 if trial.violation == "integrity" else fmean(map(bool, passed))


def _required(trial: Trial) -> float | None:
    return _share(trial, [check.passed for check in trial.checks if check.required])


def _seen(trial: Trial) -> float | None:
    """Where nothing is drawn, as for a plan, the scene is there if the document is valid."""
    seen = [check.passed for check in trial.checks_for("visibility")]
    return _share(trial, seen or [bool(_valid(trial))])


def _own(trial: Trial) -> float | None:
    return _share(trial, [check.passed for check in trial.checks_for("task")])


def _mean(tasks: ByTask, measure: Callable[[Trial], float | None]) -> float | None:
    sample = _sample(tasks, measure)
    return task_mean(sample) if sample else None


def _bootstrap(sample: Sample) -> Interval | None:
    if len({value for task in sample for value in task}) == 1:
        return None
    return bootstrap.percentiles(bootstrap.replicates(sample))


def _pass_at_each_k(accepted: Sample, fewest: int) -> dict[str, float]:
    return {
        str(k): fmean(pass_at_k(len(task), round(sum(task)), k) for task in accepted)
        for k in sorted({*_USUAL_K, fewest})
        if k <= fewest
    }


def _score(tasks: ByTask, trials: Sequence[Trial]) -> dict[str, Any] | None:
    """None if nothing has a score, or if a rubric was scored only in part."""
    scores = [trial.score for trial in trials if trial.score]
    maxima = {score.max for score in scores}
    if not any(maxima) or any(score.partial for score in scores):
        return None

    def share(trial: Trial) -> float:
        return trial.score.share if trial.score else 0.0

    sample = _sample(tasks, share)
    return {
        "share": task_mean(sample),
        "bootstrap": _bootstrap(sample),
        "of_valid": _mean(tasks, lambda trial: share(trial) if trial.valid else None),
        "max": maxima.pop() if len(maxima) == 1 else None,
    }


def _tiers(tasks: ByTask, scope: Scope, interval: IntervalOf) -> list[dict[str, Any]]:
    names = {tier for tier in scope.tasks.values() if tier}
    tiers = []
    for name in [*(tier for tier in _TIERS if tier in names), *sorted(names - set(_TIERS))]:
        in_tier = {task: answers for task, answers in tasks.items() if scope.tasks[task] == name}
        accepted = outcomes(in_tier)
        tiers.append(
            {
                "tier": name,
                "tasks": len(in_tier),
                "trials": sum(len(answer) for task in in_tier.values() for answer in task),
                "validity": _mean(in_tier, _valid),
                "acceptance": task_mean(accepted),
                "interval": interval(accepted),
            }
        )
    return tiers


def _spent(amounts: Sequence[Any], accepted: int) -> dict[str, float | None] | None:
    """The total and its averages, or None if any amount is unknown."""
    if None in amounts:
        return None
    total = math.fsum(amounts)
    per_accepted = total / accepted if accepted else None
    return {"total": total, "per_trial": total / len(amounts), "per_accepted": per_accepted}
