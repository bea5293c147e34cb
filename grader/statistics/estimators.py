"""Estimates in closed form. A sample is one value for each trial, grouped by task."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean

from worldseal.grader.statistics.model import Interval

CONFIDENCE = 0.95

Sample = Sequence[Sequence[float]]

_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def task_mean(sample: Sample) -> float:
    """The mean over tasks of each task's mean, so that more trials give a task no more weight."""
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


def rate_interval(sample: Sample) -> Interval:
    """Wilson's interval for the `task_mean` of zeros and ones, at the effective sample size.

    Trials of one task resemble each other, so the spread between tasks sets that size: at least
    the number of tasks, at most that of trials. With one task, it describes only that task.
    """
    rate, tasks = task_mean(sample), len(sample)
    most = tasks * tasks / math.fsum(1 / len(task) for task in sample)
    if tasks == 1:
        return wilson(rate, most)
    variance = math.fsum((fmean(task) - rate) ** 2 for task in sample) / (tasks - 1) / tasks
    size = most if rate in (0, 1) else rate * (1 - rate) / max(variance, 1e-12)
    size *= (_Z / student((1 + CONFIDENCE) / 2, tasks - 1)) ** 2
    return wilson(rate, min(most, max(tasks, size)))


@cache
def student(quantile: float, freedom: int) -> float:
    """A quantile of Student's t."""
    from scipy.special import stdtrit  # slow to import, and not needed for a single task

    return float(stdtrit(freedom, quantile))
