"""Which of a page's requests for new shadow maps a run has to draw. See `page/shadows.js`."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass
class ShadowRequests:
    """What the runs of one trial have learnt so far."""

    _steps: list[list[int]] = field(default_factory=list)  # for each shadow, in order
    _missed: set[int] = field(default_factory=set)

    def learn(self, steps: list[list[int]], missed: Collection[int]) -> None:
        """Keep the longest list of requests, and the steps that a picture turned out to need."""
        self._steps = max(self._steps, steps, key=lambda lists: sum(map(len, lists)))
        self._missed.update(missed)

    def needed_for(self, drawn: Collection[int]) -> set[int]:
        """The last request for each shadow up to each of these steps."""
        return self._missed | {
            steps[after - 1]
            for steps in self._steps
            for step in drawn
            if (after := bisect_right(steps, step))
        }
