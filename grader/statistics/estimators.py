"""Estimates in closed form. A sample is one value for each answer, grouped by task."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean

from worldseal.grader.statistics.model import Interval

CONFIDENCE = 0.95

Sample = Sequence[Sequence[float]]

# With n tasks, two answers to one task are taken to correlate by at least this over √n. Few tasks
# can all miss the rare kind on which an entry always fails. Simulation set the value.
UNSEEN_TASKS = 1.4

_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def task_mean(sample: Sample) -> float:
    """The mean over tasks of each task's mean, so that more answers give a task no more weight."""
    return fmean(fmean(task) for task in sample)


def pass_at_k(trials: int, accepted: int, k: int) -> float:
    """The unbiased estimate of the chance that one or more of k tries are accepted."""
    return 1 - math.comb(trials - accepted, k) / math.comb(trials, k)


def wilson(rate: float, size: float) -> Interval:
    """Wilson's score interval."""
    pull = _Z * _Z / size
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull * pull / 4) / (1 + pull)
    return max(0.0, centre - half), min(1.0, centre + half)


def rate_interval(sample: Sample, unseen_tasks: float = UNSEEN_TASKS) -> Interval:
    """Wilson's interval for the `task_mean` of shares, at the effective sample size.

    Answers to one task resemble each other, so the spread between tasks sets that size: at least
    the number of tasks, at most that of answers. With one task, it describes only that task.
    """
    rate, tasks = task_mean(sample), len(sample)
    most = tasks * tasks / math.fsum(1 / len(task) for task in sample)
    if tasks == 1:
        return wilson(rate, most)
    most /= 1 + (most / tasks - 1) * min(1, unseen_tasks / math.sqrt(tasks))
    variance = math.fsum((fmean(task) - rate) ** 2 for task in sample) / (tasks - 1) / tasks
    size = most if rate in (0, 1) else rate * (1 - rate) / max(variance, 1e-12)
    size *= (_Z / student((1 + CONFIDENCE) / 2, tasks - 1)) ** 2
    return wilson(rate, min(most, max(tasks, size)))


@cache
def student(quantile: float, freedom: int) -> float:
    """A quantile of Student's t."""
    from scipy.special import stdtrit  # slow to import, and not needed for a single task

    return float(stdtrit(freedom, quantile))
