"""Leniency, self-preference and a taste for length, from one least-squares fit.

A judge's mean total for a contender is the contender's own level, plus the judge's leniency, plus
what it adds for its own model or its family's others, plus its slope on the source's length.
One fit keeps the biases from being confused. Only differences between judges can be measured, so
leniency and slope are relative to the median judge, which one biased judge cannot shift.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from worldseal.grader.judges.agreement import correlation
from worldseal.grader.judges.records import Contender, JudgeInfo
from worldseal.grader.judges.standings import mean_of

Cells = Mapping[tuple[str, int], float]  # by judge's name and contender's number
Term = tuple[str, str]  # what is fitted, and for which judge
Vector = NDArray[np.float64]

# A bias is flagged if it is worth this many of the 20 points, and chance would show one in at
# most this share of unbiased panels.
MIN_POINTS = 1.0
FALSE_ALARMS = 0.05
_MIN_FOR_SLOPE = 5
_MIN_FOR_LENGTH_ONLY = 6
# Correlations with length: of a judge who goes by little else, and of one who does not go by it.
_FOLLOWS_LENGTH, _IGNORES_LENGTH = 0.9, 0.6
_TINY = 1e-8


def biases(
    judges: Sequence[JudgeInfo], contenders: Sequence[Contender], cells: Cells
) -> dict[str, list[dict[str, Any]]]:
    """The tables `leniency`, `self_preference` and `length`."""
    lengths = _lengths(contenders)
    terms = _terms(judges, contenders, cells, lengths)
    fit = _Fit(terms, cells)
    given = {j.name: {n: v for (who, n), v in cells.items() if who == j.name} for j in judges}
    middle = fit.middle("leniency")
    return {
        "leniency": [
            {
                "judge": name,
                "mean": mean_of(totals.values()),
                **fit.effect(("leniency", name), middle),
            }
            for name, totals in given.items()
        ],
        "self_preference": [
            {"judge": name, "of": of, "contenders": len(values), **fit.effect((of, name))}
            for (of, name), values in terms.items()
            if of in ("model", "family")
        ],
        "length": list(_length(fit, contenders, given, lengths)),
    }


def _length(
    fit: "_Fit",
    contenders: Sequence[Contender],
    given: Mapping[str, Mapping[int, float]],
    lengths: Sequence[float],
) -> Iterator[dict[str, Any]]:
    seen = {name: [lengths[number] for number in totals] for name, totals in given.items()}
    rhos = {name: correlation(seen[name], _within_tasks(contenders, given[name])) for name in given}
    # Of two middle judges, the one whose own scores follow length less is the baseline.
    level = sorted(fit.middle("length"), key=lambda term: abs(rhos[term[1]] or 0))[:1]
    for name, rho in rhos.items():
        effect = fit.effect(("length", name), level, reach=float(np.ptp(seen[name] or [0])))
        others = [
            abs(value or 0) for other, value in rhos.items() if other != name and given[other]
        ]
        totals = list(given[name].values())
        # A judge who goes by length alone ignores merit, which the fit takes for noise.
        if (
            len(totals) >= _MIN_FOR_LENGTH_ONLY
            and np.ptp(totals) >= 2 * MIN_POINTS
            and abs(rho or 0) >= _FOLLOWS_LENGTH
            and np.median(others or [1]) < _IGNORES_LENGTH
        ):
            effect["flagged"] = True
        yield {"judge": name, "correlation": rho, **effect}


def _lengths(contenders: Sequence[Contender]) -> list[float]:
    """In doublings from the mean of the contender's task."""
    doublings = {
        n: float(np.log2(max(contender.source_chars, 64))) for n, contender in enumerate(contenders)
    }
    return _within_tasks(contenders, doublings)


def _within_tasks(contenders: Sequence[Contender], values: Mapping[int, float]) -> list[float]:
    tasks = defaultdict(list)
    for number, value in values.items():
        tasks[contenders[number].task].append(value)
    means = {task: sum(group) / len(group) for task, group in tasks.items()}
    return [round(value - means[contenders[n].task], 9) for n, value in values.items()]


def _terms(
    judges: Sequence[JudgeInfo],
    contenders: Sequence[Contender],
    cells: Cells,
    lengths: Sequence[float],
) -> dict[Term, dict[int, float]]:
    """Each term's value for the contenders where it has one."""
    terms = {}
    for judge in judges:
        rated = [number for number in range(len(contenders)) if (judge.name, number) in cells]
        same_model = {number for number in rated if judge.wrote(contenders[number])}
        same_family = {
            number for number in rated if contenders[number].family == judge.family
        } - same_model
        terms["leniency", judge.name] = dict.fromkeys(rated, 1.0)
        terms["model", judge.name] = dict.fromkeys(same_model, 1.0)
        # If all contenders are of the judge's family, favouring it looks the same as leniency.
        if len(same_model | same_family) < len(rated):
            terms["family", judge.name] = dict.fromkeys(same_family, 1.0)
        if len(rated) >= _MIN_FOR_SLOPE and np.ptp([lengths[n] for n in rated]) > _TINY:
            terms["length", judge.name] = {number: lengths[number] for number in rated}
    return {term: values for term, values in terms.items() if values}


class _Fit:
    """The contenders' levels are taken out by centring, and each judge has its own variance."""

    def __init__(self, terms: Mapping[Term, Mapping[int, float]], cells: Cells) -> None:
        self._terms = list(terms)
        numbers = np.array([number for _, number in cells], int)
        sizes = np.bincount(numbers)[numbers]
        rows = [
            [*(terms[term].get(n, 0) if term[1] == name else 0 for term in terms), total]
            for (name, n), total in cells.items()
        ]
        data = np.array(rows, float).reshape(len(cells), len(terms) + 1)
        sums = np.zeros((numbers.max(initial=0) + 1, data.shape[1]))
        np.add.at(sums, numbers, data)
        data -= sums[numbers] / sizes[:, None]
        self._design, totals = data[:, :-1], data[:, -1]
        self._solver = np.linalg.pinv(self._design, rcond=_TINY)
        self._values = self._solver @ totals
        residuals = totals - self._design @ self._values
        free = 1 - 1 / sizes - np.einsum("ij,ji->i", self._design, self._solver)
        self._freedom = float(free.sum())
        pooled = (residuals**2).sum() / max(self._freedom, _TINY)
        self._variances = np.full(len(cells), pooled)
        names = np.array([name for name, _ in cells])
        for name in set(names):
            mask = names == name
            variance = (residuals[mask] ** 2).sum() / max(free[mask].sum(), _TINY)
            # A few ratings can agree by luck, so no judge is taken to be steadier than the panel.
            self._variances[mask] = max(pooled, variance)

    def middle(self, kind: str) -> list[Term]:
        """The one or two terms of this kind with the median value."""
        found = [term for term in self._terms if term[0] == kind]
        found.sort(key=lambda term: round(self._values[self._terms.index(term)], 6))
        return found[(len(found) - 1) // 2 : len(found) // 2 + 1]

    def effect(self, term: Term, against: Sequence[Term] = (), reach: float = 1) -> dict[str, Any]:
        """A term less the mean of others, with its 95% interval. `reach` makes it points."""
        unknown = {"points": None, "interval": None, "flagged": False}
        alone = against and sum(other[0] == term[0] for other in self._terms) < 2
        if term not in self._terms or alone:
            return unknown
        contrast = self._pick([term]) - self._pick(against)
        weights = contrast @ self._solver
        if not np.allclose(weights @ self._design, contrast, atol=1e-6):
            return unknown
        points = float(contrast @ self._values)
        if self._freedom < 1 - _TINY or not contrast.any():
            return {**unknown, "points": points}
        error = float(np.sqrt((weights**2 * self._variances).sum()))
        usual, strict = stats.t.isf([0.025, FALSE_ALARMS / 2 / len(self._terms)], self._freedom)
        return {
            "points": points,
            "interval": [float(points - usual * error), float(points + usual * error)],
            "flagged": bool(
                abs(points) * reach >= MIN_POINTS - _TINY and abs(points) > strict * error
            ),
        }

    def _pick(self, terms: Sequence[Term]) -> Vector:
        return np.array([1 / len(terms) if term in terms else 0.0 for term in self._terms])
