"""What happens when: `timeline`, `stagger` and `in-order`."""

import itertools
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import Gap, Ids, MotionCheck, Positive, fact, listed, numbers
from worldseal.checks.motion.scene import Scene, length


class Timeline(MotionCheck):
    """The timeline is as long as asked, and where `phases_s` is given, so is each phase."""

    duration_s: Positive
    phases_s: tuple[float, ...] | None = None
    tolerance_s: Positive = 0.01

    def statement(self) -> str:
        phases = f", in phases of {numbers(self.phases_s)} s" if self.phases_s else ""
        return f"The timeline lasts {self.duration_s:g} s{phases} (±{self.tolerance_s:g} s)."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        phases = scene.recording.phases_s
        words = f"it lasts {sum(phases):g} s, in phases of {numbers(phases)} s"
        errors = [sum(phases) - self.duration_s]
        if self.phases_s:
            pairs = itertools.zip_longest(phases, self.phases_s, fillvalue=np.inf)
            errors += [found - wanted for found, wanted in pairs]
        yield Gap(max(map(abs, errors)) / self.tolerance_s, words)


class Stagger(MotionCheck):
    """Bodies make their one journey each, evenly spaced in time."""

    ids: Ids = Field(min_length=2)
    delay_s: Positive
    tolerance_s: Positive = 0.04
    tolerance_m: Positive = 0.03

    def statement(self) -> str:
        return (
            f"{listed(self.ids)}, in that order, each go straight from start to end without "
            f"turning back (±{self.tolerance_m:g} m), and each is half-way {self.delay_s:g} s "
            f"after the one before it (±{self.tolerance_s:g} s)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        half_way = {}
        for name in self.ids:
            gone = scene.position(name) - scene.position(name)[0]
            whole = float(length(gone[-1]))
            if whole <= self.tolerance_m:
                yield fact(False, f"{name} ends where it began")
                return
            along = gone @ gone[-1] / whole
            furthest = np.maximum.accumulate(along)
            stray = length(gone - np.outer(furthest, gone[-1] / whole)).max()
            yield Gap(stray / self.tolerance_m, f"{name} strays or turns back by {stray:.3f} m")
            half_way[name] = float(np.interp(whole / 2, furthest, scene.times))
        for before, name in itertools.pairwise(self.ids):
            delay = half_way[name] - half_way[before]
            words = f"{name} is half-way {delay:.3f} s after {before}"
            yield Gap(abs(delay - self.delay_s) / self.tolerance_s, words)


class InOrder(MotionCheck):
    """One body moves at a time, in the stated order."""

    ids: Ids = Field(min_length=2)
    tolerance_m: Positive = 0.03

    def statement(self) -> str:
        return (
            f"{listed(self.ids)} move one at a time, in that order: none leaves its start until "
            f"the one before it has reached its end for good (±{self.tolerance_m:g} m)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for before, name in itertools.pairwise(self.ids):
            earlier, later = scene.position(before), scene.position(name)
            unsettled = scene.times[length(earlier - earlier[-1]) > self.tolerance_m]
            away = scene.times[length(later - later[0]) > self.tolerance_m]
            if not (unsettled.size and away.size):
                yield fact(False, f"{name if unsettled.size else before} never moves")
                continue
            words = f"{before} is under way until {unsettled[-1]:.2f} s, and {name} from "
            yield fact(unsettled[-1] < away[0], f"{words}{away[0]:.2f} s")
