"""Orbit, zoom and pan, on made-up cameras. A page here is a function of time and of the input."""

import math

import cv2
import numpy as np
import pytest

from worldseal.checks.input.viewer import Orbits, Pans, Zooms
from worldseal.sandbox.evidence import Box, Evidence, Frame, Limits
from worldseal.sandbox.probes.input.evidence import Pose
from worldseal.sandbox.probes.viewer.evidence import Gesture, Response
from worldseal.sandbox.probes.viewer.motion import Reading, Readings, Thing, moved_model

THINGS = [Thing(middle=(0, 0, 0), depth=10, size=0.8), Thing(middle=(1, 0, 0), depth=10, size=0.3)]
# For each part of a gesture: the time, and how much of the input has been given by then.
PARTS = [[(0, 0), (1, 0)], [(1, 0), (1.1, 0.5), (2, 1)], [(2, 1), (2.1, 0.5), (3, 0)]]


def about_y(degrees, x=0.0, scale=1.0):
    matrix = np.eye(4)
    matrix[:3, :3] = scale * cv2.Rodrigues(np.array([0, math.radians(degrees), 0]))[0]
    matrix[0, 3] = x
    return matrix


def view(turn=0, look=0, far=10, aside=0, lens=2, flat=False, down=30, model=None, small=None):
    """A camera on an arm about the origin, and two things there."""
    tilt = np.eye(4)
    tilt[:3, :3] = cv2.Rodrigues(np.array([-math.radians(down), 0, 0]))[0]
    arm = about_y(turn) @ about_y(0, aside) @ tilt
    axes = about_y(look) @ arm
    pose = Pose(
        step=0,
        eye=tuple((arm @ (0, 0, far, 1))[:3]),
        ahead=tuple(-axes[:3, 2]),
        up=tuple(axes[:3, 1]),
        scale=(lens / (10 if flat else 1),) * 2,
        perspective=not flat,
    )
    whole = np.eye(4) if model is None else model
    return Reading(pose, [m.T.ravel().tolist() for m in (whole, whole if small is None else small)])


def evidence_of(page, kind, drawn=True, things=THINGS):
    ours, theirs = (
        Readings(things, tuple([page(t, sign * given) for t, given in part] for part in PARTS))
        for sign in (1, -1)
    )
    gesture = Gesture(
        what="dragging",
        kind=kind,
        frames=("a", "b"),
        perspective=page(0, 0).pose.perspective,
        world=Response(played=ours.strokes(), opposite=theirs.strokes()),
        model=moved_model(ours, theirs),
    )
    picture = np.zeros((40, 40, 3), np.uint8)
    picture[5:20, 5:20] = 200
    pictures = {"a": picture, "b": np.roll(picture, 5 * drawn, axis=1)}
    canvases = (Box(x=0, y=0, width=40, height=40),)
    return Evidence(
        limits=Limits(),
        drew=True,
        gestures=(gesture,),
        frames=[Frame(name=n, time_s=2, tags=(), canvases=canvases, scene=n) for n in pictures],
        pictures={name: cv2.imencode(".png", p)[1].tobytes() for name, p in pictures.items()},
    )


def results(page, drawn=True):
    checks = {"orbits": (Orbits, "drag"), "zooms": (Zooms, "wheel"), "pans": (Pans, "drag")}
    return {n: check().run(evidence_of(page, kind, drawn)) for n, (check, kind) in checks.items()}


PAGES = {
    "an orbit": (lambda t, u: view(turn=40 * u), {"orbits"}),
    "an orbit of a whole turn": (lambda t, u: view(turn=340 * u), {"orbits"}),
    "an orbit from straight above": (lambda t, u: view(turn=40 * u, down=90), {"orbits"}),
    "an orbit that also spins": (lambda t, u: view(turn=20 * u + 20 * t), {"orbits"}),
    "a slight orbit": (lambda t, u: view(turn=3 * u), set()),
    "an orbit either way alike": (lambda t, u: view(turn=40 * abs(u)), set()),
    "a camera that sways": (lambda t, u: view(turn=40 * math.sin(3 * t)), set()),
    "a spin that a touch stops": (lambda t, u: view(turn=40 * min(t, 1)), set()),
    "a look around": (lambda t, u: view(look=20 * u), set()),
    "a model that turns": (lambda t, u: view(model=about_y(40 * u + 60 * t)), {"orbits"}),
    "a model that spins": (lambda t, u: view(model=about_y(60 * t)), set()),
    "a dolly": (lambda t, u: view(far=10 - u), {"zooms"}),
    "a slight dolly": (lambda t, u: view(far=10 - 0.2 * u), set()),
    "a dolly through the scene": (lambda t, u: view(far=10 - 12 * u), {"zooms"}),
    "a longer lens": (lambda t, u: view(lens=2 + 0.2 * u), {"zooms"}),
    "an orthographic zoom": (lambda t, u: view(lens=2 + 0.2 * u, flat=True), {"zooms"}),
    "an orthographic dolly": (lambda t, u: view(far=10 - 3 * u, flat=True), set()),
    "a model that grows": (lambda t, u: view(model=about_y(0, scale=1 + u / 5)), {"zooms"}),
    "a pan": (lambda t, u: view(aside=u), {"pans"}),
    "a pan while it spins": (lambda t, u: view(aside=u, turn=12 * t), {"pans"}),
    "an orthographic pan": (lambda t, u: view(aside=u, flat=True), {"pans"}),
    "a slight pan": (lambda t, u: view(aside=0.05 * u), set()),
    "a model that slides": (lambda t, u: view(model=about_y(0, x=u)), {"pans"}),
    "one small thing that slides": (lambda t, u: view(small=about_y(0, x=u)), set()),
    "a model that vanishes": (lambda t, u: view(model=about_y(0, scale=u <= 0)), set()),
}


@pytest.mark.parametrize("name", PAGES)
def test_each_movement_passes_its_own_check_alone(name):
    page, passing = PAGES[name]
    found = results(page)
    assert {check for check, result in found.items() if result.passed} == passing, found


def test_a_model_of_small_parts_counts_and_a_speck_beside_a_large_one_does_not():
    speck = Thing(middle=(1, 0, 0), depth=10, size=0.02)
    whole = evidence_of(lambda t, u: view(model=about_y(40 * u)), "drag", things=[speck, speck])
    part = evidence_of(lambda t, u: view(small=about_y(40 * u)), "drag", things=[THINGS[0], speck])
    assert [Orbits().run(evidence).passed for evidence in (whole, part)] == [True, False]


def test_a_failure_says_what_was_done_and_what_happened():
    looks = results(PAGES["a look around"][0])
    assert looks["orbits"].actual == (
        "dragging turned the view by 20.0°, but the camera looked around from one spot"
    )
    assert looks["pans"].actual.endswith("but only by turning it 20°")
    assert looks["pans"].frames == ("a", "b")


def test_a_camera_that_the_picture_does_not_follow_earns_nothing():
    result = results(PAGES["an orbit"][0], drawn=False)["orbits"]
    assert (result.passed, result.actual.endswith("the picture did not change")) == (False, True)


def test_a_page_without_three_js_is_not_measured():
    result = Zooms().run(Evidence(limits=Limits(), drew=True))
    assert (result.passed, result.actual) == (
        None,
        "not measured: the page shows no three.js scene",
    )
