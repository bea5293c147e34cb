"""Scout, then shoot: the cold runs of one trial, and the evidence made from them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from worldseal.sandbox.browser.canary import draw_canary
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.errors import PageStopped
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.picture_files import PictureFiles
from worldseal.sandbox.probes import find_class
from worldseal.sandbox.probes.base import Probe
from worldseal.sandbox.repacking import repacked
from worldseal.sandbox.run import Run, Runner, Scouting
from worldseal.sandbox.shots import EARLY_S, ScheduledCall, Shot, Shots
from worldseal.sandbox.side_runs import SideRuns

_MAX_RUNS = 4
_MAX_CONSOLE_LINES = 40
# A page that draws only every few steps gets that many drawn before each shot.
_MAX_LAG_STEPS = 4
# A page whose frames build on earlier ones gets this many, or all if it is light and brief.
_LEAD_IN_STEPS = 30
_LIGHT_VERTICES, _BRIEF_STEPS = 100_000, 1800


def capture(
    setup: BrowserSetup, source: bytes, seed: str, settings: Shots, limits: Limits
) -> Evidence:
    """Run a page and return what it showed. Raises InfrastructureError when the fault is ours."""
    retried = False
    while True:
        site = Site(source, setup.mirror, limits.requests, settings.libraries)
        try:
            if evidence := _scout_and_shoot(Runner(setup, limits, settings, site, seed)):
                return evidence
            setup = replace(setup, smil=True)
        except PageStopped as stopped:
            # These are blamed on the page only if they recur and the canary passes.
            if stopped.breach in ("crash", "hang", "interference"):
                draw_canary(setup)
                if not retried:
                    retried = True
                    continue
            return Evidence(limits=limits, breach=stopped.breach)


def _probe_class(name: str) -> type[Probe[Any]]:
    """Imported when a task first needs it, since some probes load large libraries."""
    found: type[Probe[Any]] | None = find_class(name, "probe", Probe)
    assert found, f"the probe {name} has no probe.py"
    return found


def _scout_and_shoot(runner: Runner) -> Evidence | None:
    """None if the page turns out to need SMIL, and the browser was started without it."""
    settings = runner.settings
    names = sorted(settings.probe_names())
    probes = {name: _probe_class(name)(settings, runner.seed) for name in names}
    early = _early_shots(settings)
    draw: set[int] = set()
    with SideRuns(runner) as side:
        finish_own_runs = side.begin(partial(_own_runs, probes.values()), "giving input")
        repeat = _Repeat(side, draw)
        scout = _scout(runner, probes, draw, repeat.begin)
        if scout.uses_smil and not runner.setup.smil:
            return None
        has_more_to_show = scout.drew and not scout.stopped_dead
        chosen = _choose(settings, probes.values(), scout) if has_more_to_show else []
        extra: list[Shot] = []
        for probe in probes.values():
            extra += probe.extra_shots(scout, early + chosen + extra)
        calls = [call for probe in probes.values() for call in probe.shoot_calls(early + chosen)]
        shoot, rerun, lead_in = _shoot(runner, scout, chosen, extra, draw, calls, repeat)
        finish_own_runs()

    evidence = _evidence(runner, scout, rerun, shoot, lead_in)
    frames = list(evidence.frames)  # a probe's own frames are not shown to the other probes
    for probe in probes.values():
        found = probe.conclude(runner, scout, shoot, evidence)
        frames += found.frames
        general = {
            "pictures": {**evidence.pictures, **found.pictures},
            "errors": evidence.errors or tuple(found.errors),
            "requests": runner.site.requests(),
            "recording": found.recording or evidence.recording,
        }
        parts = found.fields if isinstance(found.fields, list) else [found.fields]
        fields = {name: value for part in parts for name, value in part}
        evidence = evidence.model_copy(update=fields | general)
    pictures = repacked(evidence.pictures)
    return evidence.model_copy(update={"frames": tuple(frames), "pictures": pictures})


def _own_runs(probes: Collection[Probe[Any]], runner: Runner) -> None:
    for probe in probes:
        probe.make_own_runs(runner)


class _Repeat:
    """The first second once more, for a scout that takes all the shots itself.

    Only such a scout takes the second early shot as a visitor, and it calls `begin` just after.
    """

    finish: Callable[[], Run]

    def __init__(self, side: SideRuns, draw: set[int]) -> None:
        self._side, self._draw = side, draw

    def begin(self, scout: Run) -> None:
        draw, skipped = set(self._draw), scout.skipped_off_screen

        def repeat(runner: Runner) -> Run:
            shots = _early_scenes(runner.settings)
            return _until_complete(runner, shots, draw | _lead_in_for_comparing(shots, skipped), ())

        self.finish = self._side.begin(repeat, "running it again")


def _scout(
    runner: Runner,
    probes: dict[str, Probe[Any]],
    draw: set[int],
    begin_repeat: Callable[[Run], None],
) -> Run:
    """The run that takes notes to the horizon, and on its way the shots that can be foreseen."""
    settings, each = runner.settings, probes.values()
    scouting = Scouting(
        note_readers={name: probe.read_note for name, probe in probes.items()},
        after_run=[probe.after_run for probe in each if probe.after_run],
    )
    calls = [call for probe in each for call in probe.scout_calls()]
    if not any(probe.shoots_apart for probe in each):
        likely = _early_shots(settings) + _choose(settings, each, Run())
        all_calls = calls + [call for probe in each for call in probe.shoot_calls(likely)]
        shooting = replace(scouting, after_early=begin_repeat)
        while True:
            run = runner.run(likely, draw, scout=shooting, calls=all_calls)
            if run.complete:
                return run
            draw |= run.missed
            if run.missed != {0}:  # it needs more than what it draws as it loads
                break
    return _until_complete(runner, _early_scenes(settings), draw, calls, scouting)


def _choose(settings: Shots, probes: Collection[Probe[Any]], scout: Run) -> list[Shot]:
    return [shot for probe in probes for shot in probe.choose_shots(scout)] + [
        Shot(name, settings.step_at(time_s), ("fixed",), as_visitor=True)
        for name, time_s in settings.at_s.items()
    ]


def _runs_with_webgpu(runner: Runner, without: Run) -> bool:
    """Whether a page that found no WebGPU adapter uses a fake one, and then raises no error."""
    setup = replace(runner.setup, fake_webgpu=True)
    try:
        with replace(runner, setup=setup).open() as page:
            page.wait(runner.settings.horizon_s)
            run = page.report()
    except PageStopped:
        return False
    uses_it = run.webgpu_submitted or (run.webgpu_device and bool(without.errors))
    return uses_it and not (run.errors or run.failed_modules)


def _early_shots(settings: Shots) -> list[Shot]:
    """The two instants that both cold runs draw."""
    first = Shot("early-1", settings.step_at(EARLY_S[0]), ("early",))
    step = settings.step_at(EARLY_S[1])
    return [first, Shot("early-2", step, ("early",), as_visitor=True, follows=first.name)]


def _early_scenes(settings: Shots) -> list[Shot]:
    return [replace(shot, as_visitor=False) for shot in _early_shots(settings)]


def _shoot(
    runner: Runner,
    scout: Run,
    chosen: list[Shot],
    extra: list[Shot],
    draw: set[int],
    calls: Sequence[ScheduledCall],
    repeat: _Repeat,
) -> tuple[Run, Run, int]:
    """The run that took the shots, another to compare it with, and the steps of lead-in drawn."""
    settings, early = runner.settings, _early_shots(runner.settings)
    lags = {shot.step - step for shot in early for step in draw}
    if lag := max((lag for lag in lags if 0 < lag <= _MAX_LAG_STEPS), default=0):
        draw |= _lead_in(chosen + extra, lag)
    draw |= _lead_in_for_comparing(early, scout.skipped_off_screen)
    shots = early + chosen + extra
    scouted = {name: taken for name, taken in scout.taken.items() if taken.shot in shots}
    if len(scouted) < len(shots):
        shoot, rerun = _until_complete(runner, shots, draw, calls), scout
    else:
        shoot = replace(scout, taken=scouted)
        failed = scout.errors or scout.failed_modules
        if scout.stopped_dead or (settings.stop_dead and failed and not scout.drew):
            return shoot, Run(), 0
        rerun = repeat.finish()

    horizon = settings.step_at(settings.horizon_s)
    light = max(rerun.heaviest, shoot.heaviest) <= _LIGHT_VERTICES and horizon <= _BRIEF_STEPS
    lead_in = 0
    every = set(range(early[-1].step + 1))
    if not _agree(rerun, shoot, early):
        first, second = (runner.run(early, every) for _ in range(2))
        if _agree(first, second, early):  # so our skipping was at fault
            rerun, lead_in = first, _LEAD_IN_STEPS
    elif light and _builds_up_later(runner, scout, early[0]):
        rerun, lead_in = runner.run(early, every), _LEAD_IN_STEPS
    if lead_in:
        whole = _drawing_everything(runner, shots, calls) if light else None
        draw |= every | _lead_in(chosen, lead_in)
        shoot = whole or _until_complete(runner, shots, draw, calls)
        lead_in = horizon if whole else lead_in
    return shoot, rerun, lead_in


def _builds_up_later(runner: Runner, scout: Run, tested: Shot) -> bool:
    """Whether frames build on earlier ones, in a page that began too late for `tested` to tell."""
    start, lag = scout.skipped_off_screen, _MAX_LAG_STEPS + 1
    if start is None or start + lag < tested.step:
        return False
    shots = [Shot("later", start + 2 * lag, ())]
    runs = (_until_complete(runner, shots, draw, ()) for draw in (set(), _lead_in(shots, lag)))
    return not _agree(next(runs), next(runs), shots)


def _drawing_everything(
    runner: Runner, shots: Sequence[Shot], calls: Sequence[ScheduledCall]
) -> Run | None:
    """A run that skips nothing, or None if that takes too long, which is not the page's fault."""
    try:
        return runner.run(shots, range(max(shot.step for shot in shots) + 1), calls=calls)
    except PageStopped as stopped:
        if stopped.breach != "cpu":
            raise
    return None


def _until_complete(
    runner: Runner,
    shots: Sequence[Shot],
    draw: set[int],
    calls: Sequence[ScheduledCall],
    scout: Scouting | None = None,
) -> Run:
    """Run again, adding to `draw`, while a skipped draw turns out to have been needed."""
    for _ in range(_MAX_RUNS - 1):
        run = runner.run(shots, draw, scout=scout, calls=calls)
        if run.complete:
            return run
        draw |= run.missed
    draw |= set(range(max(shot.step for shot in shots) + 1))
    return runner.run(shots, draw, scout=scout, calls=calls)


def _lead_in(shots: Sequence[Shot], steps: int) -> set[int]:
    return {step for shot in shots for step in range(max(0, shot.step - steps), shot.step)}


def _lead_in_for_comparing(early: Sequence[Shot], skipped_off_screen: int | None) -> set[int]:
    """Drawing more than the scout did shows whether frames build on those that it skipped."""
    return set() if skipped_off_screen is None else _lead_in(early[:1], _MAX_LAG_STEPS + 1)


def _agree(run: Run, other: Run, shots: Sequence[Shot]) -> bool:
    return all(
        run.taken[shot.name].pictures["scene"] == other.taken[shot.name].pictures["scene"]
        for shot in shots
    )


def _evidence(runner: Runner, scout: Run, rerun: Run, shoot: Run, lead_in: int) -> Evidence:
    pictures = PictureFiles()
    # A shot that the scout foresaw may share its name with another that was chosen later.
    again = {name: taken for name, taken in rerun.taken.items() if "early" in taken.shot.tags}
    frames = [
        taken.frame(runner.settings, pictures, again.get(name))
        for name, taken in shoot.taken.items()
    ]
    return Evidence(
        limits=runner.limits,
        errors=tuple(scout.errors or shoot.errors),
        failed_modules=tuple(scout.failed_modules),
        cut_off_script=runner.site.cut_off_script,
        requests=runner.site.requests(),
        console=tuple(dict.fromkeys(scout.console + shoot.console))[:_MAX_CONSOLE_LINES],
        drew=scout.drew,
        lacks_webgpu=scout.lacks_webgpu,
        runs_with_webgpu=_runs_with_webgpu(runner, scout) if scout.lacks_webgpu else None,
        lead_in_steps=lead_in,
        frames=tuple(frames),
        pictures=pictures.files,
    )
