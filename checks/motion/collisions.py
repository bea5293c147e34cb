"""What an impact of two gliding bodies conserves: `momentum` and `energy`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    Positive,
    Share,
    ValueForEach,
    listed,
    numbers,
)
from worldseal.checks.motion.fitting import degrees_between
from worldseal.checks.motion.flights import Flights, Impact
from worldseal.checks.motion.pucks import Table
from worldseal.checks.motion.scene import Absent, Array, Scene, length

_MAX_DOUBT = 0.1  # the standard error, as a share of the exchange, up to which an impact is used
_MISREAD = 5  # one impact in so many may be off: a third body may have had an unseen part in it


@dataclass(frozen=True)
class _Collision:
    """An impact of two bodies that touch nothing else. Each array has a row for either."""

    words: str
    masses: Array
    line: Array
    before: Array
    after: Array
    errors: Array

    @property
    def pushes(self) -> Array:
        pushes: Array = self.masses[:, None] * (self.after - self.before)
        return pushes

    @property
    def exchanged(self) -> float:
        return float(length(self.pushes).mean())

    @property
    def doubt(self) -> float:
        """The standard error of the change in momentum, as a share of what is exchanged."""
        return float(length(self.masses * self.errors)) / self.exchanged


class _Conserves(ValueForEach):
    VALUES = "masses"

    ids: Ids = Field(min_length=2)
    masses: tuple[Positive, ...]

    def _collisions(self, table: Table) -> list[_Collision]:
        masses = dict(zip(self.ids, self.masses, strict=True))
        found = []
        for pair in _pairs(table):
            (one, first), (other, second) = pair
            collision = _Collision(
                f"when {one.path.name} hits {other.path.name} at {first.time:.2f} s",
                np.array([masses[puck.path.name] for puck, _ in pair]),
                first.position - second.position,
                np.array([first.before, second.before]),
                np.array([first.after, second.after]),
                np.array([first.error, second.error]),
            )
            if collision.doubt <= _MAX_DOUBT:
                found.append(collision)
        if not found:
            raise Absent("no two of them were seen to bounce off each other, clear of the rest")
        return found


class Momentum(_Conserves):
    """Two bodies that collide push each other equally, along the line between their centres."""

    tolerance: Share = 0.1
    tolerance_degrees: Positive = 15

    def statement(self) -> str:
        return (
            f"With masses of {numbers(self.masses)}, any two of {listed(self.ids)} that collide "
            f"conserve their momentum (±{self.tolerance:.0%} of what they exchange), and push "
            f"along the line between their centres (±{self.tolerance_degrees:g}°)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        kept, aimed = [], []
        for hit in self._collisions(Table(scene, self.ids)):
            lost = float(length(hit.pushes.sum(axis=0))) / hit.exchanged
            words = f"{hit.words}, their momentum changes by {lost:.0%} of what they exchange"
            kept.append(Gap(lost / (self.tolerance + 2 * hit.doubt), words))
            slant = degrees_between(np.subtract(*(hit.after - hit.before)), hit.line)
            words = f"{hit.words}, they push {slant:.0f}° off the line between their centres"
            aimed.append(Gap(slant / self.tolerance_degrees, words))
        yield from _but_for_misreadings(kept) + _but_for_misreadings(aimed)


class Energy(_Conserves):
    """Kinetic energy is conserved across each impact, and in all from start to end."""

    tolerance: Share = 0.08

    def statement(self) -> str:
        return (
            f"With masses of {numbers(self.masses)}, {listed(self.ids)} conserve their kinetic "
            f"energy across each impact, and in all from start to end (±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        table, kept = Table(scene, self.ids), []
        for hit in self._collisions(table):
            before, after = (hit.masses @ length(side) ** 2 for side in (hit.before, hit.after))
            speeds = np.maximum(length(hit.before), length(hit.after))
            doubt = 2 * length(hit.masses * speeds * hit.errors) / max(before, after)
            change = after / max(before, 1e-9 * after) - 1
            words = f"{hit.words}, their energy changes by {change:+.0%}"
            kept.append(Gap(abs(change) / (self.tolerance + 2 * doubt), words))
        yield from _but_for_misreadings(kept)
        totals = np.array(self.masses) @ [_speeds(puck, scene.times) ** 2 for puck in table.pucks]
        known = np.flatnonzero(totals > 0)
        if len(known) < 12:
            raise Absent("they are hardly ever all gliding at once")
        first, *later = np.array_split(known, 4)
        for part in later:
            end, change = (
                scene.times[part[-1]],
                np.median(totals[part]) / np.median(totals[first]) - 1,
            )
            words = f"by {end:.1f} s the total energy has changed by {change:+.0%}"
            yield Gap(abs(change) / self.tolerance, words)


def _pairs(table: Table) -> Iterator[tuple[tuple[Flights, Impact], tuple[Flights, Impact]]]:
    """Each impact of two pucks in which no wall and no third puck can have had a part."""
    seen: list[tuple[set[str], float]] = []
    for puck in table.pucks:
        for impact in puck.impacts:
            if len(others := table.touching(puck, impact)) != 1:
                continue
            names = {puck.path.name, others[0].path.name}
            if any(names == pair and abs(time - impact.time) < 0.1 for pair, time in seen):
                continue
            reply = others[0].across(impact.time)
            if reply is None or table.touching(others[0], reply) != [puck]:
                continue
            if min(table.room(one.position) for one in (impact, reply)) > 0.25 * puck.path.radius:
                seen.append((names, impact.time))
                yield (puck, impact), (others[0], reply)


def _but_for_misreadings(gaps: list[Gap]) -> list[Gap]:
    return sorted(gaps, key=lambda gap: -gap.excess)[(len(gaps) + 1) // _MISREAD :]


def _speeds(puck: Flights, times: Array) -> Array:
    """Its speed at each instant that lies in a flight, and otherwise NaN."""
    speeds = np.full(len(times), np.nan)
    for flight in puck.flights:
        speeds[(times >= flight.times[0]) & (times <= flight.times[-1])] = length(flight.velocity)
    return speeds
