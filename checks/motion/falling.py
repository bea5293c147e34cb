"""Bodies under gravity, which pulls towards -y: `falls`, `launch` and `bounces`."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    MotionCheck,
    Positive,
    Restitution,
    Share,
    fact,
    listed,
    near,
)
from worldseal.checks.motion.drum import Drum, Sides
from worldseal.checks.motion.fitting import UP, Path, degrees_between
from worldseal.checks.motion.flights import Flight, Flights, Impact, flights_of, meeting
from worldseal.checks.motion.ruler import Ruler
from worldseal.checks.motion.scene import Absent, Array, Scene, length

_MAX_SLANT_DEGREES = 10
_MIN_SHARE_ALIKE = 0.55
_HANG_S = 1
_LATE_S = 0.15  # a page's clock may start a few frames before or after ours


class Falls(MotionCheck):
    """Between impacts, bodies fall with a constant acceleration; with `gravity`, that one.

    With a `container`, as in `stays-inside`, it is known where nothing could hold them up.
    """

    ids: Ids
    gravity: Positive | None = None
    ruler: Ruler = Ruler()
    tolerance: Share = 0.1
    container: str | None = None
    sides: Sides | None = None

    def statement(self) -> str:
        rate = "a constant acceleration"
        if self.gravity:
            rate = f"an acceleration of {self.gravity:g} (±{self.tolerance:.0%}){self.ruler}"
        return f"In flight, {listed(self.ids)} must fall straight down with {rate}."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        unit = self.ruler.unit(scene)
        for name in self.ids:
            fall = flights_of(scene, name, falling=True).fall
            if fall.share < _MIN_SHARE_ALIKE:
                why = ": its acceleration keeps changing" if fall.share else ""
                yield fact(False, f"{name} does not fall freely{why}")
                continue
            slant = degrees_between(fall.acceleration, -UP)
            yield Gap(slant / _MAX_SLANT_DEGREES, f"{name} falls {slant:.0f}° from straight down")
            if self.gravity and slant <= _MAX_SLANT_DEGREES:
                words = f"{name} falls with an acceleration of {{}}"
                yield near(-fall.acceleration[1] / unit, self.gravity, self.tolerance, words)
            if self.container:
                drum = Drum.of(scene, self.container, self.sides)
                yield from self._hanging(scene, name, drum, float(length(fall.acceleration)))

    def _hanging(self, scene: Scene, name: str, drum: Drum, pull: float) -> Iterator[Gap]:
        """The first time that a ball keeps its height, clear of the walls and the other balls."""
        path = Path.of(scene, name)
        clear = drum.clearances(path.times, path.points).min(axis=1) > 2.2 * path.radius
        for other in (Path.of(scene, one) for one in self.ids if one != name):
            clear &= length(other.at(path.times) - path.points) > 1.2 * (path.radius + other.radius)
        least = pull * _HANG_S**2 / 8  # even the top of a flight rises and falls by this
        for first, last in enumerate(np.searchsorted(path.times, path.times + _HANG_S)):
            if last == len(clear) or last - first < 6 or not clear[first:last].all():
                continue
            if np.ptp(path.points[first : last + 1, 1]) < least / 2:
                time = path.times[first]
                yield fact(False, f"from {time:.1f} s {name} hangs in the air").at(time)
                return


class Launch(MotionCheck):
    """A body leaves level ground, and its first flight has the right range and height."""

    id: str
    speed: Positive
    degrees: Annotated[float, Field(gt=0, lt=90)]
    gravity: Positive = 9.81
    by_s: Positive = 1
    ruler: Ruler = Ruler()
    tolerance: Share = 0.05

    @property
    def _range(self) -> float:
        return self.speed**2 * math.sin(math.radians(2 * self.degrees)) / self.gravity

    @property
    def _height(self) -> float:
        return (self.speed * math.sin(math.radians(self.degrees))) ** 2 / (2 * self.gravity)

    def statement(self) -> str:
        return (
            f"`{self.id}` leaves the ground within {self.by_s:g} s, rises by {self._height:.2f} "
            f"and lands {self._range:.2f} away (±{self.tolerance:.0%}){self.ruler}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        unit, flights = self.ruler.unit(scene), flights_of(scene, self.id, falling=True)
        (landing,) = _landings(flights, 1)
        top, height = _apex(landing.earlier)
        height -= landing.position[1]
        start = 2 * top - landing.time
        reach = float(length(_level(landing.before))) * (landing.time - start)
        yield near(reach / unit, self._range, self.tolerance, f"{self.id} has a range of {{}}")
        yield near(height / unit, self._height, self.tolerance, f"{self.id} rises by {{}}")
        if start > self.by_s + _LATE_S:
            yield fact(False, f"{self.id} is not launched until {start:.2f} s")
        if not -_LATE_S < start < flights.path.times[0] + 0.02:
            above = (flights.path.points[0, 1] - landing.position[1]) / unit
            words = f"{self.id} starts at a height of {above:.2f}, and not on the ground"
            yield Gap(abs(above) / (self.tolerance * self._height), words)


class Bounces(MotionCheck):
    """A body's first bounces on level, smooth ground have the stated restitution."""

    id: str
    restitution: Restitution
    count: int = Field(default=2, ge=1, le=20)
    within: Share = 0.04
    tolerance: Share = 0.05

    def statement(self) -> str:
        return (
            f"At its first {self.count} bounces, `{self.id}` keeps {self.restitution:g} "
            f"(±{self.within:g}) of its vertical speed and all of its horizontal speed, and is at "
            f"one height (±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        landings = _landings(flights_of(scene, self.id, falling=True), self.count)
        ground = landings[0].position[1]
        drop = _apex(landings[0].earlier)[1] - ground
        for landing in landings:
            who = f"at {landing.time:.2f} s {self.id}"
            kept = -landing.after[1] / landing.before[1]
            words = (
                f"{who} keeps {kept:.2f} of its vertical speed, where {self.restitution:g} is "
                "expected"
            )
            yield Gap(abs(kept - self.restitution) / self.within, words)
            # A body that is dropped has no horizontal speed of which to take a share.
            pace = max(float(length(_level(landing.before))), -0.2 * landing.before[1])
            change = float(length(_level(landing.after - landing.before))) / pace
            yield Gap(
                change / self.tolerance, f"{who} changes its horizontal speed by {change:.0%}"
            )
            off = abs(landing.position[1] - ground) / drop
            yield Gap(off / self.tolerance, f"{who} bounces {off:.0%} of its drop off the ground")


def _landings(flights: Flights, count: int) -> list[Impact]:
    """The first bounces, each with the longest flight of the hop before it and after it."""
    name = flights.path.name
    if flights.fall.acceleration[1] >= 0 or not flights.flights:
        raise Absent(f"{name} does not fall")
    heights = flights.path.points[:, 1]
    hops = [[flights.flights[0]]]
    for earlier, later in itertools.pairwise(flights.flights):
        end, start = earlier.times[-1], later.times[0]
        hop = heights[(flights.path.times >= hops[-1][0].times[0]) & (flights.path.times <= end)]
        # A body at rest is cut into short flights too, but has not come down from anywhere.
        has_fallen = hop.max() - hop[-1] > max(0.02 * np.ptp(heights), flights.path.radius / 4)
        if has_fallen and earlier.velocity_at(end)[1] < 0 < later.velocity_at(start)[1]:
            hops.append([])
        hops[-1].append(later)
    if len(hops) <= count:
        raise Absent(f"{name} bounces {len(hops) - 1} times, and {count} are needed")
    longest = [max(hop, key=lambda flight: len(flight.times)) for hop in hops[: count + 1]]
    return [meeting(earlier, later) for earlier, later in itertools.pairwise(longest)]


def _apex(flight: Flight) -> tuple[float, float]:
    """When a flight's parabola is highest, and how high."""
    time = float(flight.times.mean() - flight.velocity[1] / flight.acceleration[1])
    return time, float(flight.position_at(time)[1])


def _level(vector: Array) -> Array:
    return vector[::2]
