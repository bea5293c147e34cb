"""The checks of the pack `simulations`, on made-up evidence."""

import itertools
import math
import re

import numpy as np
import pytest
from pydantic import ValidationError

from tests.support.simulated import MODELS, body, evidence, own_results, simulate
from worldseal.checks import find_check
from worldseal.packs import load_pack

# A page's steps per second. Those that are no multiple of 60 draw each state late by changing
# amounts, as does a timer of 16 or 17 ms.
STEP_RATES = (240, 60, 1000 / 16, 100, 50, 1000 / 17, 120)


@pytest.fixture(scope="module")
def pack():
    return load_pack("simulations")


def failures(pack, task, seed, seen):
    results = own_results(pack, task, seed, seen)
    return {name: result.actual for name, result in results.items() if not result.passed}


def right_answer(pack, task, seed):
    return simulate(pack, task, seed, STEP_RATES[seed % 7], on_screen=seed % 2 == 0)


@pytest.mark.parametrize("task", MODELS)
@pytest.mark.parametrize(
    "seeds", [range(1, 3), pytest.param(range(3, 201), marks=pytest.mark.sweep)]
)
def test_a_right_answer_passes_at_any_step_scale_and_bearing(pack, task, seeds):
    failed = {seed: failures(pack, task, seed, right_answer(pack, task, seed)) for seed in seeds}
    assert {seed: checks for seed, checks in failed.items() if checks} == {}


@pytest.mark.parametrize("task", MODELS)
@pytest.mark.parametrize(
    "seeds", [range(1, 2), pytest.param(range(2, 101), marks=pytest.mark.sweep)]
)
def test_an_answer_seldom_passes_for_the_next_task_seed(pack, task, seeds):
    passed = [s for s in seeds if not failures(pack, task, s + 1, simulate(pack, task, s, 60))]
    assert len(passed) <= len(seeds) // 30


def triangle(angle):
    """Turns a swing of 60° into one at a steady speed."""
    return math.asin(max(-1, min(1, angle / math.radians(60)))) * 2 / 3


FAULTS = [
    ("solar-system", {"power": -0.5}, "periods", "goes round once in"),
    ("solar-system", {"power": 1.45}, "periods", "goes round once in"),
    ("solar-system", {"backwards": 1}, "periods", "goes round the other way"),
    ("solar-system", {"wobble": 0.15}, "periods", "from a steady rate"),
    ("solar-system", {"year": 1e9}, "periods", "does not go round"),
    ("solar-system", {"oval": 0.88}, "radii", "from sun"),
    ("solar-system", {"radii": [1, 2, 3, 5]}, "radii", "from sun"),
    ("solar-system", {"host": 3}, "moon-stays", "where 0.4 is expected"),
    ("solar-system", {"month": 3}, "moon-period", "moon goes round once in 3 s"),
    ("solar-system", {"moon_radius": 0.4}, "apart", "radii inside"),
    ("pendulums", {"pull": float}, "swing-periods", "has a period of"),
    ("pendulums", {"friction": 0.04}, "amplitude", "swings out to"),
    ("pendulums", {"stretch": 0.06}, "rod-lengths", "changes its length"),
    ("pendulums", {"lengths": [1, 1, 1]}, "rod-lengths", "long, where"),
    ("pendulums", {"rods": False}, "rods-drawn", "is drawn in 0 of 5 frames"),
    (
        "pendulums",
        {"angles": [math.radians(60)] * 3, "shape": triangle},
        "swing-periods",
        "real pendulum",
    ),
    ("projectile", {"gravity": 14}, "falls", "acceleration of 14"),
    ("projectile", {"drag": 0.15}, "launch", "has a range of"),
    ("projectile", {"angle": 45}, "launch", "rises by"),
    ("projectile", {"wait": 1.5}, "launch", "is not launched until"),
    ("projectile", {"wait": 0.5, "lift": 1}, "launch", "not on the ground"),
    ("projectile", {"restitution": 0.95}, "bounces", "of its vertical speed"),
    ("projectile", {"grip": 0.85}, "bounces", "changes its horizontal speed"),
    ("tumbler", {"period": 9}, "drum-turns", "once in 9 s"),
    ("tumbler", {"drawn_sides": 9}, "walls-drawn", "is drawn in 0 of 5 frames"),
    ("tumbler", {"radius": 0.07}, "ball-sizes", "diameter of 0.14"),
    ("tumbler", {"open_wall": 0}, "stays-inside", "leaves the container"),
    ("tumbler", {"reach": 0}, "apart", "radii inside"),
    ("tumbler", {"gravity": 3.5}, "falls", "falls with an acceleration of"),
    ("tumbler", {"down": 0}, "falls", "does not fall freely"),
    ("tumbler", {"down": 1j}, "falls", "from straight down"),
    ("tumbler", {"hangs_s": 7}, "falls", "hangs in the air"),
    ("tumbler", {"restitution": 1}, "wall-bounces", "the coefficient is"),
    ("tumbler", {"carry": 0}, "walls-carry", "the walls hand on"),
    ("tumbler", {"carry": -1}, "walls-carry", "the walls hand on -"),
    ("tumbler", {"round_inside": True}, "walls-carry", ""),
    ("collisions", {"radii": [0.5, 0.5, 0.4, 0.5, 0.5]}, "one-size", "green has a diameter of 0.8"),
    ("collisions", {"speed": 2.7}, "start-speed", "sets off at 2.7"),
    ("collisions", {"curve": 1}, "glides", "touch nothing"),
    ("collisions", {"wraps": True}, "glides", "jumps"),
    ("collisions", {"reach": 1.5}, "glides", "touch nothing"),
    ("collisions", {"room": 4 + 2.5j}, "stays-on-table", "they range over"),
    ("collisions", {"reach": 0}, "apart", "radii inside"),
    ("collisions", {"reach": 0}, "momentum", "no two of them"),
    ("collisions", {"masses": [1] * 5}, "momentum", "their momentum changes by"),
    ("collisions", {"swap": True}, "momentum", "off the line between their centres"),
    ("collisions", {"restitution": 0.9}, "energy", "energy"),
    ("collisions", {"friction": 0.02}, "energy", "total energy has changed by -"),
    ("gears", {"period": 7}, "first-turns", "once in 7 s"),
    ("gears", {"power": -1}, "gear-rates", "for one turn of"),
    ("gears", {"sense": 1}, "gear-rates", "turns the same way"),
    ("gears", {"squeeze": 0.88}, "gear-spacing", "as far apart as their teeth need"),
    ("gears", {"more_teeth": 1}, "teeth-drawn", "is drawn with"),
    ("gears", {"tall": 0}, "teeth-drawn", "teeth"),
    ("gears", {"teeth_turn": False}, "teeth-drawn", "do not turn with it"),
    ("gears", {"mesh": 0.15}, "teeth-mesh", "of their spacing from the gaps"),
]


@pytest.mark.parametrize(("task", "fault", "check", "says"), FAULTS)
def test_a_fault_fails_its_own_check_in_plain_words(pack, task, fault, check, says):
    seen = simulate(pack, task, 1, 60, **fault)
    (use,) = (use for use in pack.task(task).checks if use.id == check)
    result = use.check.run(seen)
    assert not result.passed
    assert says in result.actual


def test_every_check_of_the_pack_has_a_near_miss_and_points(pack):
    for task in pack.manifest.tasks:
        own = {use.id for use in task.checks if use.is_tasks_own}
        assert own == {miss.fails for miss in task.near_misses} == task.points.keys()
        assert own - {"bodies-found"} == {check for of, _, check, _ in FAULTS if of == task.id}


def damaged(right, chance):
    """The evidence of a right answer, with senseless tracks for some of its bodies."""
    count = chance.choice([1, 12, 13, 60, 60, 200])
    times, bodies = np.array(right.recording.times_s[:count]), []
    share, usual = chance.choice([0.3, 1]), chance.integers(10)
    for sound in right.recording.bodies:
        points, steps = np.array(sound.position[:count]), np.arange(count)[:, None]
        ways = [
            0 * points,
            points[:1],
            points[0] + steps * [1, 1, 0],
            points[0] + steps**2 * [0, -1, 0],
            chance.normal(size=(count, 3)),
            points * 30.0**steps,
            points * 1e-200,
            points[steps[:, 0] // 7 * 7],
            points[:, [0, 2, 1]],
            points + 50 * (steps % 2),
        ]
        if chance.random() < share:
            points = ways[chance.choice([usual, usual, chance.integers(10)])]
        opacity = (chance.random((count, 1)) < chance.choice([0.3, *[1] * 9])).tolist()
        size = chance.choice([0, 1e-9, *[sound.size[0]] * 30])
        bodies.append(body(sound.id, points, size, opacity=opacity))
    return evidence(
        times, bodies, frames=right.frames, pictures=right.pictures, tracks=right.tracks
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", MODELS)
@pytest.mark.parametrize("cases", [10, pytest.param(300, marks=pytest.mark.sweep)])
def test_senseless_tracks_break_no_check(pack, task, cases):
    right, chance = simulate(pack, task, 1, 60), np.random.default_rng(cases)
    right = right.model_copy(
        update={"frames": [right.frames[0].model_copy(update={"time_s": 0.2})]}
    )
    for _ in range(cases):
        for result in own_results(pack, task, 1, damaged(right, chance)).values():
            assert all(map(math.isfinite, result.measured.values()))
            assert not re.search(r"\b(nan|inf)\b", result.actual)


def test_a_failure_cites_the_frame_that_is_nearest_to_it(pack):
    seen = simulate(pack, "tumbler", 1, 60, reach=0)
    results = own_results(pack, "tumbler", 1, seen)
    time = float(re.search(r"at ([\d.]+) s", results["apart"].actual)[1])
    assert results["apart"].frames == (min(seen.frames, key=lambda f: abs(f.time_s - time)).name,)
    assert results["falls"].frames == ()


def test_a_misread_sample_and_a_hidden_stretch_are_no_fault(pack):
    seen = simulate(pack, "tumbler", 1)
    *balls, corner = seen.recording.bodies
    points = np.array(balls[0].position)
    points[100], points[200:210] = (0, 0, 0), (0, 0, 0)
    opacity = [[not 200 <= i < 210] for i in range(len(points))]
    balls[0] = body(balls[0].id, points, balls[0].size[0], opacity=opacity)
    recording = seen.recording.model_copy(update={"bodies": (*balls, corner)})
    assert failures(pack, "tumbler", 1, seen.model_copy(update={"recording": recording})) == {}


def run(use, seen, **parameters):
    return find_check(use).model_validate(parameters).run(seen)


def test_a_polygon_needs_no_dot_and_balls_may_come_to_roll(pack):
    seen = simulate(pack, "tumbler", 1, sides=6, period=8, gravity=3, restitution=0.5, grip=0.2)
    *balls, corner = seen.recording.bodies
    arms = (np.array(corner.position) - (480, 270, 0)) / 230
    basis = [[x, y, 0, -y, x, 0, 0, 0, 1] for x, y, _ in arms]
    drum = body("drum", [[480, 270, 0]], 460, type="polygon", teeth=6, basis=basis)
    seen = evidence(np.array(seen.recording.times_s), [*balls, drum])
    ids = [ball.id for ball in balls]
    assert run("periods", seen, ids=["drum"], periods_s=[8]).passed
    assert run("stays-inside", seen, ids=ids, container="drum").passed
    assert run("walls-carry", seen, ids=ids, container="drum").passed
    assert run("falls", seen, ids=ids).passed
    assert run("falls", seen, ids=ids, gravity=3, ruler={"radius_of": "drum"}).passed
    assert not run("stays-inside", seen, ids=ids, container="drum", sides=4).passed
    assert "needs `sides`" in run("stays-inside", seen, ids=ids, container=ids[0]).actual


@pytest.mark.parametrize("seed", [7, 8])
def test_a_timer_that_beats_against_the_frames_does_not_shorten_a_throw(pack, seed):
    results = own_results(pack, "projectile", seed, simulate(pack, "projectile", seed, 1000 / 16))
    assert results["launch"].measured["of_tolerance"] < 0.5


def test_a_bob_that_is_drawn_twice_at_the_bottom_swings_only_once(pack):
    assert failures(pack, "pendulums", 32, simulate(pack, "pendulums", 32, 50)) == {}


def test_bobbing_is_not_falling():
    times = np.arange(1, 301) / 30
    seen = evidence(times, [body("ball", np.outer(np.sin(2 * times), [0, 5, 0]), 1)])
    assert "keeps changing" in run("falls", seen, ids=["ball"]).actual


def test_orbits_may_lie_in_any_plane_round_a_sun_that_moves_but_only_in_one():
    times = np.arange(1, 301) / 30
    sun = np.outer(times, [1, 2, 3])

    def orbit(radius, tilt):
        cos, sin = np.cos(times / radius), np.sin(times / radius)
        return sun + radius * np.column_stack([cos, sin * math.cos(tilt), sin * math.sin(tilt)])

    for tilt, passes in ((0.7, True), (1, False)):
        seen = evidence(
            times, [body("sun", sun, 1), body("a", orbit(1, 0.7), 1), body("b", orbit(2, tilt), 1)]
        )
        assert run("circles", seen, ids=["a", "b"], around="sun", radii=[1, 2]).passed is passes


@pytest.mark.parametrize(
    ("use", "parameters", "says"),
    [
        ("periods", {"ids": ["a", "b"], "periods_s": [1]}, "periods_s has 1 values, and ids has 2"),
        ("periods", {"ids": ["a"], "periods_s": [1], "tolerance": 3}, "tolerance"),
        ("momentum", {"ids": ["a", "b"], "masses": [1, 0]}, "masses.1"),
        ("teeth-drawn", {"ids": ["a", "b"], "teeth": [3, 12]}, "teeth.0"),
        ("falls", {"ids": ["a"], "ruler": {"radius_of": "a", "diameter_of": "a"}}, "only one of"),
        ("stays-inside", {"ids": ["a"], "container": "b", "sides": 2}, "sides"),
        ("apart", {"ids": ["a", "b"], "overlap": -1}, "overlap"),
    ],
)
def test_a_bad_parameter_is_named(use, parameters, says):
    with pytest.raises(ValidationError, match=says):
        find_check(use).model_validate(parameters)


def test_the_orbits_of_every_task_seed_leave_room_for_the_moon_and_fit_the_window(pack):
    numbers = pack.task("solar-system").numbers
    for radii in itertools.product(
        *(numbers[name]["pick"] for name in ("second", "third", "fourth"))
    ):
        pixels = (270 - 6) / radii[-1]
        assert (min(np.diff(radii)) - 0.4) * pixels > 12
