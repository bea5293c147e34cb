"""Which of the held keys the time line marks for a failed check."""

import cv2
import numpy as np
import pytest

from worldseal.checks.base import CheckResult
from worldseal.grader.report.input_views import play_views
from worldseal.sandbox.evidence import Evidence, Frame, Limits
from worldseal.sandbox.probes.tracks.holding import held_keys
from worldseal.sandbox.shots import Shots


@pytest.mark.parametrize(
    ("measured", "marked"), [({"at_s": 3.5}, ["hold S"]), ({"at_s": 2.5}, []), ({}, [])]
)
def test_only_a_key_that_was_down_at_the_fault_is_marked(measured, marked):
    hold = [{"key": "w", "from_s": 1, "for_s": 1}, {"key": "s", "from_s": 3, "for_s": 1}]
    play = held_keys(Shots(bodies=[{"id": "car", "colour": "#e02020"}], hold=hold))
    frame = Frame(name="sighting-1", time_s=2.8, tags=("sighting",), canvases=(), scene="a.png")
    failure = {"passed": False, "expected": "", "actual": "", "frames": [frame.name]}
    check = CheckResult(id="brake", required=True, measured=measured, **failure)
    pictures = {"a.png": cv2.imencode(".png", np.zeros((9, 16, 3), np.uint8))[1].tobytes()}
    evidence = Evidence(limits=Limits(), frames=[frame], pictures=pictures, plays={"hold": play})
    (view,) = play_views(evidence, [check])
    assert [gesture.span.what for gesture in view.gestures if gesture.failed] == marked
