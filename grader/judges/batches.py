"""Who is shown with whom, and in what order: shuffled by seed, balanced across families."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from scipy.optimize import linear_sum_assignment


def split_into_batches(families: Mapping[int, str], size: int, seed: str) -> list[list[int]]:
    """Batches of at most `size` contenders, given by number with their families.

    Any two batches differ by at most one in size, and by at most one in each family's members.
    """
    chance = random.Random(seed)
    members = defaultdict(list)
    for number in sorted(families):
        members[families[number]].append(number)
    hands = [chance.sample(hand, len(hand)) for hand in members.values()]
    chance.shuffle(hands)
    deck = [number for hand in hands for number in hand]
    count = -(-len(deck) // size)
    return [deck[start::count] for start in range(count)]


class BatchOrder:
    """Orders one judge's batches, so that each family takes each place about equally often."""

    def __init__(self, families: Mapping[int, str], seed: str) -> None:
        self._families = families
        self._chance = random.Random(seed)
        self._taken: Counter[tuple[str | int, int]] = Counter()

    def order(self, batch: Sequence[int]) -> list[int]:
        """The batch in the order that is least used so far; chance breaks ties."""
        costs = [[self._cost(number, place) for place in range(len(batch))] for number in batch]
        places = dict(zip(batch, linear_sum_assignment(costs)[1].tolist(), strict=True))
        for number, place in places.items():
            self._taken.update([(self._families[number], place), (number, place)])
        return sorted(batch, key=places.__getitem__)

    def _cost(self, number: int, place: int) -> float:
        family, own = self._taken[self._families[number], place], self._taken[number, place]
        return 10 * family + own + self._chance.random()
