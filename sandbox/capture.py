"""Scout, then shoot: the cold runs of one trial, and the evidence made from them."""

from collections.abc import Sequence
from dataclasses import replace

from worldseal.sandbox.canary import draw_canary
from worldseal.sandbox.errors import PageStopped
from worldseal.sandbox.evidence import Evidence, Frame, Limits
from worldseal.sandbox.run import Finale, Run, Runner
from worldseal.sandbox.shots import Errand, Shot, Shots, choose, early_shots, samples
from worldseal.sandbox.site import Site
from worldseal.sandbox.survey.expedition import Expedition
from worldseal.sandbox.tab import Rig

_MAX_RUNS = 4
_MAX_CONSOLE_LINES = 40
# A page that draws only every few steps gets that many drawn before each shot.
_MAX_LAG_STEPS = 4
# A page whose frames build on earlier ones gets this many, or all if it is light and brief.
_LEAD_IN_STEPS = 30
_LIGHT_VERTICES, _BRIEF_STEPS = 100_000, 1800


def capture(rig: Rig, source: bytes, seed: str, settings: Shots, limits: Limits) -> Evidence:
    """Run a page and return what it showed. Raises InfrastructureError when the fault is ours."""
    suspect = False
    while True:
        site = Site(source, rig.mirror, limits.requests)
        try:
            return _scout_and_shoot(Runner(rig, limits, settings, site, seed))
        except PageStopped as stopped:
            # A crash or a hang is the page's only if it comes again while the canary passes.
            if stopped.breach in ("crash", "hang"):
                draw_canary(rig)
                if not suspect:
                    suspect = True
                    continue
            return Evidence(limits=limits, breach=stopped.breach)


def _scout_and_shoot(runner: Runner) -> Evidence:
    settings = runner.settings
    survey = Expedition(settings, settings.atlas) if settings.atlas else None
    early = early_shots(settings)
    draw: set[int] = set()
    glimpses = [replace(shot, as_visitor=False) for shot in early]
    errands, finale = (survey.scouting(), survey.navigator) if survey else ([], None)
    scout = _until_complete(runner, glimpses, draw, errands, scout=True, finale=finale)
    later = choose(settings, scout.notes) if scout.drew else []
    tour = survey.plan(scout, early + later) if survey else []
    errands = survey.shooting() if survey else []

    lags = {shot.step - step for shot in early for step in draw}
    if lag := max((lag for lag in lags if 0 < lag <= _MAX_LAG_STEPS), default=0):
        draw |= _lead_in(later + tour, lag)
    if scout.skipped_off_screen is not None:
        # Drawing more than the scout did shows whether frames build on those that it skipped.
        draw |= _lead_in(early[:1], _MAX_LAG_STEPS + 1)
    shots = early + later + tour
    shoot = _until_complete(runner, shots, draw, errands)

    horizon = settings.step_at(settings.horizon_s)
    light = max(scout.heaviest, shoot.heaviest) <= _LIGHT_VERTICES and horizon <= _BRIEF_STEPS
    rerun, lead_in = scout, 0
    every = set(range(early[-1].step + 1))
    if not _agree(scout, shoot, early):
        first, second = (runner.run(early, every) for _ in range(2))
        if _agree(first, second, early):  # so our skipping was at fault
            rerun, lead_in = first, _LEAD_IN_STEPS
    elif light and _builds_up_later(runner, scout, early[0]):
        rerun, lead_in = runner.run(early, every), _LEAD_IN_STEPS
    if lead_in:
        whole = _drawing_everything(runner, shots, errands) if light else None
        draw |= every | _lead_in(later, lead_in)
        shoot = whole or _until_complete(runner, shots, draw, errands)
        lead_in = horizon if whole else lead_in
    evidence = _evidence(runner, scout, rerun, shoot, lead_in)
    if survey is None:
        return evidence
    found, pictures = survey.conclude(shoot, evidence.frames, evidence.pictures)
    return evidence.model_copy(update={"survey": found, "pictures": evidence.pictures | pictures})


def _builds_up_later(runner: Runner, scout: Run, tested: Shot) -> bool:
    """Whether frames build on earlier ones, in a page that began too late for `tested` to tell."""
    start, lag = scout.skipped_off_screen, _MAX_LAG_STEPS + 1
    if start is None or start + lag < tested.step:
        return False
    probe = [Shot("probe", start + 2 * lag, ())]
    runs = (_until_complete(runner, probe, draw, ()) for draw in (set(), _lead_in(probe, lag)))
    return not _agree(next(runs), next(runs), probe)


def _drawing_everything(
    runner: Runner, shots: Sequence[Shot], errands: Sequence[Errand]
) -> Run | None:
    """A run that skips nothing, or None if it takes too long: it was we who asked for it."""
    try:
        return runner.run(shots, range(max(shot.step for shot in shots) + 1), errands=errands)
    except PageStopped as stopped:
        if stopped.breach != "cpu":
            raise
    return None


def _until_complete(
    runner: Runner,
    shots: Sequence[Shot],
    draw: set[int],
    errands: Sequence[Errand],
    *,
    scout: bool = False,
    finale: Finale | None = None,
) -> Run:
    """Run again, adding to `draw`, while a skipped draw turns out to have been needed."""
    for _ in range(_MAX_RUNS - 1):
        run = runner.run(shots, draw, scout=scout, errands=errands, finale=finale)
        if not run.missed:
            return run
        draw |= run.missed
    draw |= set(range(max(shot.step for shot in shots) + 1))
    return runner.run(shots, draw, scout=scout, errands=errands, finale=finale)


def _lead_in(shots: Sequence[Shot], steps: int) -> set[int]:
    return {step for shot in shots for step in range(max(0, shot.step - steps), shot.step)}


def _agree(one: Run, other: Run, shots: Sequence[Shot]) -> bool:
    return all(
        one.taken[shot.name].pictures["scene"] == other.taken[shot.name].pictures["scene"]
        for shot in shots
    )


def _evidence(runner: Runner, scout: Run, rerun: Run, shoot: Run, lead_in: int) -> Evidence:
    names: dict[bytes, str] = {}  # equal pictures are kept once
    frames = []
    for name, taken in shoot.taken.items():
        views = {"scene": taken.pictures["scene"], **taken.pictures}
        if name in rerun.taken:
            views["rerun"] = rerun.taken[name].pictures["scene"]
        files = {
            view: names.setdefault(png, f"{name}.png" if view == "scene" else f"{name}.{view}.png")
            for view, png in views.items()
        }
        shot = taken.shot
        frames.append(
            Frame(
                name=name,
                time_s=runner.settings.time_at(shot.step),
                tags=shot.tags,
                canvases=taken.canvases,
                follows=shot.follows,
                restyled=taken.restyled,
                steady=files.get("steady"),
                camera_held=taken.camera_held,
                season=shot.season,
                sun_height=shot.sun_height,
                scene=files["scene"],
                visitor=files.get("visitor"),
                hud=files.get("hud"),
                rerun=files.get("rerun"),
            )
        )
    return Evidence(
        limits=runner.limits,
        errors=tuple(scout.errors or shoot.errors),
        failed_modules=tuple(scout.failed_modules),
        requests=runner.site.requests(),
        console=tuple(dict.fromkeys(scout.console + shoot.console))[:_MAX_CONSOLE_LINES],
        drew=scout.drew,
        lacks_webgpu=scout.lacks_webgpu,
        lead_in_steps=lead_in,
        samples=samples(runner.settings, scout.notes),
        frames=tuple(frames),
        pictures={name: png for png, name in names.items()},
    )
