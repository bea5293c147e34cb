"""The geometry of the charts. Places are percents of the plot, from its top left corner."""

import contextlib
import itertools
import math
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import cv2
import numpy as np

from worldseal.checks import pixels
from worldseal.grader.report.boards import Party
from worldseal.grader.report.marks import Shift, spread
from worldseal.grader.statistics import wording
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.samples.evidence import SampleEvidence

_MAX_POINTS = 600
_MAX_DOTS = 52
_MAX_ACTIONS = 200
_MAX_LABEL = 120
_LOG_RANGE = 20
_FARTHEST = 1e9  # a submission may put things anywhere
_COST_PLOT_PX = (200, 1300), (286, 286)  # its least and greatest width, and height


@dataclass(frozen=True)
class Dot:
    """A marked point. `frame` is the shot that it stands for, `whisker` an interval about it.

    Its `mark` is drawn `shift` away, where it would else hide another.
    """

    x: float
    y: float
    label: str
    mark: str = ""
    frame: str | None = None
    whisker: tuple[float, float] | None = None
    shift: Shift = (0, 0)


@dataclass
class Chart:
    """`lines` are SVG point lists by name; a band is its left edge, its width and its name."""

    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]] = field(default_factory=list)
    lines: dict[str, str] = field(default_factory=dict)
    bands: list[tuple[float, float, str]] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    of: str = ""

    def add_line(self, name: str, across: "Axis", up: "Axis", xs: Any, ys: Any) -> None:
        """Draw a line through these values."""
        points = (f"{across.x(x):g},{up.y(y):g}" for x, y in zip(xs, ys, strict=True))
        self.lines[name] = " ".join(points)


@dataclass(frozen=True)
class Axis:
    """A linear scale."""

    low: float
    high: float

    def x(self, value: float) -> float:
        """How far a value is from the left."""
        return round(100 * (value - self.low) / ((self.high - self.low) or 1), 2)

    def y(self, value: float) -> float:
        """How far a value is from the top."""
        return round(100 - self.x(value), 2)

    @property
    def step(self) -> float:
        """A round number that is about a fifth of its length."""
        rough = ((self.high - self.low) or 1) / 5
        unit: float = 10 ** math.floor(math.log10(rough))
        return next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * 0.999)

    def ticks(self, name: Callable[[float], str], upright: bool = False) -> list[tuple[float, str]]:
        """About five round values."""
        step = self.step
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [((self.y if upright else self.x)(n * step), name(n * step)) for n in counts]


@dataclass(frozen=True)
class FromAbove:
    """A square view of the ground, with x to the right and z downwards."""

    across: Axis
    down: Axis

    @classmethod
    def around(cls, points: Sequence[Sequence[float]], margin: float) -> Self:
        """The view of these points (x, z), with this share of their extent free on each side."""
        near = np.clip(points or [(0, 0)], -_FARTHEST, _FARTHEST)
        low, high = near.min(axis=0), near.max(axis=0)
        half = float((high - low).max() or 1) * (0.5 + margin)
        return cls(*(Axis(middle - half, middle + half) for middle in map(float, (low + high) / 2)))

    def place(self, x: float, z: float) -> tuple[float, float]:
        """A point's distances from the left and from the top."""
        return self.across.x(x), self.down.x(z)

    def line(self, points: Sequence[Sequence[float]]) -> str:
        """The places of these points, as SVG lists them."""
        return " ".join("{:g},{:g}".format(*self.place(*point)) for point in points)

    @property
    def grid(self) -> tuple[list[float], list[float], float]:
        """Where the lines of a square grid are, across and down, and its step on the ground."""
        across, down = ([at for at, _ in axis.ticks(str)] for axis in (self.across, self.down))
        return across, down, self.across.step


def cost_plot(parties: Sequence[Party]) -> Chart | None:
    """Quality against cost per trial: acceptance, or on a single task that has one, the score."""
    known = [
        (p.name, p.figures, c.per_trial) for p in parties if p.figures and (c := p.figures.cost_usd)
    ]
    if not known:
        return None
    table = parties[0].sheet.table
    by_score = bool(table and len(table.scope.tasks) == 1 and all(e.score for _, e, _ in known))
    least, most = (end(cost for *_, cost in known) for end in (min, max))
    logarithmic = least > 0 and most / least >= _LOG_RANGE
    if logarithmic:
        across = Axis(math.floor(math.log10(least) - 0.05), math.ceil(math.log10(most) + 0.05))
        powers = range(int(across.low), int(across.high) + 1)
        ticks = [(across.x(power), f"${10.0**power:.{max(0, -power)}f}") for power in powers]
    else:
        across = Axis(0, most * 1.08 or 0.01)
        ticks = across.ticks(wording.dollars)
    up = Axis(0, 1)
    chart = Chart(ticks, up.ticks(wording.percent, upright=True))
    chart.of = "score" if by_score else "acceptance"
    for (name, entry, cost), mark in zip(
        known[:_MAX_DOTS], string.ascii_letters.swapcase(), strict=False
    ):
        if by_score and entry.score:
            quality, interval = entry.score.share, entry.score.bootstrap
        elif entry.acceptance:
            quality, interval = entry.acceptance.rate, entry.acceptance.interval
        said = f"{name}: {wording.percent(quality)} at {wording.dollars(cost)}"
        whisker = (up.y(interval[0]), up.y(interval[1])) if interval else None
        x = across.x(math.log10(cost) if logarithmic else cost)
        chart.dots.append(Dot(x, up.y(quality), said, mark, whisker=whisker))
    shifts = spread([(dot.x, dot.y) for dot in chart.dots], *_COST_PLOT_PX)
    chart.dots = [replace(dot, shift=shift) for dot, shift in zip(chart.dots, shifts, strict=True)]
    return chart


def light_curve(evidence: Evidence, shots: Sequence[Frame]) -> Chart | None:
    """The light that the scout noted, as a share of its brightest, with the shots on it."""
    noted = [
        (sample.time_s, sample.light)
        for sample in evidence.of(SampleEvidence).samples
        if sample.light is not None
    ]
    if len(noted) < 2:
        return None
    times, light = np.array(noted).T
    light = light / (light.max() or 1)
    across, up = _time_axis(evidence), Axis(-0.06, 1.06)
    chart = Chart(across.ticks(_seconds), [(up.y(v), wording.percent(v)) for v in (0, 0.5, 1)])
    every = math.ceil(len(noted) / _MAX_POINTS)
    chart.add_line("light", across, up, times[::every], light[::every])
    for shot in shots:
        level = float(np.interp(shot.time_s, times, light))
        chart.dots.append(Dot(across.x(shot.time_s), up.y(level), _named(shot), frame=shot.name))
    return chart


def season_curve(evidence: Evidence) -> Chart | None:
    """The seasons that the page named, and the land's red and blue shares in each season shot."""
    shots = sorted(evidence.tagged("season"), key=lambda frame: frame.time_s)
    if not shots or (land := pixels.region(evidence, shots, "foreground")) is None:
        return None
    means = (cv2.mean(pixels.decode(evidence, s.scene), land.view(np.uint8))[:3] for s in shots)
    shares = np.array([np.array(mean) / (sum(mean) or 1) for mean in means])[:, ::2]
    across, up = _time_axis(evidence), Axis(shares.min() - 0.03, shares.max() + 0.06)
    chart = Chart(across.ticks(_seconds), up.ticks(lambda v: f"{v:.0%}", upright=True))
    for name, values in zip(("red", "blue"), shares.T, strict=True):
        chart.add_line(name, across, up, [shot.time_s for shot in shots], values)
        for shot, value in zip(shots, values, strict=True):
            label = f"{_named(shot)}: {value:.1%} {name}"
            chart.dots.append(Dot(across.x(shot.time_s), up.y(value), label, frame=shot.name))
    samples = evidence.of(SampleEvidence).samples
    starts = [next(run) for _, run in itertools.groupby(samples, lambda sample: sample.season)]
    edges = [*(across.x(start.time_s) for start in starts), 100]
    for start, (left, right) in zip(starts[:_MAX_POINTS], itertools.pairwise(edges), strict=False):
        if start.season:
            chart.bands.append((left, round(right - left, 2), start.season))
    return chart


@dataclass(frozen=True)
class Bar:
    """An action of a timeline. `overruns` if it ends after its phase."""

    label: str
    when: str
    x: float
    width: float
    overruns: bool


def timeline(spec: Any) -> tuple[Chart, list[Bar]] | None:
    """A spec's phases and actions. One that is not valid is drawn as far as it can be read."""
    phases, actions, start = [], [], 0.0
    with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError, OverflowError):
        for phase in spec["timeline"][:_MAX_ACTIONS]:
            end = start + _span(phase["duration"])
            phases.append((start, end, str(phase.get("id", ""))[:_MAX_LABEL]))
            for action in phase.get("actions", ())[:_MAX_ACTIONS]:
                with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):
                    begins = start + _span(action.get("offset", 0))
                    label = f"{action['type']} {', '.join(action['targets'][:6])}"[:_MAX_LABEL]
                    stagger = _span(action.get("stagger", 0))
                    actions.append((label, begins, begins + _span(action["span"]), stagger, end))
            start = end
    if not phases:
        return None
    across = Axis(0, max([phases[-1][1], *(action[2] for action in actions)]))
    chart = Chart(across.ticks(_seconds))
    chart.bands = [(across.x(a), across.x(b - a), name) for a, b, name in phases]
    return chart, [
        Bar(
            label,
            f"{a:g} to {b:g} s" + f", each next {stagger:g} s later" * bool(stagger),
            across.x(a),
            across.x(b - a),
            b > end + 1e-9,
        )
        for label, a, b, stagger, end in actions[:_MAX_ACTIONS]
    ]


def _span(value: Any) -> float:
    if not 0 <= value <= 1e6:
        raise ValueError(f"{value} is no time")
    return round(float(value), 6)


def _time_axis(evidence: Evidence) -> Axis:
    times = [sample.time_s for sample in evidence.of(SampleEvidence).samples]
    return Axis(0, max(times + [frame.time_s for frame in evidence.frames]))


def _seconds(time_s: float) -> str:
    return f"{time_s:g} s"


def _named(frame: Frame) -> str:
    return f"{frame.name} at {frame.time_s:g} s"
