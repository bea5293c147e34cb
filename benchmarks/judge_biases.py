"""How often the diagnostics flag a planted bias, and how often one that is not there.

Each simulated rating is the contender's merit, the judge's own taste for it, noise and the bias.
"""

import numpy as np

from worldseal.grader.judges.biases import biases
from worldseal.grader.judges.records import Contender, JudgeInfo

PANELS = 400
RATINGS = 4
TASTE_SD, NOISE_SD = 0.5, 1.0
# The table that should flag the first judge, and the points: in all, for its own, per doubling.
PLANTED = {None: 0.0, "leniency": 3.0, "self_preference": 3.0, "length": 1.0}


def panel(chance: np.random.Generator, judges: int, count: int, planted: str | None) -> dict:
    seats = [JudgeInfo(name=f"j{n}", model=f"m{n}", family=f"f{n}") for n in range(judges)]
    doublings = chance.uniform(-2, 2, count)
    who = {"task": "", "trial": "", "status": "accepted", "submission": "", "entry": 0}
    contenders = [
        Contender(**who, model=f"m{n}", family=f"f{n}", source_chars=int(20_000 * 2**length))
        for n, length in enumerate(doublings)
    ]
    totals = chance.uniform(5, 14, count) + chance.normal(0, TASTE_SD, (judges, count))
    shapes = {"self_preference": np.arange(count) == 0, "length": doublings}
    totals[0] += PLANTED[planted] * shapes.get(planted, 1)
    given = (totals + chance.normal(0, NOISE_SD, (RATINGS, judges, count))).round().clip(0, 20)
    cells = {(f"j{j}", n): float(mean) for (j, n), mean in np.ndenumerate(given.mean(axis=0))}
    return biases(seats, contenders, cells)


def main() -> None:
    chance = np.random.default_rng(1)
    for judges, count in ((3, 7), (5, 20)):
        for planted, points in PLANTED.items():
            found = wrong = 0
            estimates = []
            for _ in range(PANELS):
                tables = panel(chance, judges, count, planted)
                flags = {
                    (t, r["judge"]) for t, rows in tables.items() for r in rows if r["flagged"]
                }
                found += (planted, "j0") in flags
                wrong += bool(flags - {(planted, "j0")})
                estimates.append(tables[planted][0]["points"] if planted else 0)
            print(
                f"{judges} judges, {count} contenders, {planted} {points}: flagged "
                f"{found / PANELS:.0%}, mean estimate {np.mean(estimates):.2f}, "
                f"something else flagged {wrong / PANELS:.1%}"
            )


if __name__ == "__main__":
    main()
