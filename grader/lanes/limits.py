"""A lane's limits on concurrent requests, requests a minute, cost and tokens."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from worldseal.grader.lanes.messages import LaneFault, Stopped, TransportFault
from worldseal.grader.lanes.route import Route

_POLL_S = 0.1


@dataclass
class Budget:
    name: str
    limit: float | None
    spent: float = 0
    largest: float | None = None
    usage_unknown: bool = False

    def pay(self, amount: float | None) -> None:
        if amount is None:
            self.usage_unknown = True
        else:
            self.spent += amount
            self.largest = max(amount, self.largest or 0)

    def has_room(self, in_flight: int) -> bool:
        """Whether some would be left if each request in flight cost as much as the largest yet."""
        if self.limit is None:
            return True
        if self.usage_unknown or self.spent >= self.limit:
            why = (
                "cannot be kept: the server reports no usage"
                if self.usage_unknown
                else "is reached"
            )
            detail = f"{self.name} = {self.limit:g} {why}"
            raise LaneFault([TransportFault(kind="spending-limit", detail=detail)])
        if self.largest is None:
            return not in_flight
        return self.spent + in_flight * self.largest < self.limit


class Limiter:
    """Holds a request until every limit allows it. `spending` is what earlier replies used."""

    def __init__(
        self,
        route: Route,
        spending: Iterable[tuple[float | None, int | None]],
        stop: threading.Event,
    ) -> None:
        self._route = route
        self._stop = stop
        self._condition = threading.Condition()
        self._cost = Budget("max_cost_usd", route.max_cost_usd)
        self._tokens = Budget("max_total_tokens", route.max_total_tokens)
        self._in_flight = 0
        self._not_before = 0.0
        for cost_usd, tokens in spending:
            self.pay(cost_usd, tokens)

    def pay(self, cost_usd: float | None, tokens: int | None) -> None:
        """Add a reply's cost and tokens to the totals."""
        with self._condition:
            self._cost.pay(cost_usd)
            self._tokens.pay(tokens)

    def pay_for_failure(self, cost_usd: float | None, tokens: int) -> None:
        """Add a failed request to the totals. It says nothing of what a whole reply will cost."""
        with self._condition:
            self._cost.spent += cost_usd or 0
            self._tokens.spent += tokens

    def pause(self, seconds: float) -> None:
        """Hold every request back for this long."""
        with self._condition:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Wait until a request may be sent. Raises Stopped, or LaneFault once a budget is spent."""
        with self._condition:
            while wait_s := self._wait_s():
                self._condition.wait(min(wait_s, _POLL_S))
            self._in_flight += 1
            if self._route.requests_per_minute:
                self.pause(60 / self._route.requests_per_minute)
        try:
            yield
        finally:
            with self._condition:
                self._in_flight -= 1
                self._condition.notify_all()

    def _wait_s(self) -> float:
        if self._stop.is_set():
            raise Stopped
        room = [budget.has_room(self._in_flight) for budget in (self._cost, self._tokens)]
        if not all(room) or self._in_flight >= self._route.concurrency:
            return _POLL_S
        return max(0, self._not_before - time.monotonic())
