"""How often the 95% intervals hold the truth, and how often equals are put in order.

An entry has a true rate; each task's own rate is drawn from a beta distribution about it, with the
correlation between two answers to a task as given. Run: python benchmarks/coverage.py [ROUNDS]
"""

import sys

import numpy as np

from worldseal.grader.statistics import bootstrap, ranks
from worldseal.grader.statistics.estimators import rate_interval

DESIGNS = ((1, 3), (1, 10), (1, 30), (10, 1), (10, 2), (10, 3), (10, 10), (34, 1), (34, 3))
NESTED = ((1, 10, 50), (10, 1, 10), (10, 3, 10), (10, 10, 10), (20, 10, 1), (34, 1, 10))
FLAKY = 0.2
RATES = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
CORRELATIONS = (0.1, 0.3, 0.6)


def draw(chance, tasks, trials, rate, correlation):
    """One entry's outcomes. With a single task, the truth is that task's own rate."""
    weight = 1 / correlation - 1
    rates = chance.beta(rate * weight, (1 - rate) * weight, (tasks, 1)) if tasks > 1 else rate
    return (chance.random((tasks, trials)) < rates).astype(float).tolist()


def draw_nested(chance, tasks, answers, seeds, rate, correlation):
    """Each answer's share of accepted page seeds. One answer in five depends on the seed."""
    weight = 1 / correlation - 1
    rates = chance.beta(rate * weight, (1 - rate) * weight, (tasks, 1)) if tasks > 1 else rate
    works = chance.random((tasks, answers)) < rates
    shares = chance.binomial(seeds, rates, (tasks, answers)) / seeds
    return np.where(chance.random((tasks, answers)) < FLAKY, shares, works).tolist()


def percentile_interval(sample):
    return bootstrap.percentiles(bootstrap.replicates(sample))


def coverage(interval, *design, rounds):
    """For each true rate and correlation, the share of intervals that hold it. None is a miss."""
    chance, shares = np.random.default_rng(1), []
    sample = draw_nested if len(design) == 3 else draw
    for rate in RATES:
        for correlation in CORRELATIONS:
            found = [interval(sample(chance, *design, rate, correlation)) for _ in range(rounds)]
            shares.append(np.mean([bool(one and one[0] <= rate <= one[1]) for one in found]))
    return np.array(shares)


def false_orders(entries, tasks, trials, correlation, rounds):
    """The share of tables of equal entries, each with its own hard tasks, that order any pair."""
    chance = np.random.default_rng(1)
    tables = (
        [draw(chance, tasks, trials, 0.5, correlation) for _ in range(entries)]
        for _ in range(rounds)
    )
    return np.mean([ranks.beats(table).any() for table in tables])


def main(rounds):
    print("| tasks x answers | `interval` | least to most | `bootstrap` | least to most |")
    for design in DESIGNS:
        quoted = coverage(rate_interval, *design, rounds=rounds)
        drawn = coverage(percentile_interval, *design, rounds=rounds // 10)
        cells = (f"{s.mean():.1%} | {s.min():.1%} to {s.max():.1%}" for s in (quoted, drawn))
        print(f"| {' x '.join(map(str, design))} | {' | '.join(cells)} |", flush=True)
    print("| tasks x answers x page seeds | `interval` | least to most |")
    for design in NESTED:
        shares = coverage(rate_interval, *design, rounds=rounds)
        cells = f"{shares.mean():.1%} | {shares.min():.1%} to {shares.max():.1%}"
        print(f"| {' x '.join(map(str, design))} | {cells} |", flush=True)
    print("| entries x tasks x answers | false orders, at each correlation |")
    for design in ((2, 1, 3), (2, 3, 3), (2, 10, 3), (11, 10, 2), (4, 34, 3)):
        shares = (f"{false_orders(*design, one, rounds // 5):.1%}" for one in CORRELATIONS)
        print(f"| {' x '.join(map(str, design))} | {', '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
