"""Makes the cold runs of `shots.inputs`, and seals what was done in them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from worldseal.sandbox.evidence import Evidence, Frame, ScriptError
from worldseal.sandbox.picture_files import PictureFiles
from worldseal.sandbox.probes import EvidenceFields
from worldseal.sandbox.probes.base import Findings, Probe
from worldseal.sandbox.probes.input.evidence import FrameInput, InputEvidence, Play
from worldseal.sandbox.probes.input.player import Player
from worldseal.sandbox.probes.input.settings import InputSettings, Script
from worldseal.sandbox.probes.input.window import PageWindow
from worldseal.sandbox.run import Run, Runner
from worldseal.sandbox.shadows import ShadowRequests

_MAX_RUNS = 3
# After the last event the page gets this long to fail.
_LAST_WAIT_S = 0.1
# Where a draw that was skipped keeps moving, this many steps before each frame are drawn.
_LEAD_IN_STEPS = 30


class InputProbe(Probe[InputSettings]):
    _found: Findings

    def make_own_runs(self, runner: Runner) -> None:
        session = _Session(runner)
        for session.name, script in sorted(self.settings.inputs.items()):
            if script.policy:
                script.policy.play(session)
                continue
            play = session.run(partial(self._follow, script))
            if script.control:
                session.control(play)
        fields = [InputEvidence(plays=session.plays), *session.fields]
        self._found = Findings(fields, session.pictures.files, session.errors, session.frames)

    def conclude(self, runner: Runner, scout: Run, shoot: Run, evidence: Evidence) -> Findings:
        return self._found

    def _follow(self, script: Script, player: Player) -> None:
        if script.start:
            player.start()
        for action in script.actions:
            action.perform(player, self.settings)


@dataclass
class _Session:
    """The `Session` of every script in turn, which gathers their findings."""

    runner: Runner
    name: str = ""
    plays: dict[str, Play] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    pictures: PictureFiles = field(default_factory=PictureFiles)
    errors: list[ScriptError] = field(default_factory=list)
    fields: list[EvidenceFields] = field(default_factory=list)

    def run(self, act: Callable[[Player], object], suffix: str = "") -> Play:
        return self._play(f"{self.name}-{suffix}" if suffix else self.name, act)

    def control(self, play: Play, *, frames: bool = True, steps: int | None = None) -> Play:
        name = next(name for name, known in self.plays.items() if known is play)
        end = play.steps - self.runner.settings.step_at(_LAST_WAIT_S) if steps is None else steps
        shots = {
            (frame.of(FrameInput).step or 0) - 1: frame
            for frame in self.frames
            if frames and frame.name in play.frames
        }
        setup = [event for event in play.events if event.setup]
        read_at = {end, *(reading.step for reading in play.readings)} if play.readings else set()

        def repeat_setup(player: Player) -> None:
            for step in sorted({end, *shots, *read_at, *(event.step for event in setup)}):
                if step > end:
                    break
                player.advance(step - player.step)
                for event in setup:
                    if event.step == step:
                        player.send(event)
                if step in read_at:
                    player.read()
                if frame := shots.get(step):
                    player.frame(frame.name.removeprefix(f"{name}-"), visitor=bool(frame.visitor))

        return self._play(f"{name}-control", repeat_setup, control_of=name)

    def add(self, fields: EvidenceFields) -> None:
        self.fields.append(fields)

    def _play(
        self, name: str, act: Callable[[Player], object], control_of: str | None = None
    ) -> Play:
        """Run again, drawing more, while a frame turns out to have needed a skipped draw."""
        settings, shadows = self.runner.settings, ShadowRequests()
        draw, shot_steps = set[int](), set[int]()
        for attempt in range(_MAX_RUNS):
            with self.runner.open(draw) as page:
                page.shade = shadows.needed_for(draw | shot_steps)
                window = PageWindow(page, name)
                player = Player(window, settings)
                act(player)
                player.wait(_LAST_WAIT_S)
                play, run = player.record(), page.report()
            run.missed -= draw
            if run.complete:
                break
            shadows.learn(run.shadow_requests, run.missed_shadows)
            shot_steps = {taken.shot.step for taken in run.taken.values()}
            draw |= run.missed
            if attempt:
                draw |= {step - lag for step in shot_steps for lag in range(_LEAD_IN_STEPS)}
        for frame, taken in run.taken.items():
            shot = replace(taken.shot, fields=window.fields[frame])
            self.frames.append(replace(taken, shot=shot).frame(settings, self.pictures))
        self.errors = self.errors or run.errors
        update = {"frames": tuple(run.taken), "control_of": control_of}
        self.plays[name] = play.model_copy(update=update)
        return self.plays[name]
