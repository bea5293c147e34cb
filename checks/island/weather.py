"""Measurements of what moves: how much of it, in which way, in bursts, and with the seasons."""

from itertools import combinations
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from worldseal.checks.island import bursts
from worldseal.checks.island.island import Island, Unmeasured
from worldseal.checks.island.measure import LENGTH, Measure, Reading
from worldseal.sandbox.probes.island.evidence import Flow, Form, Motion, Track
from worldseal.sandbox.probes.island.layers import Vocabulary
from worldseal.sandbox.probes.samples.evidence import SampleEvidence

_PEAK = 0.97
_ON, _OFF = 0.5, 0.25  # of the peak
_STEADY = 0.25  # the quantile of the counts that is taken to be always there
_MIN_SURGE = 5
_MIN_SEASON_S = 25
_MIN_WEATHER = 8
_WEATHER: tuple[Motion, ...] = ("falls", "blows", "rises")


class _Movers(Measure):
    """The things `over` some biomes (anywhere, if none) with one of these motions, forms and
    colours (any, if none)."""

    over: tuple[str, ...] = ()
    motion: tuple[Motion, ...] = ()
    form: tuple[Form, ...] = ()
    colour: tuple[str, ...] = ()

    def check(self, words: Vocabulary) -> None:
        if unknown := {*self.over} - {*words.biomes} | {*self.colour} - {*words.colours}:
            raise ValueError(f"{', '.join(sorted(unknown))} is no biome or colour")

    def fits(self, one: Flow | Track) -> bool:
        pairs = zip(
            (self.over, self.motion, self.form, self.colour),
            (one.biome, one.motion, one.form, one.colour),
            strict=True,
        )
        return all(not wanted or value in wanted for wanted, value in pairs)

    def things(self) -> str:
        """The things, in words."""
        what = " ".join(filter(None, ["/".join(self.colour), "/".join(self.form) or "thing"]))
        where = f" over {'/'.join(self.over)}" if self.over else ""
        return f"{what} that {'/'.join(self.motion) or 'moves'}{where}"

    def flows(self, island: Island) -> list[Flow]:
        key = ("flows", self.over, self.motion, self.form, self.colour)
        return island.once(key, lambda: [flow for flow in island.survey.flows if self.fits(flow)])

    def counts(self, island: Island) -> NDArray[Any]:
        """How many there are at each of the survey's times."""
        return _total(self.flows(island), len(island.survey.times_s))

    def seen(self, island: Island, value: float) -> Reading:
        """The value, in doubt unless a burst shows such things where the survey has them."""
        frames, doubt = bursts.confirm(island, [t for t in island.survey.tracks if self.fits(t)])
        return Reading(value, None, frames, doubt)


class Flowing(_Movers):
    """How many such things there are at their peak, each counted by its opacity. With `share`,
    they must also be that share of all such things there that fall or rise. If the scene graph has
    none and `in_pixels` is set, a burst in which specks stream that way will do. Things of a colour
    in `min_speeds` count only at that speed or more: what is white and falls slowly is no rain."""

    measure: Literal["flow"]
    share: float = 0
    in_pixels: bool = False
    min_speeds: dict[str, float] = Field(default_factory=dict)

    def check(self, words: Vocabulary) -> None:
        super().check(words)
        _Movers.check(self.model_copy(update={"colour": tuple(self.min_speeds)}), words)

    def subject(self) -> str:
        return f"the peak count of {self.things()}"

    def read(self, island: Island) -> Reading:
        counts = self._fast_counts(island)
        peak = _peak(counts)
        rivals = self.model_copy(update={"motion": _WEATHER}).counts(island)
        if self.in_pixels and _peak(rivals) < (self.min or 0):
            for biome in self.over:
                found = bursts.stream(island, biome)
                if found and found.motion in self.motion:
                    return Reading(found.specks, None, found.frames)
        upright = self.model_copy(update={"motion": ("falls", "rises")})._fast_counts(island)
        if self.holds(peak) and counts.sum() < self.share * upright.sum():
            return Reading(peak, doubt="most of what is in the air there goes another way")
        return self.seen(island, peak) if peak else Reading(0)

    def _fast_counts(self, island: Island) -> NDArray[Any]:
        fast = [f for f in self.flows(island) if f.speed >= self.min_speeds.get(f.colour, 0)]
        return _total(fast, len(island.survey.times_s))


class Pace(_Movers):
    """Their typical `speed` a second, their `altitude` above the ground, or how far `beyond` the
    middle of their biome they are, seen from the middle of the island."""

    measure: Literal["pace"]
    what: Literal["speed", "altitude", "beyond"]
    UNIT: ClassVar[str] = LENGTH

    def subject(self) -> str:
        what = "distance beyond its biome's middle" if self.what == "beyond" else self.what
        return f"the {what} of {self.things()}"

    def read(self, island: Island) -> Reading:
        if not (flows := self.flows(island)):
            raise Unmeasured(f"there is no {self.things()}")
        values = [
            _beyond(island, f) if self.what == "beyond" else getattr(f, self.what) for f in flows
        ]
        return self.seen(island, float(np.average(values, weights=[sum(f.counts) for f in flows])))


class Bursts(_Movers):
    """How often they come to half their peak and also fall quiet, to a quarter of it. With
    `over_steady`, what never stops is left out, if the peak is at least so many times as much."""

    measure: Literal["bursts"]
    over_steady: float | None = Field(default=None, gt=1)

    def subject(self) -> str:
        if self.over_steady:
            return f"the surges, to {self.over_steady:g} times the usual, of {self.things()}"
        return f"the bursts, with quiet between, of {self.things()}"

    def read(self, island: Island) -> Reading:
        counts = self.counts(island)
        if self.over_steady and len(counts):
            steady = float(np.quantile(counts, _STEADY))
            # A few things that come and go at random vary by about the root of their number.
            if _peak(counts) < max(self.over_steady * steady, steady + _MIN_SURGE * steady**0.5):
                return Reading(0)
            counts = counts - steady
        peak = _peak(counts)
        on = (counts >= _ON * peak)[(counts >= _ON * peak) | (counts <= _OFF * peak)]
        if not peak or (~on).sum() < 0.05 * len(counts):
            return Reading(0)
        return self.seen(island, int(on[0] + (on[1:] & ~on[:-1]).sum()))


class Staggered(_Movers):
    """The lowest correlation in time between two biomes' main weather, of those that vary."""

    measure: Literal["staggered"]

    def subject(self) -> str:
        return "the correlation in time between the weather of two biomes"

    def read(self, island: Island) -> Reading:
        weathers = [
            counts for counts in _weathers(island, self) if counts.min() <= _OFF * counts.max()
        ]
        if len(weathers) < 2:
            raise Unmeasured("fewer than two biomes have weather that comes and goes")
        lowest = min(np.corrcoef(one, other)[0, 1] for one, other in combinations(weathers, 2))
        return self.seen(island, float(lowest))


class Seasonal(_Movers):
    """For the weather that the seasons change most: its peak in its weakest season over its peak
    in its strongest."""

    measure: Literal["seasonal"]

    def subject(self) -> str:
        return "a biome's weather in its weakest season over that in its strongest"

    def read(self, island: Island) -> Reading:
        times = np.array(island.survey.times_s)
        samples = island.evidence.of(SampleEvidence).samples
        nearest = np.searchsorted([sample.time_s for sample in samples], times)
        named = np.array([samples[min(at, len(samples) - 1)].season or "" for at in nearest])
        every = times[1] - times[0]
        seasons = [named == name for name in sorted(set(named) - {""})]
        seasons = [own for own in seasons if own.sum() * every >= _MIN_SEASON_S]
        weathers = _weathers(island, self)
        if len(seasons) < 2 or not weathers:
            raise Unmeasured("no weather was seen through two named seasons")
        peaks = np.array([[np.sort(one[own])[-2:].mean() for own in seasons] for one in weathers])
        ratios = peaks.min(axis=1) / peaks.max(axis=1).clip(1e-9)
        # The second lowest, where there is one: a single burst may just have missed a season.
        return self.seen(island, float(np.sort(ratios)[min(1, len(ratios) - 1)]))


def _beyond(island: Island, flow: Flow) -> float:
    whole, own = (np.argwhere(island.some(s)).mean(axis=0) for s in ("land", flow.biome or "land"))
    outward = (own - whole) / max(float(np.linalg.norm(own - whole)), 1e-9)
    return float((flow.place[::-1] - own) @ outward * island.layers.cell)


def _weathers(island: Island, movers: _Movers) -> list[NDArray[Any]]:
    """For each biome that has weather, the counts of its main kind."""
    flows, times = movers.flows(island), len(island.survey.times_s)
    found = []
    for biome in island.survey.biomes:
        kinds = [
            _total([f for f in flows if (f.biome, f.motion) == (biome, m)], times) for m in _WEATHER
        ]
        main = max(kinds, key=_peak)
        if _peak(main) >= _MIN_WEATHER:
            found.append(main)
    return found


def _total(flows: list[Flow], times: int) -> NDArray[Any]:
    return np.asarray(
        np.array([np.zeros(times), *(flow.counts for flow in flows)]).sum(axis=0) / 10
    )


def _peak(counts: NDArray[Any]) -> float:
    return float(np.quantile(counts, _PEAK, method="higher")) if len(counts) else 0.0
