"""Tests which entries are significantly ahead of which, and gives each a range of ranks."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from worldseal.grader.statistics import bootstrap
from worldseal.grader.statistics.estimators import CONFIDENCE, Sample, student


def beats(samples: Sequence[Sample]) -> NDArray[np.bool_]:
    """At [a, b], whether entry a is accepted more often than b. The samples share their tasks.

    A difference must pass two tests: a paired bootstrap, and a permutation test that shuffles each
    task's outcomes between the two entries. The second matters where outcomes do not vary, as
    with one answer each, and the bootstrap's error is zero.
    """
    count, tasks = len(samples), len(samples[0])
    wins = np.zeros((count, count), dtype=np.bool_)
    if count < 2:
        return wins
    quantile = 1 - (1 - CONFIDENCE) / (count * (count - 1))  # Bonferroni, on two sides
    normal = NormalDist().inv_cdf(quantile)
    # With many pairs, tasks - 1 degrees of freedom separate almost none. Simulation set the factor.
    freedom = (tasks - 1) * min(2, count - 1)
    sizes = np.array([[len(task) for task in sample] for sample in samples], dtype=np.float64)
    hits = np.array([[sum(task) for task in sample] for sample in samples], dtype=np.float64)
    rates = (hits / sizes).mean(axis=1)
    drawn = np.array([bootstrap.replicates(sample) for sample in samples]) if tasks > 1 else None
    for a in range(count):
        lead, both = rates[a] - rates, sizes[a] + sizes
        pooled = (hits[a] + hits) / both
        variance = pooled * (1 - pooled) * (1 / sizes[a] + 1 / sizes) * both / (both - 1)
        ahead = lead > normal * np.sqrt(variance.sum(axis=1)) / tasks + 1e-9
        if drawn is not None:
            error = (drawn[a] - drawn[ahead]).std(axis=1) * np.sqrt(tasks / (tasks - 1))
            ahead[ahead] = lead[ahead] > student(quantile, freedom) * error
        wins[a] = ahead
    return wins


def rank_ranges(wins: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Each entry's best and worst rank, counted from 1."""
    above, below = wins.sum(axis=0), wins.sum(axis=1)
    return [(1 + int(a), len(wins) - int(b)) for a, b in zip(above, below, strict=True)]
