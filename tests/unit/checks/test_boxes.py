"""The checks on coloured boxes, on frames that are painted here face by face."""

import math
from itertools import product

import cv2
import numpy as np
import pytest

from worldseal.checks.input.boxes_edited import BoxesEdited, BoxesOtherwiseKept
from worldseal.checks.input.boxes_shown import BoxesOrbited, BoxesShown
from worldseal.sandbox.evidence import Box, Evidence, Frame, Limits
from worldseal.sandbox.probes.input.evidence import Play, Pose, Span

SIDE = 300
RED, GREEN, BLUE = "#e02020", "#20c020", "#2040e0"


def box(name, x, colour, top=1.0):
    return {"name": name, "low": (x, 0, 0), "high": (x + 1, top, 1), "colour": colour}


LEFT, RIGHT = box("the left box", -2, RED), box("the right box", 1, GREEN)
START = [LEFT, RIGHT]


def camera(degrees=0, look=0):
    def facing(angle):
        across = 0.8 * math.sin(math.radians(angle)), 0.8 * math.cos(math.radians(angle))
        return np.array([-across[0], -0.6, -across[1]])

    ahead = facing(degrees + look)
    up = np.array([0.75 * ahead[0], 0.8, 0.75 * ahead[2]])
    return {"eye": tuple(-10 * facing(degrees)), "ahead": tuple(ahead), "up": tuple(up)}


def paint(boxes, pose, background=90):
    picture = np.full((SIDE, SIDE, 3), background, np.uint8)
    faces = []
    for part, axis, side in product(boxes, range(3), ("low", "high")):
        corners = product(*zip(part["low"], part["high"], strict=True))
        face = [corner for corner in corners if corner[axis] == part[side][axis]]
        shade = np.array([*bytes.fromhex(part["colour"][1:])][::-1]) * (0.5, 1, 0.7)[axis]
        if (pose.eye[axis] > part[side][axis]) == (side == "high"):
            faces.append((math.dist(np.mean(face, axis=0), pose.eye), face, shade))
    for _, face, shade in sorted(faces, key=lambda face: -face[0]):
        shown = (np.array([pose.project(corner) for corner in face]) * (1, -1) + 1) * SIDE / 2
        outline = cv2.convexHull(shown.round().astype(np.int32))
        cv2.fillConvexPoly(picture, outline, shade.tolist())
        cv2.polylines(picture, [outline], True, (0, 0, 0))
    return cv2.imencode(".png", picture)[1].tobytes()


def evidence_of(*states, cameras=None, backgrounds=None, spans=()):
    """Frames named 0, 1, ..., each of a list of boxes."""
    cameras = cameras or [camera()] * len(states)
    poses = [Pose(step=step, scale=(3, 3), **view) for step, view in enumerate(cameras)]
    shared = {"tags": (), "canvases": (Box(x=0, y=0, width=SIDE, height=SIDE),), "play": "p"}
    return Evidence(
        limits=Limits(),
        plays={"p": Play(steps_per_second=60, steps=9, poses=poses, spans=spans)},
        frames=[
            Frame(name=str(i), time_s=i, scene=str(i), step=i, **shared) for i in range(len(states))
        ],
        pictures={
            str(i): paint(boxes, poses[i], (backgrounds or {}).get(i, 90))
            for i, boxes in enumerate(states)
        },
    )


@pytest.mark.parametrize(
    ("drawn", "fault"),
    [
        (START, None),
        ([LEFT, box("", 1.08, GREEN)], None),
        ([LEFT, box("", 1.35, GREEN)], "the picture is"),
        ([LEFT], "where the right box should be, the picture is grey, not green"),
        ([LEFT, box("", 1, BLUE)], "where the right box should be, the picture is blue, not green"),
        ([*START, box("", -0.5, BLUE)], "the picture is blue around pixel"),
        ([*START, box("", -0.5, "#303030")], None),
    ],
)
def test_boxes_must_show_where_they_are_stated(drawn, fault):
    result = BoxesShown(boxes=START, frame="0").run(evidence_of(drawn))
    assert result.passed == (fault is None) and (fault or "") in result.actual, result.actual


@pytest.mark.parametrize(
    ("cameras", "last", "fault"),
    [
        ((0, 0, 40), START, None),
        ((0, 0, 5), START, "too little"),
        ((0, 20, 60), START, "with no input"),
        ((0, 0, 40), [LEFT], "where the right box should be"),
    ],
)
def test_a_drag_must_orbit_and_leave_the_boxes(cameras, last, fault):
    check = BoxesOrbited(boxes=START, frames=("0", "1", "2"), degrees=(15, 120))
    result = check.run(evidence_of(START, START, last, cameras=list(map(camera, cameras))))
    assert result.passed == (fault is None) and (fault or "") in result.actual, result.actual


def test_looking_around_is_no_orbit():
    check = BoxesOrbited(boxes=START, frames=("0", "0", "1"), degrees=(15, 120))
    result = check.run(evidence_of(START, START, cameras=[camera(), camera(look=16)]))
    assert (result.passed, "did not circle" in result.actual) == (False, True)


NEW = box("the new box", -0.5, BLUE)
PAINT = {"name": "the left box", "colour": BLUE}
RAISE = {"name": "the left box", "high": (-1, 2, 1)}
REMOVE = {"name": "the left box", "removed": True}


def edited(kind, edit, evidence, **more):
    edits = [{"frame": "1", "what": "a click", **edit}]
    return kind(boxes=START, start="0", edits=edits, **more).run(evidence)


# An edit, what the page then shows, and what the two checks say against it.
@pytest.mark.parametrize(
    ("edit", "drawn", "not_made", "not_kept"),
    [
        (NEW, [*START, NEW], None, None),
        (NEW, START, "left the place of the new box grey, which should be blue", None),
        (REMOVE, [RIGHT], None, None),
        (REMOVE, START, "left the left box where it was", None),
        (REMOVE, [LEFT], "left the left box", "also turned the right box from green to grey"),
        (PAINT, [box("", -2, BLUE), RIGHT], None, None),
        (PAINT, [box("", -2, GREEN), RIGHT], "made the place of the left box green", None),
        (PAINT, [box("", -2, BLUE), box("", 1, BLUE)], None, "the right box from green to blue"),
        (PAINT, [box("", -2, BLUE, 2), RIGHT], None, "from grey to blue"),
        (RAISE, [box("", -2, RED, 2), RIGHT], None, None),
        (RAISE, [box("", -2, RED, 1.6), RIGHT], "grey, which should be red", None),
        (RAISE, [box("", -2, RED, 2.6), RIGHT], "from grey to red", None),
        (RAISE, [box("", -2, BLUE, 2), RIGHT], "blue", "also turned the left box from red to blue"),
        (RAISE, [box("", -2, RED, 2), box("", 1, GREEN, 2)], None, "from grey to green"),
    ],
)
def test_an_input_must_make_its_edit_and_no_other(edit, drawn, not_made, not_kept):
    evidence = evidence_of(START, drawn)
    made = edited(BoxesEdited, edit, evidence)
    kept = edited(BoxesOtherwiseKept, edit, evidence, idle="0")
    for result, fault in ((made, not_made), (kept, not_kept)):
        assert result.passed == (fault is None) and (fault or "") in result.actual, result.actual


def test_an_edit_that_must_come_alone():
    result = edited(BoxesEdited, REMOVE, evidence_of(START, []), alone=True)
    assert result.actual == "a click also turned the right box from green to grey"


def test_a_darker_background_or_a_moved_camera_is_another_change():
    dimmed = evidence_of(START, [RIGHT], backgrounds={1: 80})
    moved = evidence_of(START, [RIGHT], cameras=[camera(), camera(0.5)])
    assert "the brightness" in edited(BoxesOtherwiseKept, REMOVE, dimmed, idle="0").actual
    assert "the camera" in edited(BoxesOtherwiseKept, REMOVE, moved, idle="0").actual


def test_what_a_page_changes_by_itself_is_not_laid_to_a_control():
    evidence = evidence_of(START, [RIGHT], START, backgrounds={2: 60})
    assert edited(BoxesOtherwiseKept, REMOVE, evidence, idle="2").passed is None


def test_removing_what_was_never_there_is_no_pass():
    assert edited(BoxesEdited, REMOVE, evidence_of([RIGHT], [RIGHT])).passed is None


def test_clicks_after_orbiting_need_an_orbit():
    result = edited(BoxesEdited, REMOVE, evidence_of(START, [RIGHT]), turned_since="0")
    assert (result.passed, result.actual) == (None, "not measured: the camera had not orbited")


def test_a_control_that_is_not_there_is_named():
    span = Span(name="click", what="", first=0, last=0, missing='nothing reads "Paint"')
    result = edited(BoxesEdited, PAINT, evidence_of(START, START, spans=[span]))
    assert result.actual == 'a click was not possible: nothing reads "Paint"'


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"name": "a ghost", "removed": True}, "no box named 'a ghost'"),
        ({"name": "the left box", "colour": "#808890"}, "too near grey"),
        ({"name": "the left box", "high": (-3, 1, 1)}, "`low` must be less than `high`"),
    ],
)
def test_a_senseless_edit_is_refused(edit, words):
    with pytest.raises(ValueError, match=words):
        edited(BoxesEdited, edit, None)
