"""Measures of agreement. A table has a row for each unit and a column for each rater.

None in a table is a missing rating. None as a result means that there is too little data.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

Table = Sequence[Sequence[float | None]]
_TINY = 1e-12


def alpha(table: Table) -> float | None:
    """Krippendorff's alpha for interval data. Units with a single rating are left out."""
    rated = ([value for value in row if value is not None] for row in table)
    units = [np.array(row, float) for row in rated if len(row) > 1]
    if len(units) < 2:
        return None
    pooled = np.concatenate(units)
    expected = pooled.var(ddof=1)
    observed = sum(len(unit) * unit.var(ddof=1) for unit in units) / len(pooled)
    return float(1 - observed / expected) if expected > _TINY else None


def icc(table: Table) -> float | None:
    """Shrout and Fleiss's ICC(2,1): absolute agreement of single ratings, over complete rows.

    A rater who rated nothing is left out.
    """
    data = np.array(table, float, ndmin=2)
    data = data[:, ~np.isnan(data).all(axis=0)]
    data = data[~np.isnan(data).any(axis=1)]
    units, raters = data.shape
    if units < 2 or raters < 2:
        return None
    by_unit, by_rater = data.mean(axis=1), data.mean(axis=0)
    between_units, between_raters = raters * by_unit.var(ddof=1), units * by_rater.var(ddof=1)
    rest = data - by_unit[:, None] - by_rater + data.mean()
    error = (rest**2).sum() / ((units - 1) * (raters - 1))
    whole = between_units + (raters - 1) * error + raters * (between_raters - error) / units
    return float((between_units - error) / whole) if whole > _TINY else None


def correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's rank correlation, of three pairs or more."""
    if len(first) < 3 or min(np.ptp(first), np.ptp(second)) < _TINY:
        return None
    return float(np.corrcoef(stats.rankdata(first), stats.rankdata(second))[0, 1])
