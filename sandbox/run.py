"""One cold run: load the page, step its clock, and take the shots on the way."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from worldseal.sandbox.browser.site import Site, sealable
from worldseal.sandbox.browser.tab import BrowserSetup, Tab, open_tab
from worldseal.sandbox.errors import PageStopped
from worldseal.sandbox.evidence import Box, Frame, Limits, ScriptError
from worldseal.sandbox.phase import announce
from worldseal.sandbox.picture_files import PictureFiles
from worldseal.sandbox.shadows import ShadowRequests
from worldseal.sandbox.shots import EARLY_S, ScheduledCall, Shot, Shots

AfterRun = Callable[["RunningPage"], None]


@dataclass(frozen=True)
class Scouting:
    """What a scout run does for its probes. `note_readers` are by probe name."""

    note_readers: Mapping[str, Callable[[object], object | None]]
    after_run: Sequence[AfterRun]
    # Told of the run so far, if it goes on after the early shots.
    after_early: Callable[["Run"], None] = lambda _: None


@dataclass(frozen=True)
class TakenShot:
    """A shot's pictures, by view."""

    shot: Shot
    pictures: dict[str, bytes]
    canvases: tuple[Box, ...]
    camera_held: bool
    restyled: bool

    def frame(
        self, settings: Shots, pictures: PictureFiles, rerun: "TakenShot | None" = None
    ) -> Frame:
        """It as evidence, with its pictures kept. `rerun` is the same shot in another run."""
        shot, views = self.shot, {"scene": self.pictures["scene"], **self.pictures}
        if rerun:
            views["rerun"] = rerun.pictures["scene"]
        files = pictures.add(shot.name, views)
        return Frame(
            name=shot.name,
            time_s=settings.time_at(shot.step),
            tags=shot.tags,
            canvases=self.canvases,
            follows=shot.follows,
            restyled=self.restyled,
            steady=files.get("steady"),
            camera_held=self.camera_held,
            scene=files["scene"],
            visitor=files.get("visitor"),
            hud=files.get("hud"),
            rerun=files.get("rerun"),
            **dict(shot.fields),
        )


@dataclass
class Run:
    """What a run brought back. `missed` are steps that had to be drawn for a shot and were not,
    and `missed_shadows` those of which only the shadow maps had to be."""

    taken: dict[str, TakenShot] = field(default_factory=dict)
    answers: dict[ScheduledCall, Any] = field(default_factory=dict)
    notes: dict[str, list[Any]] = field(default_factory=dict)  # by probe name
    missed: set[int] = field(default_factory=set)
    missed_shadows: set[int] = field(default_factory=set)
    shadow_requests: list[list[int]] = field(default_factory=list)  # steps, for each shadow
    errors: list[ScriptError] = field(default_factory=list)
    failed_modules: list[str] = field(default_factory=list)
    console: list[str] = field(default_factory=list)
    drew: bool = False
    stopped_dead: bool = False  # it ended at the early shots, under `stop_dead`
    lacks_webgpu: bool = False
    webgpu_device: bool = False  # it asked a fake adapter for a device
    webgpu_submitted: bool = False  # and gave that work to do
    uses_smil: bool = False
    skipped_off_screen: int | None = None  # the first step in which such a draw was skipped
    heaviest: int = 0  # the most vertices drawn in one step

    @property
    def complete(self) -> bool:
        """Whether all that its shots depend on was drawn."""
        return not (self.missed or self.missed_shadows)


@dataclass(frozen=True)
class Runner:
    """Makes the cold runs of one trial."""

    setup: BrowserSetup
    limits: Limits
    settings: Shots
    site: Site
    seed: str
    shadows: ShadowRequests = field(default_factory=ShadowRequests)

    def run(
        self,
        shots: Sequence[Shot],
        draw: Collection[int],
        *,
        scout: Scouting | None = None,
        calls: Sequence[ScheduledCall] = (),
    ) -> Run:
        """Take the shots, drawing their steps and those in `draw`, and make the calls.

        A scout goes on to the horizon and takes notes, unless a shot shows that it must be redone.
        Its shots end with the early ones if the page has drawn nothing by then. Under `stop_dead`
        it ends there altogether, if the page has thrown and has nothing left to do.
        `after_run` comes after the report, so what it provokes is not held against the page.
        """
        finished: Run | None = None
        last_early = self.settings.step_at(EARLY_S[-1])
        try:
            with self.open(draw, scout, calls) as page:
                page.shade = self.shadows.needed_for({*draw, *(shot.step for shot in shots)})
                for shot in sorted(shots, key=lambda shot: shot.step):
                    page.take(shot)
                    page.run.missed -= set(draw)
                    if not scout or shot.step < last_early:
                        continue
                    if shot.step == last_early and "early" in shot.tags:
                        page.run.stopped_dead = self.settings.stop_dead and page.is_dead
                        if page.run.complete and not page.run.stopped_dead:
                            scout.after_early(page.run)
                    if page.run.stopped_dead or not (page.run.complete and page.run.drew):
                        break
                if scout and page.run.complete and not page.run.stopped_dead:
                    page.go_to(self.settings.step_at(self.settings.horizon_s))
                run = page.report()
                self.shadows.learn(run.shadow_requests, run.missed_shadows)
                if scout and scout.after_run and run.complete:
                    page.tab.check_rasteriser()
                    finished = run
                    for after_run in scout.after_run:
                        after_run(page)
        except PageStopped:
            if finished is None:
                raise
        return finished or run

    @contextmanager
    def open(
        self,
        draw: Collection[int] = (),
        scout: Scouting | None = None,
        calls: Sequence[ScheduledCall] = (),
    ) -> Iterator["RunningPage"]:
        """The page, loaded in a sandbox of its own with its clock at zero."""
        announce("loading the page")
        followed = scout is not None
        with open_tab(self.setup, self.limits, self.settings, self.site, followed=followed) as tab:
            tab.load(self.seed, draw=0 in draw, probes=self.settings.probe_names())
            tab.uncaught.stamp(0)
            yield RunningPage(tab, self.settings, draw, scout, calls)


class RunningPage:
    """A loaded page whose clock moves only when asked. Between steps, `tab` can send it input."""

    def __init__(
        self,
        tab: Tab,
        settings: Shots,
        draw: Collection[int],
        scout: Scouting | None,
        calls: Sequence[ScheduledCall],
    ) -> None:
        self.tab, self.step = tab, 0
        self._settings, self._rate = settings, settings.steps_per_second
        self._draw = set(draw)
        self.shade: set[int] = set()  # the steps in which to draw the shadow maps alone
        self._calls = sorted(calls, key=lambda call: (call.step, call.after_shot))
        self._note_readers = scout.note_readers if scout else {}
        self.is_dead = False  # at the last shot it had thrown, and had nothing left to do
        self.run = Run(notes={probe: [] for probe in self._note_readers})

    def go_to(self, step: int, staging: dict[str, object] | None = None) -> None:
        """Move the clock to this step, making the calls that are due on the way."""
        self._make_calls(step, staging or {}, after_shot=False)
        self._advance(step, staging or {})

    def wait(self, seconds: float) -> None:
        """Let this much of the page's time pass."""
        self.go_to(self.step + self._settings.step_at(seconds))

    def take(self, shot: Shot) -> TakenShot:
        """Go to the shot's step, draw it, and take its pictures."""
        self._draw.add(shot.step)
        self.go_to(shot.step, shot.staging)
        announce(f"drawing frame {len(self.run.taken) + 1}, at {self.step / self._rate:.0f} s")
        tab = self.tab
        state = tab.control("present")
        self.run.drew = bool(state["drew"])
        self.run.skipped_off_screen = state["skippedOffScreen"]
        awaits_more = tab.awaits_requests() or any(call.is_input for call in self._calls)
        self.is_dead = bool(tab.uncaught.is_final and state["idle"] and not awaits_more)
        self.run.missed.update(int(step) for step in state["missed"])
        self.run.missed_shadows.update(int(step) for step in state["missedShadows"])
        names, pictures = (shot.name, shot.follows), {}

        def show(view: str) -> tuple[tuple[Box, ...], bool]:
            shown = tab.control("show", view, self._settings.scene == "three", *names)
            return tuple(Box(**box) for box in shown["boxes"]), bool(shown["restyled"])

        for view in ("visitor", "hud", "scene") if shot.as_visitor else ("scene",):
            canvases, restyled = show(view)
            pictures[view] = tab.screenshot()
        first = self.run.taken.get(shot.follows or "")
        if restyled and first and first.canvases and show("steady")[0] == first.canvases:
            pictures["steady"] = tab.screenshot()
        show("visitor")
        tab.devtools.watchdog.progress()
        self._make_calls(shot.step, shot.staging, after_shot=True)
        taken = TakenShot(shot, pictures, canvases, bool(state["cameraHeld"]), restyled)
        self.run.taken[shot.name] = taken
        return taken

    def report(self) -> Run:
        """The run, with the page's errors and console so far. No more notes are taken."""
        report, run = self.tab.control("report"), self.run
        self._note_readers = {}
        run.errors = self.tab.uncaught.errors()
        run.failed_modules = [sealable(str(url)) for url in report["failedModules"]]
        run.console = [sealable(str(line)) for line in report["console"]]
        run.drew = bool(report["drew"])
        run.lacks_webgpu = bool(report["lacksWebGPU"])
        run.webgpu_device = bool(report["webgpu"]["device"])
        run.webgpu_submitted = bool(report["webgpu"]["submitted"])
        run.uses_smil = bool(report["usesSmil"])
        run.skipped_off_screen = report["skippedOffScreen"]
        run.heaviest = int(report["heaviest"])
        run.shadow_requests = [sorted(map(int, steps)) for steps in report["shadowRequests"]]
        return run

    def _make_calls(self, step: int, staging: dict[str, object], *, after_shot: bool) -> None:
        calls = self._calls
        while calls and (calls[0].step, calls[0].after_shot) <= (step, after_shot):
            call = calls.pop(0)
            self._advance(call.step, staging)
            if call.is_input:
                self.tab.send_input(call.control, **dict(call.arguments))
            else:
                self.run.answers[call] = self.tab.control(call.control, *call.arguments)
            self.tab.devtools.watchdog.progress()

    def _advance(self, target: int, staging: dict[str, object]) -> None:
        """Loads finish at the same steps in every run, wherever its shots fall."""
        while self.step < target:
            doing = "watching" if self._note_readers else "running"
            second, horizon_s = self.step // self._rate, self._settings.horizon_s
            # A run with input may last longer than the horizon.
            announce(f"{doing}, at {second}{f' of {horizon_s:g}' * (second <= horizon_s)} s")
            stop = self._next_stop()
            to = min(target, stop)
            order = {
                "to": to,
                "full": to == stop,
                "draw": [step for step in range(self.step + 1, to + 1) if step in self._draw],
                "shade": [step for step in range(self.step + 1, to + 1) if step in self.shade],
                "notesEvery": self._rate // 2 if self._note_readers else 0,
                "staging": staging,
            }
            reply = self.tab.control("advance", order)
            self.step = max(self.step + 1, int(reply["step"]))
            for probe, read in self._note_readers.items():
                sent = (raw for raw in reply["notes"] if isinstance(raw, dict) and probe in raw)
                notes = (read(raw[probe]) for raw in sent)
                self.run.notes[probe] += (note for note in notes if note is not None)
            if reply["busy"] or self.step == stop:
                self.tab.finish_loads(busy=reply["busy"])
            self.tab.uncaught.stamp(round(stop / self._rate, 3))
            self.tab.devtools.watchdog.progress()

    def _next_stop(self) -> int:
        """Ten times a second while a page starts, then less often: each stop costs a round trip."""
        seconds = self.step / self._rate
        every = self._rate // (10 if seconds < 2 else 2 if seconds < 30 else 1)
        return (self.step // every + 1) * every
