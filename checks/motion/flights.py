"""A path cut into flights, in each of which the acceleration is constant, and the impacts between.

Samples seldom fall on an impact, so its instant and its velocities come from the flights on either
side. Each velocity has a standard error, because pixels are coarse and because a page with a fixed
step draws each state a little early or late.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from worldseal.checks.motion.fitting import Path
from worldseal.checks.motion.scene import Array, Scene, length

_MAX_SAMPLES = 120  # in one flight; a longer one is cut, with no impact at the cut
_MIN_SAMPLES = 4
_MIN_CURVE_SAMPLES = 6
_COST_OF_A_CUT = 25  # in squared standard errors of a sample
# The error that is always allowed in a sample's instant. A page that runs on a timer of its own
# slowly falls up to a frame behind and then catches up, which must not be taken for an impact.
_TIMING_S = 0.006
_ALIKE = 0.15  # how far two flights' accelerations may differ and be the same
_STILL = np.zeros(3)


@dataclass(frozen=True)
class Flight:
    """A stretch of a path, and the parabola that fits it. `error` is that of the velocity."""

    times: Array
    middle: Array
    velocity: Array
    acceleration: Array
    error: float

    @classmethod
    def fit(cls, times: Array, points: Array, acceleration: Array, noise: float) -> Self:
        """The flight with this acceleration that is nearest to the points."""
        since = (times - times.mean())[:, None]
        straight = points - acceleration * since**2 / 2
        middle, spread = straight.mean(axis=0), float((since**2).sum())
        velocity = (since * straight).sum(axis=0) / spread
        scatter = math.sqrt(((straight - middle - velocity * since) ** 2).sum() / (len(times) - 2))
        error = max(scatter, noise, _TIMING_S / 2 * float(length(velocity))) / math.sqrt(spread)
        return cls(times, middle, velocity, acceleration, error)

    def position_at(self, time: float) -> Array:
        """Where the parabola is at an instant, which may lie outside the flight."""
        since = time - float(self.times.mean())
        return self.middle + self.velocity * since + self.acceleration * since**2 / 2

    def velocity_at(self, time: float) -> Array:
        """Its velocity at that instant."""
        return self.velocity + self.acceleration * (time - float(self.times.mean()))


@dataclass(frozen=True)
class Impact:
    """Two flights, and the instant at which one gives way to the other."""

    time: float
    earlier: Flight
    later: Flight

    @property
    def position(self) -> Array:
        """Where the body was."""
        both: Array = self.earlier.position_at(self.time) + self.later.position_at(self.time)
        return both / 2

    @property
    def jump(self) -> float:
        """How far the flights are from meeting."""
        return float(
            length(self.later.position_at(self.time) - self.earlier.position_at(self.time))
        )

    @property
    def before(self) -> Array:
        """The velocity just before."""
        return self.earlier.velocity_at(self.time)

    @property
    def after(self) -> Array:
        """The velocity just after."""
        return self.later.velocity_at(self.time)

    @property
    def error(self) -> float:
        """The standard error of the change of velocity."""
        return math.hypot(self.earlier.error, self.later.error)

    @property
    def is_clear(self) -> bool:
        """Whether the velocity changes by more than an uneven clock or the pixels can explain."""
        return bool(length(self.after - self.before) > 0.15 * length(self.before) + 4 * self.error)


@dataclass(frozen=True)
class Fall:
    """The acceleration in free flight, and its share against curves that bend the other way.

    The share of a body that bobs up and down is a half at most.
    """

    acceleration: Array
    share: float


class _Curve(NamedTuple):
    acceleration: Array
    error: float
    seconds: float


class Flights:
    """The flights of one body. Unless it is `falling`, they are straight."""

    def __init__(self, path: Path, falling: bool) -> None:
        self.path = path
        self._noise = _noise(path)
        speeds = length(np.diff(path.points, axis=0)) / np.diff(path.times)
        brisk = float(np.quantile(speeds[speeds >= speeds.mean() / 4], 0.75))  # rests aside
        self._slack = max(self._noise, _TIMING_S * brisk, 0.002 * path.radius)
        self.fall = self._fall() if falling else Fall(_STILL, 0)
        straight = path.points - np.outer(path.times**2 / 2, self.fall.acceleration)
        self._parts = _cut(path.times, straight, 1, self._slack)
        self.flights = [self._fit(part) for part in self._parts if len(part) >= _MIN_SAMPLES]

    @cached_property
    def cuts(self) -> list[Impact]:
        """Every place where one flight follows another with at most one sample between them."""
        found = []
        for earlier, later in itertools.pairwise(self.flights):
            end, start = earlier.times[-1], later.times[0]
            if ((self.path.times > end) & (self.path.times < start)).sum() <= 1:
                found.append(meeting(earlier, later))
        return found

    @property
    def impacts(self) -> list[Impact]:
        """The cuts at which the body plainly turns, without a jump."""
        return [cut for cut in self.cuts if cut.is_clear and cut.jump < self.path.radius]

    def across(self, time: float) -> Impact | None:
        """The flights on either side of an instant, if both are long enough to be measured.

        A heavy body turns so little when a light one hits it that its own path may show no cut.
        """
        times = self.path.times
        last, first = np.searchsorted(times, [time - 0.012, time + 0.012]) - (1, 0)
        earlier = next((range(part.start, last + 1) for part in self._parts if last in part), ())
        later = next((range(first, part.stop) for part in self._parts if first in part), ())
        if not (earlier and later) or min(len(earlier), len(later)) < _MIN_SAMPLES:
            return None
        return Impact(time, self._fit(earlier), self._fit(later))

    def _fit(self, part: range) -> Flight:
        times, points = self.path.times[part], self.path.points[part]
        return Flight.fit(times, points, self.fall.acceleration, self._noise)

    def _fall(self) -> Fall:
        """The commonest acceleration, counting each flight by the speed that it gains.

        Sliding along a wall accelerates a body too, so upright accelerations come first.
        """
        parts = _cut(self.path.times, self.path.points, 2, self._slack)
        fits = [self._curve(part) for part in parts if len(part) >= _MIN_CURVE_SAMPLES]
        fits = [fit for fit in fits if length(fit.acceleration) > 8 * fit.error]
        fits = [
            fit for fit in fits if abs(fit.acceleration[1]) > 0.9 * length(fit.acceleration)
        ] or fits
        if not fits:
            return Fall(_STILL, 0)
        found, errors, seconds = map(np.array, zip(*fits, strict=True))
        gains = length(found) * seconds
        alike = length(found[:, None] - found) <= _ALIKE * length(found)[:, None]
        chosen = alike[(alike @ gains).argmax()]
        mean = np.average(found[chosen], axis=0, weights=errors[chosen] ** -2)
        return Fall(mean, float(gains[chosen].sum() / gains[chosen | (found @ mean < 0)].sum()))

    def _curve(self, part: range) -> _Curve:
        since = self.path.times[part] - self.path.times[part].mean()
        terms = np.column_stack([since**2 / 2, since, np.ones(len(part))])
        fitted, left, *_ = np.linalg.lstsq(terms, self.path.points[part])
        scatter = max(self._slack, 2 * math.sqrt(left.sum() / (len(part) - 3)))
        return _Curve(
            fitted[0], scatter * math.sqrt(np.linalg.inv(terms.T @ terms)[0, 0]), np.ptp(since)
        )


def flights_of(scene: Scene, name: str, *, falling: bool) -> Flights:
    """The flights of a body. Several checks of a task ask for the same, so they are kept."""
    path = Path.of(scene, name)
    return _flights(name, path.times.tobytes(), path.points.tobytes(), path.radius, falling)


@lru_cache(maxsize=16)
def _flights(name: str, times: bytes, points: bytes, radius: float, falling: bool) -> Flights:
    return Flights(
        Path(name, np.frombuffer(times), np.frombuffer(points).reshape(-1, 3), radius), falling
    )


def meeting(earlier: Flight, later: Flight) -> Impact:
    """Where two flights of one body come closest, near the instants that lie between them."""
    end, start = float(earlier.times[-1]), float(later.times[0])
    closing = later.velocity_at(end) - earlier.velocity_at(end)
    apart = later.position_at(end) - earlier.position_at(end)
    time = end - float(apart @ closing) / max(float(closing @ closing), 1e-30)
    return Impact(min(max(time, end - 0.05), start + 0.05), earlier, later)


def _noise(path: Path) -> float:
    """The typical error of a sample: what is left of four in a row when a parabola is taken out."""
    times, points = sliding_window_view(path.times, 4), sliding_window_view(path.points, 4, axis=0)
    weights = 1 / (times[:, :, None] - times[:, None, :] + np.eye(4)).prod(axis=2)
    left = length(np.einsum("sk,sak->sa", weights, points)) / length(weights)
    return float(np.median(left))


def _cut(times: Array, points: Array, degree: int, slack: float) -> list[range]:
    """The parts, each a polynomial in time, that fit best for the fewest cuts."""
    misfit = _misfit(times, points / slack, degree)
    best, starts = np.zeros(len(times) + 1), [0]
    for end in range(1, len(times) + 1):
        tried = np.arange(max(0, end - _MAX_SAMPLES), end)
        costs = best[tried] + misfit[tried, end - 1 - tried]
        starts.append(int(tried[costs.argmin()]))
        best[end] = costs.min() + _COST_OF_A_CUT * degree
    parts = [range(starts[-1], len(times))]
    while end := parts[-1].start:
        parts.append(range(starts[end], end))
    return parts[::-1]


def _misfit(times: Array, points: Array, degree: int) -> Array:
    """At [i, k], the squared error of the polynomial that fits samples i to i + k best."""
    ahead = np.arange(len(times))[:, None] + np.arange(_MAX_SAMPLES)
    ahead = ahead.clip(max=len(times) - 1)
    since, moved = times[ahead] - times[:, None], points.T[:, ahead] - points.T[..., None]
    powers = [np.ones_like(since), since, since**2][: degree + 1]
    normal = [[(one * other).cumsum(axis=1) for other in powers] for one in powers]
    sums = [(power * moved).cumsum(axis=2) for power in powers]
    left: Array = (moved**2).sum(axis=0).cumsum(axis=1)
    # Gaussian elimination of the normal equations, for all stretches at once.
    for row in range(degree + 1):
        pivot = np.where(normal[row][row] > 1e-14, normal[row][row], np.inf)
        left -= (sums[row] ** 2).sum(axis=0) / pivot
        for below in range(row + 1, degree + 1):
            factor = normal[below][row] / pivot
            sums[below] = sums[below] - factor * sums[row]
            normal[below] = [
                b - factor * r for b, r in zip(normal[below], normal[row], strict=True)
            ]
    left[:, : degree + 1] = 0
    return left
