"""The SceneSpec runtime and the pack `scenes`, in a real browser.

Most tests share one sandbox. `worldseal pack check scenes`, with a cold one for each trial, is in the sweep.
"""

import json
import math
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from tests.support import ROOT, check, failed, in_process, results, worldseal
from worldseal.checks.motion import MotionCheck, Visible
from worldseal.checks.motion.scene import Scene
from worldseal.grader import grade
from worldseal.grader.records import TrialFiles
from worldseal.grader.rescore import rescore
from worldseal.grader.verdict import decide
from worldseal.packs import load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup, open_tab
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.scenespec import pages, shoot
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.shots import Shots

pytestmark = pytest.mark.xdist_group("scenes")

PACK = load_pack("scenes")
TASKS = [task.id for task in PACK.manifest.tasks]
SHOTS, LIMITS = PACK.manifest.tasks[0].shots, Limits(idle_s=600)
DRIFTS = b"seek((globalThis.later = seconds + (globalThis.later ?? 0) + 0.5)); render();"
CUBE = {"id": "a", "cast_shadow": False, "geometry": {"type": "box", "size": [1, 1, 1]}}


@pytest.fixture(scope="module")
def rig():
    return BrowserSetup(isolation.choose("bubblewrap", print))


@pytest.fixture(scope="module")
def theatre(rig):
    with shoot.open_theatre(rig, SHOTS, LIMITS) as opened:
        yield opened


def small(objects, first=(), second=(), **rest):
    """A spec of two phases of 2 s, whose actions are on `a` and take a whole phase unless they say."""
    phases = [
        {"id": name, "duration": 2, "actions": [{"targets": ["a"], "span": 2} | a for a in actions]}
        for name, actions in (("one", first), ("two", second))
    ]
    lights = [{"id": "lamp", "type": "ambient", "intensity": 2}]
    document = {"scenespec": 1, "background": "#000000", "camera": {"position": [0, 0, 9]}}
    document |= {"lights": lights, "materials": [], "objects": objects, "timeline": phases}
    return read_spec(json.dumps(document | rest).encode())


def recorded(theatre, spec, times):
    theatre.open(spec)
    return Evidence(limits=LIMITS, flaws=(), recording=theatre.record(spec, times, {}))


def track(theatre, spec, times, name="a", quantity="position"):
    evidence = recorded(theatre, spec, times)
    return Scene(evidence, evidence.recording).track(name, quantity)


@pytest.mark.parametrize(
    ("action", "quantity", "half_way"),
    [
        ({"type": "move", "to": [3, 4, 0]}, "position", [2, 2, 0]),
        ({"type": "move", "to": [5, 0, 0], "easing": "easeInQuad"}, "position", [2, 0, 0]),
        ({"type": "move", "to": [5, 0, 0], "offset": 1.5, "span": 0.5}, "position", [1, 0, 0]),
        ({"type": "rotate", "by": [0, 0, 180]}, "basis", [0, 1, 0, -1, 0, 0, 0, 0, 1]),
        ({"type": "scale", "to": [3, 1, 0]}, "size", [2, 1, 0.5]),
        ({"type": "color", "to": "#00b0fa"}, "color", [88, 176, 213]),
        ({"type": "opacity", "to": 0}, "opacity", [0.5]),
        ({"type": "light", "to": 4}, "intensity", [2]),
        ({"type": "follow", "points": [[0, 0, 0], [0, 9, 0], [1, 9, 0], [1, 0, 0]]}, "position", [0.5, 9, 0]),
        ({"type": "follow", "points": [[0, 0, 0], [0, 8, 0], [1, 8, 0], [1, 0, 0]], "smooth": True}, "position", [0.5, 9, 0]),
        ({"type": "orbit", "degrees": 180, "center": [-1, 0, 0]}, "position", [-1, 0, -2]),
        ({"type": "wave", "amplitude": [0, 2, 0], "cycles": 0.5}, "position", [1, 2, 0]),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)  # fmt: skip
def test_an_action_does_what_the_manual_says(theatre, action, quantity, half_way):
    # The instant is asked for after a later one and after an earlier one.
    values = track(
        theatre, small([CUBE | {"position": [1, 0, 0]}], [action]), [4, 1, 0, 1], "a", quantity
    )
    assert values[1] == pytest.approx(half_way, abs=1e-4)
    assert (values[1] == values[3]).all()
    assert (values[0] != values[2]).any() or action["type"] == "wave"


@pytest.mark.parametrize(
    ("array", "third"),
    [
        ({"type": "line", "count": 4, "step": [1, 0, 2]}, [2, 0, 4]),
        ({"type": "grid", "counts": [2, 1, 2], "step": [1, 5, 3]}, [0, 0, 3]),
        ({"type": "ring", "count": 8, "radius": 2}, [0, 0, -2]),
    ],
)
def test_copies_keep_their_places_and_take_their_turns(theatre, array, third):
    lift = {"type": "move", "to": [0, 1, 0], "span": 0.2, "stagger": 0.25}
    places = track(theatre, small([CUBE | {"array": array}], [lift]), [0.5, 0.6, 0.7], "a-2")
    assert places == pytest.approx(np.add(third, [[0, 0, 0], [0, 0.5, 0], [0, 1, 0]]), abs=1e-4)


def test_a_scatter_is_fixed_by_its_seed(theatre):
    def place(seed):
        array = {"type": "scatter", "count": 9, "size": [4, 0, 2], "seed": seed}
        return track(theatre, small([CUBE | {"array": array}]), [0], "a-5")[0].tolist()

    assert place(1) == place(1) != place(2)
    assert (np.abs(place(1)) <= [2, 0, 1]).all()


def test_degenerate_transforms_are_drawn_and_recorded(theatre):
    flat = CUBE | {"id": "flat", "scale": [0, 0, 0]}
    chain = [
        CUBE | {"id": f"n{i}", "scale": [100] * 3, "parent": f"n{i - 1}" if i else None}
        for i in range(16)
    ]
    spec = small([CUBE | {"parent": "flat", "aim": "n15"}, flat, *chain])
    evidence = shoot.perform(
        theatre, spec, "1", Shots(width=480, height=270, at_s={"a": 1}), LIMITS
    )
    verdict = decide(PACK.pose("orbits").task, evidence.model_copy(update={"flaws": ()}))
    assert (verdict.status, len(evidence.recording.bodies)) == ("rejected", 18)


def test_an_object_in_the_colour_of_its_background_is_not_visible(theatre):
    shots = Shots(width=480, height=270, at_s={"a": 1})
    for lights, seen in (([], False), ([{"id": "lamp", "type": "ambient", "intensity": 1}], True)):
        evidence = shoot.perform(theatre, small([CUBE], lights=lights), "1", shots, LIMITS)
        assert Visible(ids=("a",)).run(evidence).passed is seen


@pytest.mark.parametrize("task", TASKS)
def test_a_task_accepts_its_solutions_and_rejects_its_near_misses(theatre, task):
    posed = PACK.pose(task, "11")
    checks = {use.id: use.check for use in posed.task.checks}
    kinematic = [k for k, c in checks.items() if isinstance(c, MotionCheck) and k != "visible"]

    def observe(text, frames):
        spec = read_spec(text.encode())
        if frames:
            return shoot.perform(theatre, spec, "1", SHOTS, LIMITS)
        return recorded(theatre, spec, shoot.sample_times(SHOTS, "1"))

    assert failed(decide(posed.task, observe(posed.solution, True))) == {"repeatable"}  # one run
    other = observe(posed.alternative, False)
    assert [name for name in kinematic if not checks[name].run(other).passed] == []
    assert len(posed.misses) >= 3
    for miss in (miss for miss in posed.misses if miss.fails != "valid"):
        evidence = observe(miss.text, miss.fails not in kinematic)
        assert checks[miss.fails].run(evidence).passed is False, miss.name
        verdict = decide(posed.task, evidence)
        violation = {"rests": "intent", "no-stand-in": "integrity"}.get(miss.fails)
        assert (verdict.violation, verdict.score is None) == (violation, violation == "integrity")


@pytest.mark.sweep
@pytest.mark.parametrize("task", TASKS)
def test_the_solution_passes_on_seeds_that_nobody_chose(theatre, task):
    for number in range(20):
        posed = PACK.pose(task, str(3**80 + number))
        spec = read_spec(posed.solution.encode())
        verdict = decide(posed.task, shoot.perform(theatre, spec, str(number), SHOTS, LIMITS))
        assert failed(verdict) == {"repeatable"}, (posed.seed, verdict.checks)  # one run


@pytest.mark.parametrize("stalls", ["unpaced", pytest.param("always", marks=pytest.mark.sweep)])
def test_only_a_paced_browser_can_blame_a_spec_and_both_draw_alike(
    rig, theatre, monkeypatch, stalls
):
    spec = read_spec(PACK.pose(TASKS[0], "11").solution.encode())
    unpaced = shoot.perform(theatre, spec, "1", SHOTS, LIMITS)

    @contextmanager
    def spinning(*arguments, paced):
        with open_tab(*arguments, paced=paced) as tab:
            if not paced or stalls == "always":
                tab.screenshot = lambda: tab.call("(() => { for (;;); })")
            yield tab

    monkeypatch.setattr(shoot, "open_tab", spinning)
    evidence = shoot.shoot(rig, spec, "1", SHOTS, Limits(stall_cpu_s=3))
    expected = (None, unpaced.pictures) if stalls == "unpaced" else ("stall", {})
    assert (evidence.breach, evidence.pictures) == expected


def test_a_runtime_that_draws_an_instant_in_two_ways_is_our_fault(rig, monkeypatch):
    drifting = pages.stage().replace(b"seek(seconds);\n      render();", DRIFTS)
    monkeypatch.setattr(pages, "stage", lambda: drifting)
    spec = small([CUBE], [{"type": "move", "to": [3, 0, 0]}])
    with pytest.raises(InfrastructureError, match="in two ways"):
        shoot.shoot(rig, spec, "1", Shots(width=64, height=64, at_s={"a": 0.1}), LIMITS)


def test_a_prompt_states_every_check_and_follows_its_seed():
    assert len(TASKS) == 10
    assert {task.tier for task in PACK.manifest.tasks} == {"easy", "medium", "hard"}
    for task in TASKS:
        posed = PACK.pose(task, str(2**128 - 1))
        for use in posed.task.checks:
            assert use.id in posed.prompt
            assert not isinstance(use.check, MotionCheck) or use.check.statement() in posed.prompt
        assert len({PACK.pose(task, str(seed)).prompt for seed in range(4)}) > 2


def test_from_the_prompt_to_the_snapshot(tmp_path):
    which = ("scenes", "--task", "gear-train", "--task-seed", 7)
    assert "gear-0" in in_process("pack", "show", *which).stdout
    solution = in_process("pack", "solve", *which).stdout
    for name, text in (
        ("good", f"```json\n{solution}```"),
        ("bad", solution.replace('"span": 3', '"span": 4')),
    ):
        (tmp_path / "in" / name / "gear-train").mkdir(parents=True)
        (tmp_path / "in" / name / "gear-train" / "1.json").write_text(
            text, "utf-16", newline="\r\n"
        )
    done = worldseal(
        "grade",
        tmp_path / "in",
        "--pack",
        "scenes",
        *which[3:],
        "--sandbox",
        "bubblewrap",
        "--json",
    )
    rows = results(done)
    (good,), (bad,) = rows["good"]["trials"], rows["bad"]["trials"]
    assert (done.returncode, rows["good"]["task_seed"]) == (1, "7")
    assert (good["status"], good["valid"], good["score"]["total"]) == (
        "accepted",
        True,
        good["score"]["max"],
    )
    assert (bad["status"], bad["valid"], bad["false_success"], bad["score"]) == (
        "rejected",
        False,
        False,
        None,
    )
    assert {error["class"] for error in bad["errors"]} == {"timing"}

    snapshot = tmp_path / json.loads(done.stdout)["path"]
    configuration = json.loads((snapshot / "operator/configuration.json").read_text())
    assert configuration["runtime"]["revision"] == pages.REVISION
    files = {file.name: file.read_bytes() for file in (snapshot / good["folder"]).iterdir()}
    assert rescore(PACK, TrialFiles(files)).status == "accepted"
    files["trial.json"] = files["trial.json"].replace(b'"task_seed":"7"', b'"task_seed":"8"')
    assert "parts" in failed(rescore(PACK, TrialFiles(files)))


def test_a_runtime_that_fails_is_our_fault(tmp_path, monkeypatch):
    (tmp_path / "a.json").write_text(PACK.pose("wave").solution)
    broken = pages.stage().replace(b"anime.es.js", b"gone.js")
    monkeypatch.setattr(pages, "stage", lambda: broken)
    monkeypatch.setattr("worldseal.grader.engine.runner.ATTEMPTS", 1)
    (trial,) = grade(tmp_path, pack="scenes", task="wave", sandbox="bubblewrap").results[0].trials
    assert (trial.status, trial.fault, trial.valid) == ("blocked", "infrastructure", None)
    assert "gone.js" in trial.cause
    assert check(trial, "loads").passed is None


def test_the_preview_plays_and_scrubs_with_no_network(rig, tmp_path):
    spec = tmp_path / "<img src=x onerror=fail()>.json"
    spec.write_bytes((ROOT / "examples/carousel.json").read_bytes())
    done = in_process("preview", spec)
    site = Site((tmp_path / done.stdout.strip()).read_bytes(), Mirror(), 10)
    with open_tab(rig, LIMITS, SHOTS, site) as tab:

        def scrub(seconds):
            move = "(t => { scrubber.value = t; scrubber.dispatchEvent(new Event('input')); return clock.value })"
            text = tab.call(move, seconds)
            return text, cv2.imdecode(np.frombuffer(tab.screenshot(), np.uint8), cv2.IMREAD_COLOR)

        tab.load("1", draw=True)
        tab.control(
            "advance", {"to": 2, "full": True, "draw": [1, 2], "notesEvery": 0, "staging": {}}
        )
        assert 0 < float(tab.call("(() => scrubber.value)")) < 1
        assert tab.call("(() => document.title)") == spec.name
        (_, early), (text, late), (_, again) = scrub(1), scrub(5.5), scrub(1)
        tab.uncaught.stamp(0)
        assert (tab.uncaught.errors(), site.requests()) == ([], ())
    assert text == "5.50 of 6 s, ride"
    assert math.isclose(cv2.norm(early, again), 0) and cv2.norm(early[:200], late[:200]) > 100


def test_an_invalid_spec_has_no_preview(tmp_path):
    (tmp_path / "a.json").write_text('{"scenespec": 1,}')
    done = in_process("preview", tmp_path / "a.json")
    assert (done.returncode, "trailing comma" in done.stderr) == (1, True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.json"]
