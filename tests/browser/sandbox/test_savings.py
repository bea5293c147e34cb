"""What makes a light trial quick changes nothing that it shows, and leaves nothing running."""

import time

import psutil
import pytest

from tests.support import MOVING, QUICK, canvas_page, sampled
from worldseal.grader import Grader
from worldseal.sandbox.browser import chromium
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation import Bubblewrap, spares
from worldseal.sandbox.shots import Shots

SLIDES = "<style>canvas { animation: a 9s linear } @keyframes a { to { translate: 90px } }</style>"
CHANGING_AFTER_AN_ERROR = {
    "a timer": canvas_page("paint(0); setTimeout(() => paint(30, 'red', 'red'), 1500); missing()"),
    "an animation": canvas_page("paint(0); missing()", SLIDES),
}


def captured(source):
    settings = Shots(width=160, height=90, horizon_s=4, pairs=1, stop_dead=True)
    return capture(BrowserSetup(Bubblewrap()), source.encode(), "1", settings, Limits())


def test_a_page_that_an_error_has_stopped_gets_only_the_early_shots():
    frames = captured(canvas_page("paint(0); missing()")).frames
    assert [frame.name for frame in frames] == ["early-1", "early-2"]
    assert len(captured(canvas_page("paint(0)")).frames) == 4


@pytest.mark.parametrize("cause", sampled(CHANGING_AFTER_AN_ERROR, "a timer"))
def test_a_page_that_goes_on_after_an_error_is_watched_to_the_end(cause):
    evidence = captured(CHANGING_AFTER_AN_ERROR[cause])
    _, early, late, _ = (evidence.pictures[frame.scene] for frame in evidence.frames)
    assert early != late


def test_a_spare_is_given_out_once_to_a_like_run_or_else_ended(monkeypatch):
    order = Bubblewrap(), chromium.flags("llvmpipe")
    before, kept = set(psutil.Process().children()), spares.Spares()
    with kept.preparing(*order, Limits()):
        assert kept.take(*order, Limits(memory_mb=700)) is None
    assert kept.take(order[0], chromium.flags("swiftshader"), Limits()) is None
    kept.take(*order, Limits()).close()
    assert kept.take(*order, Limits()) is None

    monkeypatch.setattr(spares, "KEPT_AFTER_S", 0)
    with kept.preparing(*order, Limits()):
        while set(psutil.Process().children()) <= before:
            time.sleep(0.02)
    for _ in range(1500):
        time.sleep(0.02)
        if set(psutil.Process().children()) <= before:
            break
    assert set(psutil.Process().children()) <= before
    kept.close()


@pytest.mark.sweep
def test_a_trial_in_spare_sandboxes_has_the_same_id_and_none_outlasts_the_grader():
    before = set(psutil.Process().children())
    with Grader(QUICK, jobs=1, sandbox="bubblewrap") as grader:
        first = grader.grade(MOVING)
        assert set(psutil.Process().children()) <= before  # one trial wastes no sandbox
        for _ in range(2):
            grader.grade("<!doctype html><p>nothing")
        assert grader.grade(MOVING).id == first.id
    assert set(psutil.Process().children()) <= before
