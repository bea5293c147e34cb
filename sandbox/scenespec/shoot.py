"""Drawing a spec in the sandbox, and sampling its world transforms."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup, Tab, open_tab
from worldseal.sandbox.errors import InfrastructureError, PageStopped
from worldseal.sandbox.evidence import Box, Evidence, Frame, Limits
from worldseal.sandbox.picture_files import PictureFiles
from worldseal.sandbox.recording import Recording
from worldseal.sandbox.scenespec import pages
from worldseal.sandbox.scenespec.expansion import chance, expand
from worldseal.sandbox.scenespec.model import SceneSpec
from worldseal.sandbox.shots import Shots

_PAIR_S = 1
_REDRAWN = 2
_DEFAULT_FRAMES = 7


class Theatre:
    """The runtime, loaded in one cold sandbox."""

    def __init__(self, tab: Tab, site: Site) -> None:
        self.site = site
        self._tab = tab

    def open(self, spec: SceneSpec) -> None:
        """Build a spec's scene."""
        self._tab.call("theatre.open", expand(spec))

    def draw(self, time_s: float) -> bytes:
        """The scene at an instant, as a PNG."""
        self._tab.call("theatre.draw", time_s)
        return self._picture()

    def labels(self) -> bytes:
        """The instant that was drawn last, with each body in the colour of its number."""
        self._tab.call("theatre.drawLabels")
        return self._picture()

    def without_scene(self) -> bytes:
        """The page behind the canvas."""
        self._tab.control("show", "hud", False)
        picture = self._picture()
        self._tab.control("show", "visitor", False)
        return picture

    def record(self, spec: SceneSpec, times_s: list[float], labels: dict[str, str]) -> Recording:
        """The open scene's tracks at these instants."""
        tracks = json.loads(self._tab.call("theatre.record", times_s))
        phases_s = tuple(phase.duration for phase in spec.timeline)
        return Recording(phases_s=phases_s, times_s=tuple(times_s), labels=labels, **tracks)

    def _picture(self) -> bytes:
        picture = self._tab.screenshot()
        self._tab.devtools.watchdog.progress()
        return picture


@contextmanager
def open_theatre(
    setup: BrowserSetup, settings: Shots, limits: Limits, *, paced: bool = False
) -> Iterator[Theatre]:
    """A fresh sandbox with the runtime in it. An error in that page is our fault."""
    site = Site(pages.stage(), setup.mirror, len(pages.LIBRARIES))
    with open_tab(setup, limits, settings, site, paced=paced) as tab:
        try:
            tab.load("scenespec", draw=True)
        except PageStopped as stopped:
            raise InfrastructureError(
                f"the SceneSpec runtime did not load ({stopped})"
            ) from stopped
        tab.uncaught.stamp(0)
        causes = [error.message for error in tab.uncaught.errors()]
        causes += [f"{load.url}: {load.outcome}" for load in site.requests() if not load.blake3]
        if causes:
            raise InfrastructureError(f"the SceneSpec runtime did not load: {'; '.join(causes)}")
        yield Theatre(tab, site)


def frame_times(settings: Shots) -> dict[str, float]:
    """The instants that are drawn, by name and in order: the task's, or else an even spread."""
    spread = {
        f"spread-{number}": round(settings.horizon_s * number / _DEFAULT_FRAMES, 3)
        for number in range(1, _DEFAULT_FRAMES + 1)
    }
    return dict(sorted((settings.at_s or spread).items(), key=lambda item: item[1]))


def sample_times(settings: Shots, seed: str) -> list[float]:
    """Every half second, and one instant within each step, which the seed picks.

    A spec cannot know those, so no motion can be right only where it is measured.
    """
    rate, horizon_s = settings.steps_per_second, settings.horizon_s
    picked = ((step + chance(seed, step)) / rate for step in range(int(horizon_s * rate)))
    fixed = (half / 2 for half in range(int(2 * horizon_s) + 1))
    return sorted({round(time_s, 4) for time_s in (*picked, *fixed, horizon_s)})


def shoot(
    setup: BrowserSetup, spec: SceneSpec, seed: str, settings: Shots, limits: Limits
) -> Evidence:
    """Draw and sample a spec, then build its scene anew and draw two of its frames again."""
    # Some releases of Chromium hang in an unpaced screenshot, which must not count as a breach.
    with suppress(PageStopped):
        return _shoot(setup, spec, seed, settings, limits, paced=False)
    try:
        return _shoot(setup, spec, seed, settings, limits, paced=True)
    except PageStopped as stopped:
        if stopped.breach in ("stall", "cpu", "memory"):
            return Evidence(limits=limits, breach=stopped.breach, flaws=())
        raise InfrastructureError(f"the SceneSpec runtime stopped ({stopped})") from stopped


def _shoot(
    setup: BrowserSetup, spec: SceneSpec, seed: str, settings: Shots, limits: Limits, *, paced: bool
) -> Evidence:
    with open_theatre(setup, settings, limits, paced=paced) as theatre:
        evidence = perform(theatre, spec, seed, settings, limits)
        theatre.open(spec)
        last = list(frame_times(settings).items())[-_REDRAWN:]
        again = {name: theatre.draw(time_s) for name, time_s in last}
    # A spec has no randomness and no clock, so a difference can only be our fault.
    if any(evidence.pictures[evidence.frame(name).scene] != png for name, png in again.items()):
        raise InfrastructureError("the SceneSpec runtime drew one instant in two ways")
    frames = tuple(
        frame.model_copy(update={"rerun": frame.scene}) if frame.name in again else frame
        for frame in evidence.frames
    )
    return evidence.model_copy(update={"frames": frames, "rerun_is_cold": False})


def perform(
    theatre: Theatre, spec: SceneSpec, seed: str, settings: Shots, limits: Limits
) -> Evidence:
    """The evidence of one run."""
    pictures = PictureFiles()
    frames: list[Frame] = []
    labels: dict[str, str] = {}
    theatre.open(spec)
    for name, time_s in frame_times(settings).items():
        views = {"scene": theatre.draw(time_s), "labels": theatre.labels()}
        files = pictures.add(name, views if frames else {**views, "hud": theatre.without_scene()})
        scene, labels[name], hud = files["scene"], files["labels"], files.get("hud")
        paired = frames and round(time_s - frames[-1].time_s, 6) <= _PAIR_S
        frames.append(
            Frame(
                name=name,
                time_s=time_s,
                tags=("fixed",),
                canvases=(Box(x=0, y=0, width=settings.width, height=settings.height),),
                scene=scene,
                visitor=scene,  # the page is its canvas
                hud=hud or frames[0].hud,
                follows=frames[-1].name if paired else None,
            )
        )
    return Evidence(
        limits=limits,
        requests=theatre.site.requests(),
        drew=True,
        frames=tuple(frames),
        flaws=(),
        recording=theatre.record(spec, sample_times(settings, seed), labels),
        pictures=pictures.files,
    )
