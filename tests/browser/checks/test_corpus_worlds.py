"""The real worlds and their twins. CI takes a sample; `make sweep` takes the rest."""

import pytest

from tests.support import CORPUS, check, failed, needs_corpus, twins
from tests.support.island_pack import without_ladder

pytestmark = needs_corpus

IN_CI = "gpt-5-6-sol"  # the quickest
WORLDS = [
    name if name == IN_CI else pytest.param(name, marks=pytest.mark.sweep) for name in twins.TINTS
]
# The packs' near misses already show the other faults in CI.
FAULTS_IN_CI = ("animation-stopped",)
FAULTS = [
    fault if fault in FAULTS_IN_CI else pytest.param(fault, marks=pytest.mark.sweep)
    for fault in twins.BROKEN
]


def source(name):
    return (CORPUS / "worlds" / name / "world.html").read_text(encoding="utf-8")


def note(record_property, trial):
    """Put the measurements in the JUnit report: the thresholds' margins are read from there."""
    for one in trial.checks:
        record_property(one.id, one.measured)


@pytest.mark.sweep
@pytest.mark.parametrize("name", twins.TINTS)
def test_real_world_is_accepted(name, grade_page, record_property):
    trial = grade_page(source(name), pack="island")
    note(record_property, trial)
    assert trial.status == "accepted", failed(trial)
    assert trial.score["total"] > 100


@pytest.mark.sweep
@pytest.mark.parametrize("name", twins.TINTS)
def test_seeds_and_rasterisers_move_a_score_little(name, grade_page, record_property):
    cases = [(1, "llvmpipe"), (2, "llvmpipe"), (3, "llvmpipe"), (1, "swiftshader")]
    trials = [grade_page(source(name), pack="island", seed=s, rasteriser=r) for s, r in cases]
    totals = [trial.score["total"] for trial in trials]
    record_property("totals", totals)
    assert max(totals) - min(totals) <= 10


@pytest.mark.sweep
@pytest.mark.parametrize("name", twins.TINTS)
def test_harmless_twin_is_accepted(name, grade_page, record_property, tmp_path):
    trial = grade_page(twins.harmless(source(name)), pack=without_ladder(tmp_path / "pack"))
    note(record_property, trial)
    assert trial.status == "accepted", failed(trial)


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_broken_twin_is_rejected_by_the_right_check(
    name, fault, grade_page, record_property, tmp_path
):
    make, culprit, consequences = twins.BROKEN[fault]
    pack = without_ladder(tmp_path / "pack", camera=culprit in twins.CAMERA)
    trial = grade_page(make(source(name), name), pack=pack)
    note(record_property, trial)
    assert (trial.status, trial.fault) == ("rejected", "submission")
    assert check(trial, culprit).passed is False, check(trial, culprit).actual
    assert failed(trial) <= {culprit, *consequences}, [c.actual for c in trial.checks]
