"""The survey's part in one trial: errands for the scout, shots for the second run, evidence."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np
from pydantic import TypeAdapter, ValidationError

from worldseal.sandbox.evidence import Frame
from worldseal.sandbox.run import Run
from worldseal.sandbox.shots import Errand, Shot, Shots
from worldseal.sandbox.survey import pictures
from worldseal.sandbox.survey.atlas import Atlas
from worldseal.sandbox.survey.biomes import map_biomes
from worldseal.sandbox.survey.model import Entry, Survey, Track
from worldseal.sandbox.survey.motion import Sorter
from worldseal.sandbox.survey.navigator import Flight, Navigator
from worldseal.sandbox.survey.runs import Failure, Reading
from worldseal.sandbox.survey.terrain import Terrain, read_terrain
from worldseal.sandbox.survey.tour import BURST_S, Planner, Tour

MAP, SHEET = "map.png", "contact-sheet.png"
_SIDE = 384
# By now a world is built and its opening flight has landed.
MARK_S, SURVEY_S = 8, 10
_MOVERS_EVERY_S = 2.5
_PROBLEMS = {
    "no-scene": "the page drew no three.js scene",
    "no-geometry": "the scene has no solid land",
    "too-large": "the scene has more faces than the survey reads",
    "unreadable": "the land is placed by the page's own shaders, or batched",
}


class Expedition:
    """Use in order: `scouting` and `navigator` in the scout, `plan`, `shooting`, `conclude`."""

    def __init__(self, settings: Shots, atlas: Atlas) -> None:
        self.navigator = Navigator(atlas)
        self._settings, self._atlas = settings, atlas
        self._gap = settings.step_at(BURST_S)
        self._every = settings.step_at(_MOVERS_EVERY_S)
        self._mark = Errand(settings.step_at(MARK_S), "survey.mark")
        self._take = Errand(settings.step_at(SURVEY_S), "survey.take", (_SIDE,))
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

    def scouting(self) -> list[Errand]:
        """The survey, and a look at what moves every few seconds after it."""
        return [self._mark, self._take, *(e for step in self._steps for e in self._look(step))]

    def plan(self, scout: Run, taken: Sequence[Shot]) -> list[Shot]:
        """Make the map, and choose the shots that go between those already taken."""
        try:
            answer: Reading | Failure = TypeAdapter(Reading | Failure).validate_python(
                scout.answers.get(self._take)
            )
        except ValidationError:  # the page's geometry was not made of numbers
            answer = Failure(problem="no-geometry")
        terrain = read_terrain(answer, self._atlas) if isinstance(answer, Reading) else None
        if isinstance(answer, Failure) or terrain is None or not scout.notes:
            problem = answer.problem if isinstance(answer, Failure) else "no-geometry"
            self._survey = self._survey.model_copy(update={"problem": _PROBLEMS[problem]})
            return []

        legend = tuple(_entry(terrain, name, one) for name, one in self.navigator.flights.items())
        anchors = {entry.id: entry.place for entry in legend if entry.place}
        terrain.layers.biome = map_biomes(terrain.layers, self._atlas, anchors)
        sorter = Sorter(terrain, self._atlas, self._gap / self._settings.steps_per_second)
        flows = sorter.flows(
            [sorter.read(scout.answers.get(self._look(s)[1])) for s in self._steps]
        )
        figures = {
            "square": answer.areas.square / answer.areas.all,
            "own-shader": answer.areas.own_shader / answer.areas.all,
            "drift": answer.drift / terrain.grid.unit,
            "partial": float(answer.partial),
        }

        planner = Planner(self._settings, terrain, scout.notes, taken)
        planner.around(self._take.step + 1)
        planner.bursts(flows, self._steps)
        planner.through_a_day()
        self._tour, self._found = planner.tour, (terrain, sorter)
        self._survey = self._survey.model_copy(
            update={
                "grid": terrain.grid,
                "figures": {name: round(value, 4) for name, value in figures.items()},
                "legend": legend,
                "times_s": tuple(map(self._settings.time_at, self._steps)),
                "flows": flows,
                "views": self._tour.views,
            }
        )
        return self._tour.shots

    def shooting(self) -> list[Errand]:
        """Find the weather again, so that it can be left out, and follow it through each burst."""
        if not self._found:
            return []
        errands = [self._mark, Errand(self._take.step, "survey.take", (0,))]
        errands.append(Errand(self._take.step, "movers.mark"))  # so that later ones see what fades
        return errands + [e for s in self._tour.shots if s.follows for e in self._look(s.step)]

    def conclude(
        self, shoot: Run, frames: Sequence[Frame], taken: Mapping[str, bytes]
    ) -> tuple[Survey, dict[str, bytes]]:
        """The survey and its pictures, given the trial's frames and theirs."""
        shown = {
            f"{frame.name}  {frame.time_s:.0f} s": taken[frame.visitor or frame.scene]
            for frame in sorted(frames, key=self._rank)
            if not (frame.follows and "early" not in frame.tags) and frame.name != "early-1"
        }
        files = {SHEET: pictures.contact_sheet(shown)}
        if not self._found:
            return self._survey, files
        terrain, sorter = self._found
        tracks: list[Track] = []
        for shot in self._tour.shots:
            if shot.follows and (canvases := shoot.taken[shot.name].canvases):
                movers = sorter.read(shoot.answers.get(self._look(shot.step)[1]))
                size = canvases[0].width, canvases[0].height
                tracks += sorter.tracks(shot.name, movers, self._tour.views[shot.name], *size)
        survey = self._survey.model_copy(update={"tracks": tuple(tracks)})
        files[MAP] = pictures.biome_map(terrain.layers, self._atlas, survey.legend, survey.flows)
        return survey, files | terrain.layers.pictures()

    def _look(self, step: int) -> tuple[Errand, Errand]:
        return Errand(step - self._gap, "movers.mark"), Errand(step, "movers.take")

    def _rank(self, frame: Frame) -> int:
        """The day first, then the views around, the page's own, and the biomes."""
        names = [shot.name for shot in self._tour.shots]
        if frame.name not in names:
            return 200
        group = 300 if "burst" in frame.tags else 0 if "hour" in frame.tags else 100
        return group + names.index(frame.name)


def _entry(terrain: Terrain, name: str, flight: Flight) -> Entry:
    """Where a flight led: the camera's pivot if it faces one, else the land that it faces."""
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
