"""The survey's part in one trial: calls for the scout, shots for the second run, evidence."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from pydantic import TypeAdapter, ValidationError

from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.base import Findings, Probe
from worldseal.sandbox.probes.island import pictures
from worldseal.sandbox.probes.island.biomes import map_biomes
from worldseal.sandbox.probes.island.evidence import SPECKS, Entry, IslandEvidence, Survey, Track
from worldseal.sandbox.probes.island.motion import Sorter
from worldseal.sandbox.probes.island.navigator import Flight, Navigator
from worldseal.sandbox.probes.island.runs import Failure, Reading
from worldseal.sandbox.probes.island.settings import IslandSettings
from worldseal.sandbox.probes.island.shots import BURST_S, Planner, Tour
from worldseal.sandbox.probes.island.terrain import Terrain, read_terrain
from worldseal.sandbox.probes.samples.probe import notes_of
from worldseal.sandbox.run import Run, Runner
from worldseal.sandbox.shots import ScheduledCall, Shot

MAP, SHEET = "map.png", "contact-sheet.png"
_SIDE = 384
# By now a world is built and its opening flight has landed.
_MARK_S, _SURVEY_S = 8, 10
_MOVERS_EVERY_S = 2.5
_ANSWER: TypeAdapter[Reading | Failure] = TypeAdapter(Reading | Failure)
_PROBLEMS = {
    "no-scene": "the page drew no three.js scene",
    "no-geometry": "the scene has no solid land",
    "too-large": "the scene has more faces than the survey reads",
    "unreadable": "the land is placed by the page's own shaders",
}


class IslandProbe(Probe[IslandSettings]):
    """Reads the land in the scout run, clicks the legend after it, and adds shots of its own."""

    shoots_apart = True

    def __init__(self, settings: IslandSettings, seed: str) -> None:
        super().__init__(settings, seed)
        assert settings.atlas is not None
        self._atlas = atlas = settings.atlas
        self.after_run = self._navigator = Navigator(atlas)
        self._gap = settings.step_at(BURST_S)
        self._every = settings.step_at(_MOVERS_EVERY_S)
        self._mark = ScheduledCall(settings.step_at(_MARK_S), "island.survey.mark")
        self._take = ScheduledCall(settings.step_at(_SURVEY_S), "island.survey.take", (_SIDE,))
        last = settings.step_at(settings.horizon_s) + 1
        self._steps = range(self._take.step + self._every, last, self._every)
        self._survey = Survey(
            made_with=", ".join(
                f"{n} {version(n)}" for n in ("numpy", "scipy", "opencv-python-headless")
            ),
            colours=atlas.names,
            biomes=atlas.vocabulary.biomes,
        )
        self._found: tuple[Terrain, Sorter] | None = None
        self._tour = Tour()

    def scout_calls(self) -> list[ScheduledCall]:
        """The survey, and a look at what moves every few seconds after it."""
        return [self._mark, self._take, *(e for step in self._steps for e in self._look(step))]

    def extra_shots(self, scout: Run, chosen: Sequence[Shot]) -> list[Shot]:
        """Make the map, and choose the shots that go between those already chosen."""
        try:
            answer = _ANSWER.validate_python(scout.answers.get(self._take))
        except ValidationError:  # the page's geometry was not made of numbers
            answer = Failure(problem="no-geometry")
        terrain = read_terrain(answer, self._atlas) if isinstance(answer, Reading) else None
        if isinstance(answer, Failure) or terrain is None or not notes_of(scout):
            problem = answer.problem if isinstance(answer, Failure) else "no-geometry"
            self._survey = self._survey.model_copy(update={"problem": _PROBLEMS[problem]})
            return []

        legend = tuple(_entry(terrain, *flight) for flight in self._navigator.flights.items())
        anchors = {entry.id: entry.place for entry in legend if entry.place}
        terrain.layers.biome = map_biomes(terrain.layers, self._atlas, anchors)
        sorter = Sorter(terrain, self._atlas, self._gap / self.settings.steps_per_second)
        flows = sorter.flows(
            [sorter.read(scout.answers.get(self._look(s)[1])) for s in self._steps]
        )
        figures = {
            "square": answer.areas.square / answer.areas.all,
            "own-shader": answer.areas.own_shader / answer.areas.all,
            "drift": answer.drift / terrain.grid.unit,
            "partial": float(answer.partial),
        }

        planner = Planner(self.settings, terrain, notes_of(scout), chosen)
        planner.around(self._take.step + 1)
        planner.bursts(flows, self._steps)
        planner.through_a_day()
        self._tour, self._found = planner.tour, (terrain, sorter)
        self._survey = self._survey.model_copy(
            update={
                "grid": terrain.grid,
                "figures": {name: round(value, 4) for name, value in figures.items()},
                "legend": legend,
                "times_s": tuple(map(self.settings.time_at, self._steps)),
                "flows": flows,
                "views": self._tour.views,
            }
        )
        return self._tour.shots

    def shoot_calls(self, chosen: Sequence[Shot]) -> list[ScheduledCall]:
        """Find the weather again, so that it can be left out, and follow it through each burst."""
        if not self._found:
            return []
        calls = [self._mark, ScheduledCall(self._take.step, "island.survey.take", (0,))]
        # An early mark lets the later ones see what fades.
        calls.append(ScheduledCall(self._take.step, "island.movers.mark"))
        return calls + [e for s in self._tour.shots if s.follows for e in self._look(s.step)]

    def conclude(self, runner: Runner, scout: Run, shoot: Run, evidence: Evidence) -> Findings:
        """The survey, its layers, the biome map and a contact sheet of the frames."""
        shown = {
            f"{frame.name}  {frame.time_s:.0f} s": evidence.pictures[frame.visitor or frame.scene]
            for frame in sorted(evidence.frames, key=self._rank)
            if not (frame.follows and "early" not in frame.tags) and frame.name != "early-1"
            if SPECKS not in frame.tags
        }
        files = {SHEET: pictures.contact_sheet(shown)}
        if not self._found:
            return Findings(IslandEvidence(survey=self._survey), files)
        terrain, sorter = self._found
        tracks: list[Track] = []
        for shot in self._tour.shots:
            if shot.follows and (canvases := shoot.taken[shot.name].canvases):
                movers = sorter.read(shoot.answers.get(self._look(shot.step)[1]))
                size = canvases[0].width, canvases[0].height
                found = sorter.tracks(shot.name, movers, self._tour.views[shot.name], *size)
                tracks += (t for t in found if SPECKS not in shot.tags or _shows_alone(t))
        survey = self._survey.model_copy(update={"tracks": tuple(tracks)})
        files[MAP] = pictures.biome_map(terrain.layers, self._atlas, survey.legend, survey.flows)
        return Findings(IslandEvidence(survey=survey), files | terrain.layers.pictures())

    def _look(self, step: int) -> tuple[ScheduledCall, ScheduledCall]:
        mark = ScheduledCall(step - self._gap, "island.movers.mark")
        return mark, ScheduledCall(step, "island.movers.take")

    def _rank(self, frame: Frame) -> int:
        """The contact sheet's order: times of day, views around, the page's camera, biomes."""
        names = [shot.name for shot in self._tour.shots]
        if frame.name not in names:
            return 200
        group = 300 if "burst" in frame.tags else 0 if "hour" in frame.tags else 100
        return group + names.index(frame.name)


def _shows_alone(track: Track) -> bool:
    """Whether frames of specks alone may confirm it: it moves, over the biome that they are of."""
    own = track.frame == f"{SPECKS}-{track.biome}-next"
    return own and track.form == "speck" and track.motion != "hangs"


def _entry(terrain: Terrain, name: str, flight: Flight) -> Entry:
    """Where a click on the legend led: the camera's pivot, or else the land that it faces."""
    if flight.view is None:
        return Entry(id=name, text=flight.text, place=None, range=None)
    grid, layers = terrain.grid, terrain.layers
    eye, ahead = grid.inward(np.array(flight.view.eye)), np.array(flight.view.ahead)
    ahead /= max(float(np.linalg.norm(ahead)), 1e-9)
    pivot = grid.inward(np.array(flight.view.pivot or flight.view.eye))
    reach = float(np.linalg.norm(pivot - eye))
    if not (reach > 2 and (pivot - eye) @ ahead > 0.98 * reach):
        line = eye + np.arange(0, 500, 0.5)[:, None] * ahead
        x, z = (line[:, ::2] / grid.cell).clip(0, grid.side - 1).astype(int).T
        floor = np.where(layers.flags["island"], layers.heights["height"], -15)[z, x]
        pivot = line[int((line[:, 1] <= floor).argmax())]
    x, _, z = (pivot / grid.cell).clip(-grid.side, 2 * grid.side)
    far = float(np.linalg.norm(pivot - eye))
    return Entry(id=name, text=flight.text, place=(round(x), round(z)), range=round(far))
