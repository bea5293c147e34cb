"""The shots that the survey adds: from above, all round, through a day, and of each biome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from worldseal.sandbox.probes.island.cameras import Camera, Cameras, azimuth_of, heading
from worldseal.sandbox.probes.island.evidence import SPECKS, Flow, Form, Matrix
from worldseal.sandbox.probes.island.hours import times_of_day
from worldseal.sandbox.probes.island.motion import PUFF
from worldseal.sandbox.probes.island.terrain import Terrain
from worldseal.sandbox.probes.samples.evidence import FrameSky
from worldseal.sandbox.probes.samples.notes import Notes
from worldseal.sandbox.probes.samples.sky import read_sky
from worldseal.sandbox.settings import RunSettings
from worldseal.sandbox.shots import Shot

BURST_S = 0.1
_MIN_SPECKS = 60  # in tenths, as flows count
# Room for a page that draws only every few steps, and before the shots that decide acceptance
# for one whose frames build on earlier ones.
_APART_STEPS = 5
_CLEAR_STEPS = 35
_WORTH = {
    "falls": 1,
    "blows": 1,
    "rises": 1,
    "walks": 0.8,
    "drifts": 0.4,
    "hangs": 0.3,
    "pours": 0.2,
}


@dataclass
class Tour:
    """The shots, and the view of each."""

    shots: list[Shot] = field(default_factory=list)
    views: dict[str, Matrix] = field(default_factory=dict)


class Planner:
    """Schedules the survey's shots at steps that the shots in `taken` leave free."""

    def __init__(
        self, settings: RunSettings, terrain: Terrain, notes: Sequence[Notes], taken: Sequence[Shot]
    ) -> None:
        self.tour = Tour()
        self._settings, self._terrain, self._notes = settings, terrain, notes
        self._cameras = Cameras(terrain, settings.width / settings.height)
        self._gap = settings.step_at(BURST_S)
        self._sky = read_sky(notes)
        self._hours = times_of_day(self._sky)
        self._busy = [(shot.step - _CLEAR_STEPS, shot.step) for shot in taken]

    def around(self, step: int) -> None:
        """The land as it was surveyed at this step, under white light and without weather."""
        calm: dict[str, object] = {"calm": True}
        self._add("plan", step, self._cameras.plan(), calm | self._studio(30, 87))
        for number in range(4):
            azimuth = 45 + 90 * number
            lit = calm | self._studio(azimuth - 25, 50)
            self._add(f"orbit-{number + 1}", step, self._cameras.orbit(azimuth, 30), lit, "orbit")
        lit = calm | self._studio(20, -35)
        self._add("underside", step, self._cameras.orbit(45, -20), lit, "orbit")

    def through_a_day(self) -> None:
        """The overview at four times of day, what shines at night, and the sun."""
        steps = {name: self._notes[index].step for name, index in self._hours.items()}
        # From the evening sun's side, where the land takes its colour.
        overview = self._cameras.orbit(
            azimuth_of(self._sky.sun_offsets[self._hours["dusk"]]) + 35, 33
        )
        for name, step in steps.items():
            self._add(name, step, overview, {"calm": name != "noon"}, "hour")
        lights = self._notes[self._hours["midnight"]].lights
        unlit = [{**light.model_dump(), "intensity": 0} for light in lights]
        night: dict[str, object] = {"calm": True, "sameShadows": True}
        self._add("plan-night", steps["midnight"], self._cameras.plan(), night)
        below = self._cameras.orbit(225, -15)
        self._add("underside-night", steps["midnight"], below, {**night, "lamps": unlit})

        self._the_sun(self._free(steps["noon"], 0))

    def _the_sun(self, step: int) -> None:
        """Look along the light that rises and sets, or failing one, the first directional light."""
        lights = self._notes[self._sky.index(step)].lights
        suns = [light for n, light in enumerate(lights) if n == self._sky.sun]
        suns += [light for light in lights if light.kind == "directional"]
        if suns and any(suns[0].offset):
            grid, centre = self._terrain.grid, self._cameras.centre
            origin = grid.inward(np.zeros(3))
            origin = origin if np.linalg.norm(origin - centre) < 50 else centre
            camera = self._cameras.sky(origin, np.array(suns[0].offset) / grid.unit)
            self._place(Shot("sun", step, ()), camera, {"sameShadows": True})

    def bursts(self, flows: Sequence[Flow], steps: Sequence[int]) -> None:
        """Two frames of each biome, under white light, when most of its weather and life shows,
        and two more of its rain, snow or dust alone."""
        light = self._sky.brightness[[self._sky.index(step) for step in steps]]
        for biome in self._terrain.layers.words.biomes:
            region = self._terrain.layers.select(biome)
            if not region.any():
                continue
            merit = 0.2 * light - 0.15 * np.linspace(0, 1, len(steps))
            for motion, worth in _WORTH.items():
                for form in get_args(Form):
                    kind = (biome, motion, form)
                    counts = sum(
                        np.array(f.counts) for f in flows if (f.biome, f.motion, f.form) == kind
                    )
                    # A few strays from next door must not outweigh a biome's own weather.
                    least = 150 if form == "speck" else 10
                    merit = merit + worth * np.sqrt(counts / max(least, np.max(counts)))
            step = steps[int(merit.round(4).argmax())]
            camera = self._cameras.close(region)
            taken = self._pair(f"burst-{biome}", step, camera, {}, "burst")
            at = steps.index(step)
            own = [
                f for f in flows if (f.biome, f.form) == (biome, "speck") and f.motion != "hangs"
            ]
            if sum(flow.counts[at] for flow in own) >= _MIN_SPECKS:
                # Clouds, crowns and hills can hide them from any one camera.
                width = PUFF * self._terrain.grid.unit
                alone: dict[str, object] = {"specksUnder": width, "sameShadows": True}
                self._pair(f"{SPECKS}-{biome}", taken + self._gap, camera, alone, SPECKS)
        # What pours off the rim is behind the cliff in the views from above.
        if pours := [flow for flow in flows if flow.motion == "pours"]:
            most = max(pours, key=lambda flow: sum(flow.counts))
            x, z = np.multiply(most.place, self._terrain.layers.cell) - self._cameras.centre[::2]
            camera = self._cameras.orbit(azimuth_of(np.array([x, 0, z])), 5)
            self._pair("cliff", steps[int(np.argmax(most.counts))], camera, {})

    def _pair(
        self, name: str, step: int, camera: Camera, staging: dict[str, object], *tags: str
    ) -> int:
        """Two shots that end at this step or soon after. Returns the step of the second."""
        gap = self._gap
        first = self._free(step - gap, gap)
        lit = staging | self._studio(azimuth_of(camera.frame[:3, 2]) - 35, 55)
        self._place(Shot(name, first, tags), camera, lit)
        second = Shot(f"{name}-next", first + gap, tags, follows=name)
        self._place(second, camera, lit | {"sameShadows": True})
        return second.step

    def _studio(self, azimuth: float, pitch: float) -> dict[str, object]:
        """The page's own lamps set to white, so that each face shows the colour of its paint: one
        that fills, one from this direction, and the rest put out."""
        lights = self._notes[self._hours["noon"]].lights
        kinds = [light.kind for light in lights]
        fill = next((n for n, kind in enumerate(kinds) if kind == "ambient"), None)
        keys = [n for n, kind in enumerate(kinds) if kind == "directional"]
        key = self._sky.sun if self._sky.sun in keys else next(iter(keys), None)
        lit = [n for n in (fill, key) if n is not None]
        if not lit:
            return {"lamps": [light.model_dump() for light in lights]}
        lamps = [{**light.model_dump(), "intensity": 0, "colour": (1, 1, 1)} for light in lights]
        for n in lit:
            lamps[n]["intensity"] = 1.05 / len(lit)
        if key is not None:
            reach = np.linalg.norm(lights[key].offset) or 1
            lamps[key]["offset"] = (heading(azimuth, pitch) * reach).tolist()
        return {"lamps": lamps, "studio": True}

    def _free(self, step: int, length: int) -> int:
        """Reserve the first free step from this one on that has `length` free steps after it."""
        while any(a - length - _APART_STEPS < step < b + _APART_STEPS for a, b in self._busy):
            step += 1
        self._busy.append((step, step + length))
        return step

    def _add(
        self, name: str, step: int, camera: Camera, staging: dict[str, object], *tags: str
    ) -> None:
        self._place(Shot(name, self._free(step, 0), tags), camera, staging)

    def _place(self, shot: Shot, camera: Camera, staging: dict[str, object]) -> None:
        staging = {**staging, "camera": camera.pose(self._terrain.grid), "surveyed": True}
        sky = FrameSky(season=self._sky.seasons[self._sky.index(shot.step)])
        tags = ("survey", *shot.tags)
        self.tour.shots.append(
            Shot(shot.name, shot.step, tags, follows=shot.follows, fields=sky, staging=staging)
        )
        self.tour.views[shot.name] = camera.view
