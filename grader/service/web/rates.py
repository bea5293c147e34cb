"""How often each party may do something."""

import math
import time

from worldseal.grader.service.errors import Refusal


class RateLimit:
    """A token bucket for each party, which holds one minute's worth. For the event loop only."""

    def __init__(self, a_minute: int, what: str) -> None:
        self._a_minute, self._what = a_minute, what
        self._buckets: dict[int, tuple[float, float]] = {}

    def take(self, party_id: int) -> None:
        """Count one. Raises Refusal, with the time to wait, if none is left."""
        now, a_second = time.monotonic(), self._a_minute / 60
        left, then = self._buckets.get(party_id, (self._a_minute, now))
        left = min(self._a_minute, left + (now - then) * a_second)
        if left < 1:
            detail = f"you may make {self._a_minute} {self._what} a minute"
            raise Refusal(429, detail, math.ceil((1 - left) / a_second))
        self._buckets[party_id] = left - 1, now

    def give_back(self, party_id: int) -> None:
        """Undo the last `take`."""
        left, then = self._buckets[party_id]
        self._buckets[party_id] = left + 1, then
