"""The first-person checks on made-up plays, in a round room whose pictures are computed here."""

import math

import cv2
import numpy as np
import pytest

from worldseal.checks.input.walls import Walls
from worldseal.packs import load_pack
from worldseal.sandbox.evidence import Box, Evidence, Frame, Limits
from worldseal.sandbox.probes.input.effects import direction
from worldseal.sandbox.probes.input.evidence import Face, Play, Pose, Section, Span
from worldseal.sandbox.probes.input.walls import Surroundings

WIDTH, HEIGHT = 192, 108
PAINT = cv2.GaussianBlur(np.random.default_rng(1).uniform(0, 255, (200, 400, 3)), (0, 0), 1.5)
BEARINGS = {"W": 0, "S": 180, "A": -90, "D": 90}
CHECKS = ("walks", "strafes", "turns", "tilts", "level")
TASK = load_pack("play").task("first-person")


def pose(step, x=0.0, z=0.0, heading=0.0, pitch=0.0, roll=0.0, y=1.6):
    (dx, dz), pitch, roll = direction(heading), math.radians(pitch), math.radians(roll)
    ahead = np.array([dx * math.cos(pitch), math.sin(pitch), dz * math.cos(pitch)])
    right = np.array([-dz, 0, dx])
    up = np.cross(right, ahead) * math.cos(roll) + right * math.sin(roll)
    return Pose(step=step, eye=(x, y, z), ahead=tuple(ahead), up=tuple(up), scale=(0.9, 1.6))


def picture(camera):
    """The inside of a painted sphere of radius 6."""
    x, y = np.meshgrid(np.linspace(-1, 1, WIDTH) / 0.9, np.linspace(1, -1, HEIGHT) / 1.6)
    rays = np.dstack([x, y, np.ones_like(x)]) @ [camera.right, camera.up, camera.ahead]
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    along = rays @ camera.eye
    reach = np.sqrt(along**2 + 36 - np.dot(camera.eye, camera.eye)) - along
    x, y, z = np.moveaxis(camera.eye + rays * reach[..., None], 2, 0)
    at = (np.arctan2(x, -z) / math.pi + 1) * 199, (np.arcsin(y / 6) / math.pi + 0.5) * 199
    image = cv2.remap(PAINT, *(part.astype(np.float32) for part in at), cv2.INTER_LINEAR)
    return cv2.imencode(".png", image.astype(np.uint8))[1].tobytes()


def played(way=lambda key, heading: heading + BEARINGS[key], gain=(0.2, -0.2), **faults):
    """Keys and a tilt at three headings. `shown` makes the pose on screen of the one claimed."""
    at = {"x": 0.0, "z": 0.0, "heading": 0.0, "pitch": 0.0}
    poses, spans, shots = [pose(0)], [], []

    def gesture(name, what, numbers, change):
        first = len(poses) - 1
        for step in range(first + 1, first + 9):
            at.update(
                {part: at[part] + by / 4 * (step <= first + 4) for part, by in change.items()}
            )
            roll = at["pitch"] * math.sin(math.radians(at["heading"])) * faults.get("rolls", 0)
            poses.append(pose(step, **at, roll=roll))
        spans.append(Span(name=name, what=what, first=first, last=first + 7, numbers=numbers))
        shots.append(first + 8)

    for _ in range(3):
        del shots[:-1]
        gesture("turn", "move the mouse right", {"dx": 200, "dy": 0}, {"heading": 200 * gain[0]})
        for key in BEARINGS:
            dx, dz = direction(way(key, at["heading"]))
            gesture(f"key-{key}", f"hold {key}", {"held": 4}, {"x": dx / 2, "z": dz / 2})
        for side, dy in (("up", -80), ("down", 80)):
            pitch = dy * gain[1] * (-1 if at["heading"] > faults.get("inverted_past", 360) else 1)
            gesture("tilt", f"move the mouse {side}", {"dx": 0, "dy": dy}, {"pitch": pitch})
    shown, box = (
        faults.get("shown", lambda camera: camera),
        Box(x=0, y=0, width=WIDTH, height=HEIGHT),
    )
    frames = [
        Frame(name=f"f{step}", time_s=0, tags=(), canvases=(box,), scene=f"{step}.png", step=step)
        for step in shots[:-1]
    ]
    idle = Play(steps_per_second=60, steps=len(poses), poses=poses[:1])
    made = {"poses": tuple(poses), "spans": tuple(spans), "lost_at": faults.get("lost_at")}
    play = idle.model_copy(update={**made, "frames": tuple(frame.name for frame in frames)})
    return Evidence(
        limits=Limits(),
        frames=frames,
        pictures={frame.scene: picture(shown(poses[frame.step])) for frame in frames},
        plays={"controls": play, "controls-control": play if faults.get("by_itself") else idle},
    )


def failures(evidence):
    results = {use.id: use.check.run(evidence) for use in TASK.checks if use.id in CHECKS}
    return {name: result.actual for name, result in results.items() if not result.passed}


def reversed_along_the_view(key, heading):
    return heading + 180 - BEARINGS[key]


@pytest.mark.parametrize(
    ("faults", "fails", "says"),
    [
        ({}, "", ""),
        ({"way": lambda key, heading: heading + BEARINGS[key] + 15}, "", ""),
        ({"way": reversed_along_the_view}, "walks", "holding W moved the camera 180° from where it faced"),
        ({"way": lambda key, heading: heading - BEARINGS[key]}, "strafes", "180° from its left"),
        ({"way": lambda key, _: BEARINGS[key]}, "walks strafes", "wrong at 3 of 3 headings"),
        ({"gain": (-0.2, -0.2)}, "turns", "moving the mouse right 200 px turned the view 40° left"),
        ({"gain": (0.2, 0.2)}, "tilts", "moving the mouse down 80 px tilted the view 16° up"),
        ({"gain": (0.2, -0.01)}, "tilts", "tilted the view 1.0° for 100 px"),
        ({"inverted_past": 90}, "tilts", "moving the mouse down 80 px tilted the view 16° up"),
        ({"rolls": 0.3}, "level", "the horizon was 5° off level"),
        ({"by_itself": True}, "walks strafes turns tilts", "holding W did not move the camera"),
        ({"lost_at": 3}, " ".join(CHECKS), 'became NaN at 0.05 s (in "move the mouse right")'),
        ({"shown": lambda _: pose(0)}, " ".join(CHECKS), "but the picture stayed as it was"),
        (
            {"shown": lambda camera: pose(0, 0, 0, camera.heading, camera.pitch)},
            "walks strafes",
            "but the picture stayed as it was",
        ),
        (
            {"shown": lambda camera: pose(0, -camera.eye[0], -camera.eye[2], camera.heading, camera.pitch)},
            "walks strafes",
            "but the picture moved the other way",
        ),
    ],
)  # fmt: skip
def test_each_fault_fails_its_own_check(faults, fails, says):
    failed = failures(played(**faults))
    assert list(failed) == fails.split()
    assert says in next(iter(failed.values()), "")


def face(z, width=20.0, top=3.0, clear=False):
    """Across the way of one who walks along -z."""
    return Face(start=(-width / 2, z), end=(width / 2, z), top=top, clear=clear)


def walk(*faces, to=-5.0, climbs=0.0, stride=0.1):
    zs = [max(to, -stride * step) for step in range(80)]
    path = [pose(step, z=z, y=1.6 + climbs * (z < -1.9)) for step, z in enumerate(zs)]
    around = Surroundings(Section(step=0, floor=0, faces=faces), path[0])
    return [crossing.face for crossing in around.crossings(path)]


@pytest.mark.parametrize(
    ("walked", "turned", "left", "is_stuck"),
    [(1, 15, 0, True), (1, 15, 1, False), (1, 0, 0, False), (0, 15, 0, False)],
    ids=["stuck", "free", "the game is over", "the keys never worked"],
)
def test_a_player_is_stuck_if_only_the_keys_stop_working(walked, turned, left, is_stuck):
    tap, look = {"held": 4}, {"dx": 30, "dy": 0}
    made = [("try", tap), ("try", look), ("turn", look), ("leave", tap)]
    spans = [
        Span(name=name, what=name, first=10 * i, last=10 * i + 9, numbers=numbers)
        for i, (name, numbers) in enumerate(made)
    ]
    poses = [pose(0), pose(1, walked), pose(21, walked, heading=turned)]
    poses.append(pose(31, walked - left, heading=turned))
    section = Section(step=0, floor=0, faces=[face(-2)])
    play = Play(steps_per_second=60, steps=40, spans=spans, poses=poses, sections=[section])
    result = Walls().run(Evidence(limits=Limits(), plays={"controls": play}))
    assert ("got stuck" in result.actual) == is_stuck


def test_a_path_crosses_only_what_is_a_wall():
    wall, low, far = face(-2), face(-2, top=0.8), face(-9)
    assert walk(wall, far) == [wall]
    assert walk(low, far) == [low]
    assert walk(wall, to=-2.1) == []  # the camera's near side only touches it
    assert walk(face(-2, width=1, top=1), far) == []  # a lone crate
    assert walk(low, far, climbs=0.8) == []
    assert walk(face(-2, clear=True), far) == []
    assert walk(face(-2, clear=True)) == [face(-2, clear=True)]
    assert walk(Face(start=wall.end, end=wall.start, top=3), far) == []  # out through its back


@pytest.mark.parametrize(("level", "top"), [(150, 260), (0, 150)])
def test_without_a_floor_the_scale_comes_from_the_heights(level, top):
    wall = face(-100, width=200, top=top)
    around = Surroundings(Section(step=0, floor=None, faces=[wall]), pose(0, y=level))
    assert (around.eye_height, around.walls) == (150, {wall})
