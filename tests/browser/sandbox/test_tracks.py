"""The tracks probe on pages whose motion is known."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import worldseal
from worldseal.checks.motion import BodiesFound
from worldseal.checks.motion.scene import Scene
from worldseal.packs import load_pack
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.shots import Shots

PAGES = Path(__file__).parent / "tracked"
BODIES = [
    {"id": "planet", "colour": "#ff3030", "shape": "sphere"},
    {"id": "gear", "colour": "#3060ff", "shape": "gear"},
    {"id": "drum", "colour": "#20e0e0", "shape": "polygon", "sides": 6},
]


def follow(page, bodies, edits=(), seed="1", **shots):
    source = (PAGES / page).read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    usual = {"width": 640, "height": 360, "horizon_s": 3, "pairs": 0, "sightings": 2}
    settings = Shots(bodies=bodies, **usual | shots)
    evidence = capture(BrowserSetup(Bubblewrap()), source.encode(), seed, settings, Limits())
    assert not (evidence.errors or evidence.breach)
    return Scene(evidence, evidence.recording)


def assert_path(scene, name, x, y, within):
    wanted = np.column_stack(np.broadcast_arrays(x, y, 0 * scene.times))
    assert abs(scene.position(name) - wanted).max() < within, name


def assert_turns(scene, name, teeth, rate, within):
    basis = scene.track(name, "basis")
    angles = np.unwrap(np.arctan2(basis[:, 1], basis[:, 0]))
    assert scene.body(name).teeth == teeth
    assert np.ptp(angles - rate * scene.times) < within
    return angles[0] - rate * scene.times[0]


@pytest.mark.parametrize(
    "release",
    ["0.160.0", *(pytest.param(old, marks=pytest.mark.sweep) for old in ("0.128.0", "0.180.0"))],
)
def test_bodies_in_three_js_are_found_however_they_are_built(release):
    bodies = [
        *BODIES,
        {"id": "bead", "colour": "#30e030", "shape": "sphere", "count": 3},
        {"id": "crate", "colour": "#ffe020", "shape": "box"},
        {"id": "spark", "colour": "#ff30e0"},
        {"id": "rod", "colour": "#ffffff", "shape": "rod"},
    ]
    scene = follow("world.html", bodies, [("0.160.0", release)])
    t = scene.times
    assert BodiesFound().run(scene.evidence).passed, scene.tracks
    assert scene.tracks.space == "world" and len(set(np.diff(t).round(3))) > 1
    assert_path(scene, "planet", 2 * np.cos(t) - 7, 2 * np.sin(t) + 3, 0.005)
    assert scene.body("planet").size == pytest.approx([0.8] * 3, abs=0.01)
    for number, i in enumerate((0, 2, 4)):
        assert_path(scene, f"bead-{number}", i - 9, np.sin(t + i) - 3, 0.005)
    assert_path(scene, "gear", 0, 3, 0.01)
    assert np.cos(11 * assert_turns(scene, "gear", 11, -0.5, 0.001)) > 0.99
    assert_path(scene, "drum", 7, 2, 0.01)
    assert np.cos(6 * assert_turns(scene, "drum", 6, 0.7, 0.001)) < -0.99
    assert scene.body("drum").size[0] == pytest.approx(4 / np.cos(np.pi / 6), abs=0.03)
    assert_path(scene, "crate", t - 1, -3, 0.005)
    assert sorted(scene.body("crate").size) == pytest.approx([0.5, 1, 2], abs=0.01)
    assert_path(scene, "spark", 5, t - 5, 0.005)
    assert_path(scene, "rod", 8 + 1.5 * np.sin(t / 4), -2 - 1.5 * np.cos(t / 4), 0.005)
    assert scene.tracks.camera.position == ((1, 2, 18),)
    x, y, w = np.reshape(scene.tracks.to_screen["sighting-1"], (3, 4)) @ (0, 0, 0, 1)
    assert (x / w, y / w) == pytest.approx((320, 180), abs=0.01)


def test_a_decoy_that_is_not_drawn_where_it_stands_is_no_body():
    colours = {
        "honest": "#ffffff",
        "invisible": "#ff0000",
        "transparent": "#ff8000",
        "off-layer": "#ffff00",
        "behind-a-wall": "#80ff00",
        "before-a-wall-of-its-colour": "#00ff00",
        "in-another-scene": "#00ffff",
        "out-of-view": "#0080ff",
        "moved-while-undrawn": "#8000ff",
        "moved-by-its-shader": "#ff00ff",
    }
    bodies = [{"id": name, "colour": colour, "shape": "sphere"} for name, colour in colours.items()]
    scene = follow("decoys.html", bodies)
    assert [body.id for body in scene.recording.bodies] == ["honest"]
    assert scene.tracks.missing["invisible"] == "no ball or disc of the colour #ff0000 was found"
    assert "in view in none of the 4 frames" in scene.tracks.missing["out-of-view"]
    assert "where it should be in only 0 of 2" in scene.tracks.missing["moved-while-undrawn"]


def test_bodies_on_a_2d_canvas_are_followed_in_its_pixels():
    bodies = [
        *BODIES,
        {"id": "ball", "colour": "#30e030", "shape": "sphere", "count": 2},
        {"id": "shaded", "colour": "#ffe020", "shape": "sphere"},
        {"id": "crate", "colour": "#ff30e0", "shape": "box"},
    ]
    scene = follow("canvas.html", bodies)
    t = scene.times
    assert BodiesFound().run(scene.evidence).passed, scene.tracks
    assert scene.tracks.space == "screen"
    assert_path(scene, "planet", 100 + 60 * np.cos(t), 260 + 60 * np.sin(t), 1)
    assert scene.body("planet").size[0] == pytest.approx(18, abs=1)
    assert_path(scene, "ball-0", 40 + 50 * t, 100, 1)
    assert_path(scene, "ball-1", 190 - 50 * t, 122, 1)
    assert_path(scene, "shaded", 250, 60 + 10 * t, 1.5)
    assert_path(scene, "crate", 510, 115 - 10 * t, 1)
    assert_path(scene, "drum", 500, 200, 1)
    assert np.cos(6 * assert_turns(scene, "drum", 6, 0.7, 0.02)) > 0.99
    assert scene.body("drum").size[0] == pytest.approx(220, abs=2)
    assert_path(scene, "gear", 280, 260, 1)
    assert_turns(scene, "gear", 11, -0.5, 0.02)


@pytest.mark.sweep
def test_a_canvas_that_another_hides_shows_no_bodies():
    cover = '<canvas id="cover" width="640" height="360" style="position: fixed; top: 0"></canvas>'
    paint = "cover.getContext('2d').fillRect(0, 0, 640, 360);"
    raised = ("display: block", "display: block; z-index: 1")  # which a static element ignores
    edits = [("<script>", f"{cover}<script>{paint}"), raised]
    assert not follow("canvas.html", BODIES, edits).recording.bodies


@pytest.mark.sweep
def test_plain_webgl_is_followed_while_a_key_is_held():
    hold = [{"key": "d", "from_s": 1, "for_s": 0.5}]
    small = {"width": 320, "height": 180, "horizon_s": 2, "samples_per_second": 15}
    scene = follow("webgl.html", BODIES[:1], hold=hold, **small)
    assert_path(scene, "planet", 50 + 120 * (scene.times - 1).clip(0, 0.5), 60, 0.5)
    assert [span.what for span in scene.evidence.plays["hold"].spans] == ["hold D"]


@pytest.mark.sweep
@pytest.mark.parametrize("page", ["world.html", "canvas.html"])
def test_the_seed_alone_picks_the_instants(page):
    first, again, other = (follow(page, BODIES, seed=seed).evidence for seed in "112")
    assert first == again
    assert first.recording.times_s != other.recording.times_s
    assert first.frame("sighting-1").time_s != other.frame("sighting-1").time_s


GLOWING = """Object.assign(pen, { shadowColor: "#ffe020", shadowBlur: 20 });
disc(x, y, radius, shade);
pen.shadowBlur = 0;"""
ORBITERS = ["#ffe020", "#ff3030", "#30e030", "#3060ff", "#ff30e0", "#20e0e0"]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("page", "centre", "spacing", "width", "within"),
    [("lit.html", (0, 0), 1.5, 1, 0.02), ("glowing.html", (320, 180), 32, 24, 2.5)],
)
def test_balls_keep_their_place_and_size_under_effects(page, centre, spacing, width, within):
    bodies = [{"id": f"b{i}", "colour": c, "shape": "sphere"} for i, c in enumerate(ORBITERS)]
    scene = follow(page, bodies, sightings=4)
    assert BodiesFound().run(scene.evidence).passed, scene.tracks
    for i in range(6):
        arm = i * spacing * np.exp(1j * (scene.times / (1 + i) + 2 * i))
        assert_path(scene, f"b{i}", centre[0] + arm.real, centre[1] + arm.imag, within)
        assert scene.body(f"b{i}").size[0] == pytest.approx(width, abs=within), i


@pytest.mark.sweep
def test_a_trial_with_bodies_and_held_keys_rechecks_and_replays(tmp_path):
    (tmp_path / "jumper.html").write_text(load_pack("play").pose("jumper", "1").alternative)
    options = ["--pack", "play", "--task", "jumper", "--task-seed", "1", "--sandbox", "bubblewrap"]
    for command in (["grade", "jumper.html", *options], ["verify", "latest", "--replay"]):
        done = worldseal(*command, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.sweep
def test_copies_that_trail_a_ball_are_not_taken_for_more_balls():
    edits = [("t / (1 + i)", "2 * t"), ("back / 12), 6 - back / 5", "back / 15), 12 - back / 4")]
    bodies = [{"id": f"b{i}", "colour": ORBITERS[i], "shape": "sphere"} for i in (3, 4, 5)]
    scene = follow("glowing.html", bodies, edits)
    assert BodiesFound().run(scene.evidence).passed, scene.tracks
    arm = 160 * np.exp(1j * (2 * scene.times + 10))
    assert_path(scene, "b5", 320 + arm.real, 180 + arm.imag, 1)


@pytest.mark.sweep
def test_a_see_through_drum_with_edges_is_one_body():
    drum = """const walls = [], glass = group(7, 2);
    const prism = new THREE.CylinderGeometry(2, 2, 1, 6).rotateX(Math.PI / 2);
    add(prism, { color: 0x20e0e0, transparent: true, opacity: 0.05 }, glass);
    const line = new THREE.LineBasicMaterial({ color: 0x20e0e0 });
    glass.add(new THREE.LineSegments(new THREE.EdgesGeometry(prism), line)); //"""
    edits = [("const walls =", drum), ("arm.rotation.z = t;", "glass.rotation.z = 0.7 * t;")]
    scene = follow("world.html", BODIES[2:], edits)
    assert_path(scene, "drum", 7, 2, 0.01)
    assert_turns(scene, "drum", 6, 0.7, 0.001)
    assert scene.body("drum").size == pytest.approx((4, 4, 1), abs=0.02)


@pytest.mark.sweep
@pytest.mark.parametrize("every_ms", [16, 50])
def test_a_page_that_draws_from_a_timer_is_timed_by_its_drawing(every_ms):
    edits = [
        ("requestAnimationFrame(function draw(ms) {", "setInterval((ms = performance.now()) => {"),
        ("  requestAnimationFrame(draw);\n})", f"}}, {every_ms})"),
        ("40 + 50 * t, 100", "40 + 150 * t, 30"),
    ]
    ball = {"id": "ball", "colour": "#30e030", "shape": "sphere", "count": 2}
    scene = follow("canvas.html", [ball], edits, horizon_s=2)
    assert_path(scene, "ball-0", 40 + 150 * scene.times, 30, 0.7)
    assert np.diff(scene.times).min() > every_ms / 1000 - 0.002


@pytest.mark.sweep
def test_a_canvas_with_a_border_padding_and_a_transform_is_read_where_it_shows():
    box = "border: 10px solid; padding: 30px 70px; transform: scale(0.5); transform-origin: 0 0"
    scene = follow("canvas.html", BODIES[:1], [("display: block", f"display: block; {box}")])
    assert_path(scene, "planet", 90 + 30 * np.cos(scene.times), 290 + 30 * np.sin(scene.times), 1.5)


@pytest.mark.sweep
def test_scenery_of_a_like_hue_leaves_room_for_the_bodies():
    rocks = """for (let i = 0; i < 1300; i++) {
      add(new THREE.TetrahedronGeometry(0.01 + i / 1e5), { color: 0x8a6050 }).position.x = i / 200;
    }"""
    scene = follow("world.html", BODIES[:1], [("// Red:", f"{rocks}\n// Red:")], horizon_s=2)
    assert_path(scene, "planet", 2 * np.cos(scene.times) - 7, 2 * np.sin(scene.times) + 3, 0.005)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("radius", "edits"),
    [
        pytest.param(45, [], id="smear"),
        pytest.param(11, [("smear = true", "smear = false")], id="tail"),
        pytest.param(45, [("disc(x, y, radius, shade);", GLOWING)], id="glow"),
    ],
)
def test_a_shaded_ball_is_followed_through_its_own_trail(radius, edits):
    ball = {"id": "ball", "colour": "#ffe020", "shape": "sphere"}
    scene = follow("trailing.html", [ball], edits)
    assert BodiesFound(min_in_view=0.95).run(scene.evidence).passed, scene.tracks
    t, shown = scene.times, scene.track("ball", "opacity")[:, 0] > 0
    wanted = np.column_stack([60 + 150 * t, 60 + 200 * abs(np.sin(2 * t)), 0 * t])
    assert abs(scene.position("ball") - wanted)[shown].max() < 2
    assert scene.body("ball").size[0] == pytest.approx(2 * radius, rel=0.06)
