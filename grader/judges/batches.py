"""Splits contenders into batches and orders each: shuffled by seed, balanced across families."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from scipy.optimize import linear_sum_assignment


def split_into_batches(families: Mapping[int, str], size: int, seed: str) -> list[list[int]]:
    """Batches of at most `size` contenders, given by number with their families.

    Any two batches differ by at most one in size, and by at most one in each family's members.
    """
    rng = random.Random(seed)
    members = defaultdict(list)
    for number in sorted(families):
        members[families[number]].append(number)
    groups = [rng.sample(group, len(group)) for group in members.values()]
    rng.shuffle(groups)
    shuffled = [number for group in groups for number in group]
    count = -(-len(shuffled) // size)
    return [shuffled[start::count] for start in range(count)]


class BatchOrder:
    """Orders one judge's batches, so that each family has each position about equally often."""

    def __init__(self, families: Mapping[int, str], seed: str) -> None:
        self._families = families
        self._rng = random.Random(seed)
        self._taken: Counter[tuple[str | int, int]] = Counter()

    def order(self, batch: Sequence[int]) -> list[int]:
        """The batch in the order used least so far. Ties are broken at random."""
        costs = [[self._cost(number, place) for place in range(len(batch))] for number in batch]
        places = dict(zip(batch, linear_sum_assignment(costs)[1].tolist(), strict=True))
        for number, place in places.items():
            self._taken.update([(self._families[number], place), (number, place)])
        return sorted(batch, key=places.__getitem__)

    def _cost(self, number: int, place: int) -> float:
        family, itself = self._taken[self._families[number], place], self._taken[number, place]
        return 10 * family + itself + self._rng.random()
