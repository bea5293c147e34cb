"""The hierarchical bootstrap: draw tasks, then answers to each drawn task.

Every entry gets the same draws, so comparisons are paired and an entry's interval does not depend
on who else ran. The draws come from PCG64's raw output, which NumPy promises never to change.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from worldseal.grader.statistics.estimators import CONFIDENCE, Sample
from worldseal.grader.statistics.model import Interval

REPLICATES = 2000
SEED = 1

Floats = NDArray[np.float64]


def replicates(sample: Sample) -> Floats:
    """The mean over tasks in each replicate. Do not change the array: it is shared."""
    return _replicates(tuple(map(tuple, sample)))


def percentiles(values: Floats) -> Interval | None:
    """The percentile interval, or None if it has no width, which would suggest certainty."""
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return (float(low), float(high)) if high - low > 1e-9 else None


@lru_cache(maxsize=64)
def _replicates(sample: tuple[tuple[float, ...], ...]) -> Floats:
    words = np.random.PCG64(SEED)

    def below(limits: NDArray[np.int64] | int) -> NDArray[np.int64]:
        high_halves = words.random_raw((REPLICATES, len(sample))) >> np.uint64(32)
        return (high_halves.astype(np.int64) * limits) >> 32

    values = np.array([value for task in sample for value in task], dtype=np.float64)
    lengths = np.array([len(task) for task in sample], dtype=np.int64)
    tasks = below(len(sample))
    sizes, starts = lengths[tasks], (np.cumsum(lengths) - lengths)[tasks]
    sums = np.zeros(tasks.shape)
    for drawn in range(lengths.max()):
        sums += values[starts + below(sizes)] * (drawn < sizes)
    means: Floats = (sums / sizes).mean(axis=1)
    return means
