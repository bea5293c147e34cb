"""`bodies-found`, on made-up findings."""

import numpy as np
import pytest

from tests.support.simulated import body
from worldseal.checks.motion import BodiesFound
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.probes.tracks.evidence import Tracks
from worldseal.sandbox.recording import Recording

EMPTY = Recording(phases_s=(), times_s=(1,), bodies=(), lamps=(), labels={})


def result(found, order=dict, recording=EMPTY, **parameters):
    found = {"in_view": {"sun": 1, "moon": 1}, "missing": {}, "more_alike": {}, **found}
    ordered = {key: order(value.items()) for key, value in found.items()}
    tracks = Tracks(space="world", to_screen={}, camera=None, seen={}, **ordered)
    evidence = Evidence(limits=Limits(), recording=recording, tracks=tracks)
    return BodiesFound(**parameters).run(evidence)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ({}, "at worst, moon is in view for 100% of the time"),
        ({"in_view": {"sun": 1, "moon": 0.7}}, "moon is in view for 70% of the time"),
        ({"missing": {"c": "hidden", "b": "gone", "a": "gone"}}, "a, b: gone; c: hidden"),
        ({"more_alike": {"sun": 1, "moon": 2}}, "besides moon, 2 more of the same colour"),
    ],
)
def test_it_says_the_same_of_sealed_evidence_whose_keys_are_sorted(found, words):
    fresh = result(found)
    assert (fresh.passed, fresh.actual[: len(words)]) == (not found, words)
    assert result(found, order=lambda items: dict(sorted(items))) == fresh


def test_look_alikes_may_be_allowed():
    assert result({"more_alike": {"sun": 1}}, exact=False).passed


@pytest.mark.parametrize(("gone", "passes"), [((4, 5), True), ((9.7, 11), True), ((9, 11), False)])
def test_a_body_may_be_missed_for_a_moment_but_not_vanish_for_good(gone, passes):
    times = np.arange(1, 101) / 10
    opacity = [[not gone[0] < time < gone[1]] for time in times]
    moon = body("moon", [[0, 0, 0]], 1, opacity=opacity)
    found = result({}, recording=EMPTY.model_copy(update={"times_s": times, "bodies": [moon]}))
    assert found.passed is passes
    assert passes or found.actual == "moon vanishes for good at 9.0 s"
