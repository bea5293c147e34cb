"""Side runs give the same evidence beside the scout as after it, and end when it does."""

import threading

import psutil
import pytest

from tests.support import canvas_page
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.errors import Cancelled
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shots import Shots

PRESSES = {"a": {"actions": [{"keys": ["w"]}, {"frame": "b"}], "control": False}}
ASK = "const ask = (name, count) => { while (count--) fetch(name + count); };"
ENDLESS = "onkeydown = () => { for (;;); };"


def captured(script, **setup):
    shots, page = Shots(horizon_s=2, pairs=0, inputs=PRESSES), canvas_page(script).encode()
    return capture(BrowserSetup(Bubblewrap(), **setup), page, "1", shots, Limits(requests=20))


def test_the_evidence_is_the_same_with_a_spare_core():
    script = "animate(); fetch('early'); onkeydown = () => { fetch('pressed'); missing(); };"
    beside, after = (captured(script, spare_core=spare) for spare in (True, False))
    assert beside == after
    assert [request.url for request in beside.requests] == ["early", "pressed"]
    assert "missing is not defined" in beside.errors[0].message


def test_the_first_second_is_repeated_while_the_scout_goes_on(monkeypatch):
    run, repeated = Runner.run, threading.Event()

    def scout_ends_last(*arguments, scout=None, **options):
        made = run(*arguments, scout=scout, **options)
        if scout is None:
            repeated.set()
        assert repeated.wait(60)
        return made

    page, shots = canvas_page("animate()").encode(), Shots(horizon_s=2, pairs=0)
    after = capture(BrowserSetup(Bubblewrap()), page, "1", shots, Limits())
    monkeypatch.setattr(Runner, "run", scout_ends_last)
    assert capture(BrowserSetup(Bubblewrap(), spare_core=True), page, "1", shots, Limits()) == after
    assert all(frame.rerun for frame in after.frames)


def test_the_limit_on_requests_counts_those_of_all_runs_together():
    script = f"animate(); {ASK} setTimeout(ask, 1900, 'a', 12); onkeydown = () => ask('b', 12);"
    assert captured(script, spare_core=True).breach == "requests"


def test_they_end_with_a_scout_that_breaks_a_limit_and_with_a_cancelled_trial():
    before = psutil.Process().children(recursive=True)
    floods = f"{ASK} setTimeout(ask, 1900, 'late', 30);"
    assert captured(f"animate(); {ENDLESS} {floods}", spare_core=True).breach == "requests"

    stop = threading.Event()
    threading.Timer(3, stop.set).start()
    with pytest.raises(Cancelled):
        captured(f"animate(); {ENDLESS}", spare_core=True, stop=stop)
    assert psutil.Process().children(recursive=True) == before
