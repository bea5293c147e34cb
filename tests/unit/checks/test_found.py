"""`bodies-found`, on made-up findings."""

import pytest

from worldseal.checks.motion import BodiesFound
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.probes.tracks.evidence import Tracks
from worldseal.sandbox.recording import Recording

EMPTY = Recording(phases_s=(), times_s=(1,), bodies=(), lamps=(), labels={})


def result(found, order=dict, **parameters):
    found = {"in_view": {"sun": 1, "moon": 1}, "missing": {}, "more_alike": {}, **found}
    ordered = {key: order(value.items()) for key, value in found.items()}
    tracks = Tracks(space="world", to_screen={}, camera=None, seen={}, **ordered)
    return BodiesFound(**parameters).run(Evidence(limits=Limits(), recording=EMPTY, tracks=tracks))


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
