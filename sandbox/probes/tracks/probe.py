"""Samples the bodies in the scout run, which draws nothing, and confirms them in the frames."""

import json
import random
from collections.abc import Sequence

import cv2
import numpy as np

from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.base import Findings, Probe
from worldseal.sandbox.probes.input.evidence import InputEvidence
from worldseal.sandbox.probes.tracks import in_world, on_screen
from worldseal.sandbox.probes.tracks.candidates import Candidate
from worldseal.sandbox.probes.tracks.choosing import Choice, Found, choose
from worldseal.sandbox.probes.tracks.colours import Array, match_table
from worldseal.sandbox.probes.tracks.confirming import Sighting
from worldseal.sandbox.probes.tracks.evidence import HELD_KEYS, TrackEvidence, Tracks
from worldseal.sandbox.probes.tracks.holding import held_keys, key_calls
from worldseal.sandbox.probes.tracks.readings import Readings
from worldseal.sandbox.probes.tracks.sealing import (
    digits_for,
    record_body,
    record_camera,
    record_matrix,
)
from worldseal.sandbox.probes.tracks.settings import Look, TrackSettings
from worldseal.sandbox.recording import Recording
from worldseal.sandbox.run import Run, Runner
from worldseal.sandbox.shots import EARLY_S, ScheduledCall, Shot

_SAMPLES_PER_READ = 100
_MIN_GAP_S = 1e-3


class TracksProbe(Probe[TrackSettings]):
    shoots_apart = True

    def __init__(self, settings: TrackSettings, seed: str) -> None:
        super().__init__(settings, seed)
        chance = random.Random(f"{seed}/tracks")
        last = settings.step_at(settings.horizon_s)
        count = min(last, max(1, round(settings.horizon_s * settings.samples_per_second)))
        fixed = {settings.step_at(time_s) for time_s in (*EARLY_S, *settings.at_s.values())}
        later = [step for step in range(settings.step_at(EARLY_S[-1]), last) if step not in fixed]
        self._sighted = _one_of_each(later, settings.sightings, chance)
        self._framed = sorted({*fixed, *self._sighted})
        self._steps = sorted({*_one_of_each(range(1, last + 1), count, chance), *self._framed})
        self._keys = held_keys(settings)
        self._table = match_table(settings.colours).decode("latin-1")

    def scout_calls(self) -> list[ScheduledCall]:
        return self._calls(self._steps, self.settings.space) + key_calls(self._keys)

    def choose_shots(self, scout: Run) -> list[Shot]:
        return [Shot(f"sighting-{i + 1}", at, ("sighting",)) for i, at in enumerate(self._sighted)]

    def shoot_calls(self, chosen: Sequence[Shot]) -> list[ScheduledCall]:
        """The parts once more where they are drawn, since a page can tell when it is."""
        reads = [] if self.settings.space == "screen" else self._calls(self._framed, "world")
        return reads + key_calls(self._keys)

    def conclude(self, runner: Runner, scout: Run, shoot: Run, evidence: Evidence) -> Findings:
        settings = self.settings
        readings = _read(scout, self._steps)
        is_world = settings.space == "world" or readings.of_three
        if readings.need_drawing and not is_world and scout.drew:
            readings = self._read_drawn(runner)
        sightings = self._sightings(shoot, evidence, is_world)
        screen = on_screen.screen_view(len(self._steps), settings.height)

        choices: dict[Look, Choice] = {}
        # A look that says more takes its pick first.
        for look in sorted(settings.bodies, key=lambda look: (look.shape == "any", not look.size)):
            if not look.ids:
                continue
            colour = settings.colours.index(look.rgb)
            candidates: list[Candidate] = (
                in_world.find_candidates(readings, look, colour)
                if is_world
                else on_screen.find_candidates(readings, look, colour, screen, sightings)
            )
            taken = [
                found.candidate
                for other, choice in choices.items()
                for found in choice.bodies
                if is_world or other.colour == look.colour
            ]
            window = settings.width, settings.height
            choices[look] = choose(look, candidates, sightings, window, taken)
        no_three = "the page draws no three.js scene" if is_world and not readings.of_three else ""
        times = readings.times_s(settings.steps_per_second)
        recording, tracks = self._record(choices, sightings, times, is_world, no_three)
        plays = evidence.of(InputEvidence).plays | (
            {HELD_KEYS: self._keys} if settings.hold else {}
        )
        fields = [TrackEvidence(tracks=tracks), InputEvidence(plays=plays)]
        return Findings(fields, recording=recording)

    def _calls(self, steps: Sequence[int], space: str) -> list[ScheduledCall]:
        """A call that starts the sampling, and those that fetch its results."""
        reads = sorted({*steps[_SAMPLES_PER_READ::_SAMPLES_PER_READ], *steps[-1:]})
        order = {"space": space, "steps": steps, "drawn": not steps, "table": self._table}
        text = json.dumps(order | {"colours": self.settings.colours})
        start = ScheduledCall(0, "tracks.start", (text,))
        return [start, *(ScheduledCall(step, "tracks.read") for step in reads)]

    def _read_drawn(self, runner: Runner) -> Readings:
        """A run that draws every sample, for canvases whose draws the scout skips."""
        answers = []
        calls = self._calls([], "screen") + key_calls(self._keys)
        with runner.open(self._steps, calls=calls) as page:
            for step in self._steps:
                page.go_to(step)
                page.tab.control("present")
                page.tab.control("tracks.sample")
                answers.append(page.tab.control("tracks.read"))
        return Readings(answers, self._steps)

    def _sightings(self, shoot: Run, evidence: Evidence, is_world: bool) -> list[Sighting]:
        drawn = _read(shoot, self._framed).parts if is_world else []
        sightings = {}
        for frame in evidence.frames:
            step = shoot.taken[frame.name].shot.step
            if step not in self._framed or step in sightings:
                continue
            png = np.frombuffer(evidence.pictures[frame.scene], np.uint8)
            picture = np.asarray(cv2.imdecode(png, cv2.IMREAD_COLOR))[..., ::-1].copy()
            matrices = np.array([part.matrices[self._framed.index(step)] for part in drawn])
            when = self._steps.index(step), step in self._sighted
            sightings[step] = Sighting(frame.name, *when, picture, matrices.reshape(-1, 3, 4))
        return list(sightings.values())

    def _record(
        self,
        choices: dict[Look, Choice],
        sightings: list[Sighting],
        times: Array,
        is_world: bool,
        why: str,
    ) -> tuple[Recording, Tracks]:
        found: dict[str, tuple[Look, Found]] = {}
        missing: dict[str, str] = {}
        for look in filter(choices.__contains__, self.settings.bodies):
            bodies = choices[look].bodies
            found |= {name: (look, one) for name, one in zip(look.ids, bodies, strict=False)}
            missing |= dict.fromkeys(look.ids[len(bodies) :], why or choices[look].why_missing)
        candidates = [one.candidate for _, one in found.values()]
        first = min((int(candidate.shown.argmax()) for candidate in candidates), default=0)
        # A sample for which nothing was drawn anew says nothing new.
        kept = np.diff(np.maximum.accumulate(times), prepend=-1) > _MIN_GAP_S
        kept[: first + 1] = np.arange(first + 1) == first
        camera, to_screen = None, {}
        for candidate in candidates[:1]:
            view = candidate.view
            to_screen = {one.name: record_matrix(view.to_screen[one.sample]) for one in sightings}
            if is_world:
                camera = record_camera(view, times, kept, digits_for(candidate.width))
        recording = Recording(
            phases_s=(),
            times_s=tuple(times[kept].tolist()),
            bodies=tuple(record_body(name, *pair, times, kept) for name, pair in found.items()),
            lamps=(),
            labels={},
        )
        tracks = Tracks(
            space="world" if is_world else "screen",
            to_screen=to_screen,
            camera=camera,
            seen={name: one.seen for name, (_, one) in found.items()},
            in_view={name: one.in_view[kept].mean().round(3) for name, (_, one) in found.items()},
            missing=missing,
            more_alike={look.id: one.more_alike for look, one in choices.items() if one.more_alike},
        )
        return recording, tracks


def _one_of_each(steps: Sequence[int], count: int, chance: random.Random) -> list[int]:
    """A step from each of `count` equal stretches, so that a page cannot know which are read."""
    stretches = np.array_split(steps, min(count, len(steps)))
    return [int(stretch[int(chance.random() * len(stretch))]) for stretch in stretches]


def _read(run: Run, steps: Sequence[int]) -> Readings:
    answers = (answer for call, answer in run.answers.items() if call.control == "tracks.read")
    return Readings(answers, steps)
