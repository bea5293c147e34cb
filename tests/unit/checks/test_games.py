"""The checks of `driver` and `jumper`, on games that are simulated here under the tasks' keys."""

import math
import random
from functools import cache

import numpy as np
import pytest

from tests.support import ROOT
from worldseal.packs import load_pack
from worldseal.sandbox.evidence import Evidence, Frame, Limits
from worldseal.sandbox.probes.tracks.evidence import Tracks
from worldseal.sandbox.probes.tracks.holding import held_keys
from worldseal.sandbox.recording import Body, Recording

# A step for each frame, or fixed steps; and whether speed is updated before place, after, or halfway.
STEPPINGS = [
    (None, 1),
    (None, 0),
    (1 / 60, 1),
    (1 / 60, 0),
    (1 / 120, 1),
    (1 / 50, 0.5),
    (0.016, 1),
]
PLAIN = {"color": [[0, 0, 0]], "intensity": [[0]], "opacity": [[1]], "teeth": 0}
PLAIN |= {"cast_shadow": False, "roughness": 0, "metalness": 0, "type": "box"}

SIGHTINGS = [
    Frame(name=f"at-{time}", time_s=time, tags=("sighting",), canvases=(), scene="")
    for time in (2, 7, 12)
]


@cache
def task(name, seed):
    return load_pack(ROOT / "packs" / "play").pose(name, str(seed)).task


def parameters(name, seed):
    return {use.id: use.check for use in task(name, seed).checks}


def body(name, size, places, yaws=(0,)):
    basis = [[math.cos(a), 0, -math.sin(a), 0, 1, 0, math.sin(a), 0, math.cos(a)] for a in yaws]
    return Body(id=name, size=size, position=np.round(places, 3).tolist(), basis=basis, **PLAIN)


def frames(play, fixed):
    """For each frame, the keys that are down and the lengths of its steps. The clock is coarse."""
    chance, done = random.Random(1), 0
    for step in range(play.steps):
        keys = {span.what[5:] for span in play.spans if span.first <= step < span.last}
        if fixed is None:
            yield keys, [1 / 60]
        else:
            due = int(((step + 1) / 60 + chance.uniform(-1e-4, 1e-4)) / fixed)
            yield keys, [fixed] * (due - done)
            done = due


def failures(name, seed, play, bodies, camera=None, steps=None):
    times = (np.array(steps or range(1, play.steps + 1)) / 60).round(5).tolist()
    recording = Recording(phases_s=(), times_s=times, bodies=bodies, lamps=(), labels={})
    found = {"seen": {}, "missing": {}, "more_alike": {}, "in_view": {one.id: 1 for one in bodies}}
    tracks = Tracks(space="world", to_screen={}, camera=camera, **found)
    seen = {"frames": SIGHTINGS, "recording": recording, "tracks": tracks, "plays": {"hold": play}}
    evidence = Evidence(limits=Limits(), **seen)
    checks = [use for use in task(name, seed).checks if "recording" in use.check.NEEDS]
    results = {use.id: use.check.run(evidence) for use in checks}
    return {name: result for name, result in results.items() if not result.passed}


def drive(seed, fixed=None, early=1, judged_on=None, **changes):
    stated, play = parameters("driver", seed), held_keys(task("driver", seed).shots)
    rates = {"W": stated["throttle"].rate, "S": -stated["brake"].rate, "": -stated["coasts"].rate}
    top, radius = stated["throttle"].top_speed * changes.get("top", 1), stated["steers"].radius_m
    place, yaw, speed, rows = 0j, 0, 0, []
    for keys, steps in frames(play, fixed):
        pedal = "".join(keys & {"W", "S"})
        for dt in steps:
            least = changes.get("reverse", 0) * (pedal == "S")
            new = min(top, max(least, speed + rates[pedal] * changes.get(pedal or "coast", 1) * dt))
            way, speed = (early * new + (1 - early) * speed) * dt, new
            turning = changes.get("turning", lambda way, dt: way)(way, dt)
            yaw += (("A" in keys) - ("D" in keys)) * turning / radius
            place += way * np.exp(1j * yaw)
        behind = place - 9 * np.exp(1j * yaw * changes.get("swing", 1))
        rows.append((-place.imag, 1, -place.real, yaw, -behind.imag, 4, -behind.real))
    rows = np.array(rows)
    car = body("car", (2, 1, 4), rows[:, :3], rows[:, 3] * changes.get("body_turns", 1))
    return failures(
        "driver", judged_on or seed, play, [car], body("camera", (0, 0, 0), rows[:, 4:])
    )


def jump(seed, fixed=None, early=1, judged_on=None, **changes):
    stated, play = parameters("jumper", seed), held_keys(task("jumper", seed).shots)
    gravity, platforms = stated["gravity"].gravity, stated["lands"].platforms
    launch = math.sqrt(2 * gravity * stated["height"].height_m * changes.get("height", 1))
    floors = [(one.from_x, one.to_x + changes.get("overhang", 0), one.top) for one in platforms]
    floors = [(-99, 99, 0), *floors[: changes.get("solid", 2)]]
    x, y, climb, stands, wish, was_down, places = 0, 0, 0, True, False, False, []
    for keys, steps in frames(play, fixed):
        wish, was_down = wish or ("Space" in keys and not was_down), "Space" in keys
        for dt in steps:
            if wish and (stands or changes.get("in_air")):
                climb, wish = launch, False
            wish &= changes.get("keeps_press", False)
            x += (("D" in keys) - ("A" in keys)) * stated["runs"].speed * changes.get("run", 1) * dt
            new = climb - gravity * (changes.get("fall", 1) if climb < 0 else 1) * dt
            to, climb = y + (early * new + (1 - early) * climb) * dt, new
            tops = [top for a, b, top in floors if a - 0.5 < x < b + 0.5 and to <= top <= y]
            y, stands = max(tops, default=to), bool(tops)
            if stands:
                climb = -changes.get("bounce", 0) * climb * (climb < -5)
        places.append((x, y + 0.5, 0))
    top = -0.15 + changes.get("drawn_higher", 0)
    drawn = [body(one.id, (5, 0.3, 2), [(one.from_x + 2.5, one.top + top, 0)]) for one in platforms]
    return failures("jumper", judged_on or seed, play, [body("player", (1, 1, 1), places), *drawn])


@pytest.mark.parametrize("game", [drive, jump])
@pytest.mark.parametrize("seeds", [1, pytest.param(10, marks=pytest.mark.sweep)])
def test_a_right_game_passes_however_it_steps(game, seeds):
    for index, stepping in enumerate(STEPPINGS * seeds):
        assert game(index + 1, *stepping) == {}, (index + 1, stepping)


@pytest.mark.parametrize("game", [drive, jump])
def test_a_game_fails_the_numbers_of_another_seed(game):
    assert all(game(1, judged_on=seed) for seed in range(2, 6))


@pytest.mark.parametrize(
    ("game", "changes", "check", "words"),
    [
        (drive, {"W": 1.13}, "throttle", "holding W from 2.2 to 11.4 s sped car up by"),
        (drive, {"W": 100}, "throttle", "m/s at once"),
        (drive, {"W": 0}, "throttle", "did not move car"),
        (drive, {"top": 1.07}, "throttle", "kept car at"),
        (drive, {"S": 0.87}, "brake", "holding S from 11.4 to 14.1 s slowed car by"),
        (drive, {"S": 100}, "brake", "stopped car at once"),
        (drive, {"reverse": -1}, "brake", "m backwards"),
        (drive, {"coast": 0.87}, "coasts", "letting go of W and S from 16.5"),
        (drive, {"turning": lambda way, dt: -way}, "steers", "turned car to its right"),
        (drive, {"turning": lambda way, dt: 0}, "steers", "did not turn car"),
        (drive, {"turning": lambda way, dt: 1.13 * way}, "steers", "with a radius of"),
        (drive, {"body_turns": 0}, "steers", "from the way that it pointed"),
        (drive, {"turning": lambda way, dt: way or 3 * dt}, "stands-still", "on the spot by"),
        (drive, {"swing": -1}, "camera-follows", "from straight behind car"),
        (jump, {"run": 0.92}, "runs", "moved player right at"),
        (jump, {"run": -1}, "runs", "moved player to the left"),
        (jump, {"height": 1.15}, "height", "pressing Space at 1.2 s lifted player by"),
        (jump, {"height": 0}, "height", "did not make player jump"),
        (jump, {"fall": 1.12}, "gravity", "player fell under a gravity of"),
        (jump, {"solid": 1}, "lands", "player fell through platform-1"),
        (jump, {"overhang": 9}, "lands", "player stood on nothing"),
        (jump, {"bounce": 0.2}, "lands", "player bounced"),
        (jump, {"in_air": True}, "no-air-jump", "in mid-air at 3.3 s"),
        (jump, {"keeps_press": True}, "no-air-jump", "made player jump again"),
        (jump, {"drawn_higher": 0.15}, "platforms", "platform-0 is drawn from x ="),
    ],
)
def test_a_fault_fails_its_check_in_plain_words(game, changes, check, words):
    result = game(1, **changes)[check]
    assert words in result.actual
    assert len(result.frames) == 1


def test_a_failure_names_its_instant_and_the_frame_that_is_nearest():
    brake, turned = drive(1, S=0.87)["brake"], drive(1, turning=lambda way, dt: way or 3 * dt)
    assert (brake.measured["at_s"], brake.frames) == (12.75, ("at-12",))
    assert turned["stands-still"].frames == ("at-2",)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [[960], [1, 2, 3], range(1, 961, 50), range(920, 961)])
@pytest.mark.parametrize(("name", "check"), [("driver", "throttle"), ("jumper", "height")])
def test_a_game_that_is_hardly_ever_drawn_fails_and_breaks_no_check(name, check, steps):
    ids = ("camera", "car", "player", "platform-0", "platform-1")
    camera, *bodies = (body(one, (1, 1, 1), [(0, 0.5, 0)]) for one in ids)
    assert check in failures(name, 1, held_keys(task(name, 1).shots), bodies, camera, steps)
