"""One cold run: load the page, step its clock, and take the shots on the way."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from worldseal.sandbox.errors import PageStopped
from worldseal.sandbox.evidence import Box, Limits, ScriptError
from worldseal.sandbox.shots import Errand, Notes, Shot, Shots
from worldseal.sandbox.site import Site, steady
from worldseal.sandbox.tab import Rig, Tab, open_tab

# Gets the tab, and a function that lets so many seconds pass.
Finale = Callable[[Tab, Callable[[float], None]], None]


@dataclass(frozen=True)
class Taken:
    """A shot's pictures, by view."""

    shot: Shot
    pictures: dict[str, bytes]
    canvases: tuple[Box, ...]
    camera_held: bool
    restyled: bool


@dataclass
class Run:
    """What a run brought back. `missed` are steps that had to be drawn for a shot and were not."""

    taken: dict[str, Taken] = field(default_factory=dict)
    answers: dict[Errand, Any] = field(default_factory=dict)
    notes: list[Notes] = field(default_factory=list)
    missed: set[int] = field(default_factory=set)
    errors: list[ScriptError] = field(default_factory=list)
    failed_modules: list[str] = field(default_factory=list)
    console: list[str] = field(default_factory=list)
    drew: bool = False
    lacks_webgpu: bool = False
    skipped_off_screen: int | None = None  # the first step in which such a draw was skipped
    heaviest: int = 0  # the most vertices drawn in one step


@dataclass(frozen=True)
class Runner:
    """Makes the cold runs of one trial."""

    rig: Rig
    limits: Limits
    settings: Shots
    site: Site
    seed: str

    def run(
        self,
        shots: Sequence[Shot],
        draw: Collection[int],
        *,
        scout: bool = False,
        errands: Sequence[Errand] = (),
        finale: Finale | None = None,
    ) -> Run:
        """Take the shots, drawing their steps and those in `draw`, and do the errands.

        A scout goes on to the horizon and takes notes, unless a shot shows that it must be redone.
        The finale comes after the run's report, so what it provokes is not held against the page.
        """
        result, reported = Run(), False
        try:
            with open_tab(self.rig, self.limits, self.settings, self.site) as tab:
                steps = _Stepper(tab, self.settings, {*draw, *(s.step for s in shots)}, scout)
                tab.load(self.seed, draw=0 in draw)
                tab.uncaught.stamp(0)
                steps.errands = sorted(errands, key=lambda errand: errand.step)
                for shot in sorted(shots, key=lambda shot: shot.step):
                    steps.go_to(shot.step, shot.staging)
                    result.taken[shot.name] = self._take(tab, shot, result)
                result.missed -= set(draw)
                if scout and not result.missed:
                    steps.go_to(self.settings.step_at(self.settings.horizon_s), {})
                self._report(tab, steps, result)
                if finale and not result.missed:
                    tab.check_rasteriser()
                    reported = True
                    finale(tab, lambda seconds: steps.go_on(self.settings.step_at(seconds)))
        except PageStopped:
            if not reported:
                raise
        return result

    def _report(self, tab: Tab, steps: "_Stepper", result: Run) -> None:
        report = tab.control("report")
        result.notes = list(steps.notes)
        result.answers = steps.answers
        result.errors = tab.uncaught.errors()
        result.failed_modules = [steady(str(url)) for url in report["failedModules"]]
        result.console = [steady(str(line)) for line in report["console"]]
        result.drew = bool(report["drew"])
        result.lacks_webgpu = bool(report["lacksWebGPU"])
        result.skipped_off_screen = report["skippedOffScreen"]
        result.heaviest = int(report["heaviest"])

    def _take(self, tab: Tab, shot: Shot, result: Run) -> Taken:
        state = tab.control("present")
        result.missed.update(int(step) for step in state["missed"])
        names, pictures = (shot.name, shot.follows), {}

        def show(view: str) -> tuple[tuple[Box, ...], bool]:
            shown = tab.control("show", view, self.settings.scene == "three", *names)
            return tuple(Box(**box) for box in shown["boxes"]), bool(shown["restyled"])

        for view in ("visitor", "hud", "scene") if shot.as_visitor else ("scene",):
            canvases, restyled = show(view)
            pictures[view] = tab.screenshot()
        first = result.taken.get(shot.follows or "")
        if restyled and first and first.canvases and show("steady")[0] == first.canvases:
            pictures["steady"] = tab.screenshot()
        show("visitor")
        tab.devtools.watchdog.progress()
        return Taken(shot, pictures, canvases, bool(state["cameraHeld"]), restyled)


class _Stepper:
    """Moves the clock. Loads finish at the same steps in every run, wherever its shots fall."""

    def __init__(self, tab: Tab, settings: Shots, draw: set[int], take_notes: bool) -> None:
        self._tab = tab
        self._rate = settings.steps_per_second
        self._draw = sorted(draw)
        self._notes_every = self._rate // 2 if take_notes else 0
        self._step = 0
        self.notes: list[Notes] = []
        self.errands: list[Errand] = []
        self.answers: dict[Errand, Any] = {}

    def go_to(self, target: int, staging: dict[str, object]) -> None:
        while self.errands and self.errands[0].step <= target:
            errand = self.errands.pop(0)
            self._advance(errand.step, staging)
            self.answers[errand] = self._tab.control(errand.control, *errand.arguments)
            self._tab.devtools.watchdog.progress()
        self._advance(target, staging)

    def go_on(self, steps: int) -> None:
        self._notes_every = 0
        self._advance(self._step + steps, {})

    def _advance(self, target: int, staging: dict[str, object]) -> None:
        while self._step < target:
            stop = self._next_stop()
            to = min(target, stop)
            order = {
                "to": to,
                "full": to == stop,
                "draw": [step for step in self._draw if self._step < step <= to],
                "notesEvery": self._notes_every,
                "staging": staging,
            }
            reply = self._tab.control("advance", order)
            self._step = max(self._step + 1, int(reply["step"]))
            self.notes += filter(None, map(Notes.read, reply["notes"]))
            if reply["busy"] or self._step == stop:
                self._tab.finish_loads(busy=reply["busy"])
            self._tab.uncaught.stamp(round(stop / self._rate, 3))
            self._tab.devtools.watchdog.progress()

    def _next_stop(self) -> int:
        """Ten times a second while a page starts, then less often: each stop costs a round trip."""
        seconds = self._step / self._rate
        every = self._rate // (10 if seconds < 2 else 2 if seconds < 30 else 1)
        return (self._step // every + 1) * every
