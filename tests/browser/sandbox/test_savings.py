"""What makes a light trial quick changes nothing that it shows, and leaves nothing running."""

import time

import psutil
import pytest

from tests.support import MOVING, QUICK, canvas_page, sampled
from worldseal.grader import Grader
from worldseal.sandbox.browser import chromium
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation import Bubblewrap, spares
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shots import Shot, Shots

SLIDES = "<style>canvas { animation: a 9s linear } @keyframes a { to { translate: 90px } }</style>"
CHANGING_AFTER_AN_ERROR = {
    "a timer": canvas_page("paint(0); setTimeout(() => paint(30, 'red', 'red'), 500); missing()"),
    "an animation": canvas_page("paint(0); missing()", SLIDES),
    "a click": canvas_page("paint(0); onclick = () => paint(30, 'red', 'red'); missing()"),
}


def two_shots(source, *, click=False):
    """The scene at 0.2 s and at 1 s, and how many screenshots that took."""
    setup = BrowserSetup(Bubblewrap())
    site = Site(source.encode(), setup.mirror, 10)
    with Runner(setup, Limits(), Shots(width=160, height=90), site, "1").open() as page:
        before = page.tab.devtools.sent["Page"]
        first = page.take(Shot("first", 12, ())).pictures["scene"]
        if click:
            page.tab.click(20, 20)
        second = page.take(Shot("second", 60, ())).pictures["scene"]
        return first, second, page.tab.devtools.sent["Page"] - before


def test_a_page_that_an_error_has_stopped_is_shot_once():
    first, second, screenshots = two_shots(canvas_page("paint(0); missing()"))
    assert (first, screenshots) == (second, 1)
    assert two_shots(canvas_page("paint(0)")) == (first, first, 2)


@pytest.mark.parametrize("cause", sampled(CHANGING_AFTER_AN_ERROR, "a timer", "a click"))
def test_a_page_that_goes_on_after_an_error_is_shot_each_time(cause):
    first, second, _ = two_shots(CHANGING_AFTER_AN_ERROR[cause], click=cause == "a click")
    assert first != second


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
