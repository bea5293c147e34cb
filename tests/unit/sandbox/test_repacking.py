"""Repacking keeps every pixel, and leaves a light trial's files alone."""

import cv2
import numpy as np
import pytest

from worldseal.sandbox import repacking


def loosely(image):
    return cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 0])[1].tobytes()


@pytest.mark.parametrize(
    ("channels", "depth"), [((), np.uint8), ((3,), np.uint8), ((4,), np.uint8), ((3,), np.uint16)]
)
def test_a_large_trial_is_smaller_and_has_the_same_pixels(channels, depth, monkeypatch):
    cells = np.random.default_rng(1).integers(0, np.iinfo(depth).max, (8, 8, *channels), depth)
    image = cells.repeat(8, 0).repeat(8, 1)
    pictures = {"a.png": loosely(image)}
    assert repacking.repacked(pictures) == pictures

    monkeypatch.setattr(repacking, "MIN_BYTES", len(pictures["a.png"]))
    png = repacking.repacked(pictures)["a.png"]
    assert len(png) < len(pictures["a.png"]) / 2
    assert np.array_equal(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED), image)
