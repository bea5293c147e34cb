"""The pixel checks on made-up frames, each on both sides of what it measures."""

import cv2
import numpy as np
import pytest

from worldseal.checks import Evidence, find_check
from worldseal.sandbox.evidence import Box, Frame, Limits

GROUND = np.random.default_rng(1).integers(60, 180, (20, 30, 3)).repeat(4, 0).repeat(4, 1)


def scene(gain=1.0, shift=0, animal=None, sun=None):
    picture = np.zeros((135, 240, 3))
    picture[30:110, 60 + shift : 180 + shift] = GROUND
    if animal:
        picture[60:66, animal : animal + 6] = 240
    picture *= gain
    if sun:
        picture[5:15, sun : sun + 10] = 255
    return picture


def run(name, shots, **parameters):
    frames, pictures = [], {}
    for number, (picture, fields) in enumerate(shots):
        pictures[f"{number}.png"] = cv2.imencode(".png", picture[:, :, ::-1].astype(np.uint8))[
            1
        ].tobytes()
        fields = {"tags": (), "canvases": (Box(x=0, y=0, width=240, height=135),), **fields}
        frames.append(Frame(name=str(number), time_s=number, scene=f"{number}.png", **fields))
    evidence = Evidence(limits=Limits(), frames=frames, pictures=pictures)
    return find_check(name)(**parameters).run(evidence).passed


@pytest.mark.parametrize(
    ("later", "passes"),
    [
        (scene(animal=120, sun=20), True),
        (scene(animal=100, sun=90), False),
        (scene(animal=100, sun=20, gain=0.7), False),
        (scene(animal=102, sun=20, shift=2), False),
    ],
    ids=["an animal walks", "the sun moves", "the light dims", "the camera pans"],
)
def test_only_the_worlds_own_motion_counts(later, passes):
    shots = [(scene(animal=100, sun=20), {}), (later, {"follows": "0"})]
    assert run("frame-difference", shots) is True
    strict = {"region": "foreground", "world_only": True, "min_step": 0.08, "min_share": 0.0005}
    assert run("frame-difference", shots, **strict) is passes


@pytest.mark.parametrize(
    ("gains", "passes"),
    [((1, 0.67, 1), True), ((1, 0.73, 1), False), ((1, 0.2, 0.22), False), ((1, 0, 1), True)],
)
def test_luminance_must_fall_and_return(gains, passes):
    tags = ("day", "night", "day")
    shots = [(scene(gain), {"tags": (tag,)}) for gain, tag in zip(gains, tags, strict=True)]
    assert run("luminance", shots) is passes


@pytest.mark.parametrize(("winter_day", "passes"), [(0.9, True), (0.55, False)])
def test_a_dark_season_is_no_night(winter_day, passes):
    year = ((1, "autumn"), (0.5, "winter"), (winter_day, "winter"), (1, "spring"))
    shots = [(scene(gain), {"tags": ("day", "night"), "season": name}) for gain, name in year]
    assert run("luminance", shots) is passes


@pytest.mark.parametrize(
    ("other_season", "same_season", "passes"),
    [
        ((1.06, 1, 0.94), 1, True),
        ((1.02, 1, 0.98), 1, False),
        (0.8, 1, False),
        ((1.06, 1, 0.94), (1.04, 1, 0.96), False),
    ],
    ids=["a tint", "too faint a tint", "only dimmer", "no more than the weather"],
)
def test_chromaticity_must_shift_and_beat_its_control(other_season, same_season, passes):
    shots = [
        (scene(np.array(gain, float)), {"tags": ("season",), "season": season, "sun_height": 0.9})
        for gain, season in ((1, "spring"), (other_season, "autumn"), (same_season, "spring"))
    ]
    assert run("chromaticity", shots) is passes


@pytest.mark.parametrize(("tint", "passes"), [((1.15, 1, 0.85), True), ((1.05, 1, 0.95), False)])
def test_a_shift_of_only_part_of_the_land_must_be_strong(tint, passes):
    autumn = scene()
    autumn[:, :108] *= tint
    shots = [(picture, {"tags": ("season",), "sun_height": 0.9}) for picture in (scene(), autumn)]
    assert run("chromaticity", shots) is passes


@pytest.mark.parametrize(
    "name", ["not-blank", "repeatable", "frame-difference", "luminance", "chromaticity"]
)
def test_without_frames_nothing_is_measured(name):
    assert run(name, []) is None
