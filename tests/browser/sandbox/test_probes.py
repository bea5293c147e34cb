"""The probe interface, and what a capture leaves behind."""

import gc
import json
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from tests.support import MOVING, canvas_page, sampled
from worldseal.sandbox.browser.tab import BrowserSetup, Tab
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shots import Shots

DEAD = "<canvas></canvas><script>missing()</script>"
NO_MODULE = "<script type=module src=optional.js></script>"
LATE_TIMER = "<script>setTimeout(() => {}, 9000)</script>"


def test_a_new_probe_is_one_folder_and_can_send_input():
    page = canvas_page("""paint(0); document.title = "waiting";
    onclick = (event) => {
      document.title = `trusted ${event.isTrusted} at ${Math.round(performance.now() / 100)}`;
      missing();
    };""")
    script = Path(__file__).parent / "click_probe" / "capture_with_it.py"
    done = subprocess.run([sys.executable, script], input=page, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    evidence = json.loads(done.stdout)
    assert evidence["titles"] == {"control": "waiting", "clicked": "trusted true at 5"}
    assert "clicked.png" in evidence["pictures"]
    assert "missing is not defined" in evidence["errors"][0]["message"]
    assert "titles" not in Evidence.model_fields


@pytest.mark.parametrize(
    ("page", "stop_dead", "runs"),
    [
        pytest.param(DEAD, True, 1, id="it never draws"),
        pytest.param(DEAD + LATE_TIMER, True, 1, id="it only waits", marks=pytest.mark.sweep),
        pytest.param(DEAD, False, 2, id="not asked for"),
        pytest.param(canvas_page("paint(0); missing()"), True, 1, id="it halts"),
        pytest.param(canvas_page("paint(0)", NO_MODULE), True, 2, id="it does without a module"),
        pytest.param(canvas_page("animate(); missing()"), True, 2, id="it goes on"),
    ],
)
def test_only_a_page_that_fails_and_does_nothing_is_stopped(page, stop_dead, runs, monkeypatch):
    made, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda *a, **k: made.append(a) or run(*a, **k))
    settings = Shots(horizon_s=2, pairs=0, stop_dead=stop_dead)
    evidence = capture(BrowserSetup(Bubblewrap()), page.encode(), "1", settings, Limits())
    errors, lost_modules = page.count("missing()"), page.count(NO_MODULE)
    assert (len(made), len(evidence.errors), len(evidence.frames)) == (runs, errors, 2)
    assert len(evidence.failed_modules) == lost_modules


LATE_CALLS = {
    "sound": """const sound = new AudioContext(), tone = sound.createOscillator();
        tone.connect(sound.destination); tone.onended = handle; tone.start(); tone.stop(1.5)""",
    "timer": "setTimeout(handle, 1500)",
}


@pytest.mark.parametrize("cause", sampled(LATE_CALLS, "sound"))
def test_a_page_that_handles_its_error_late_is_watched_until_then(cause):
    page = f"""<canvas></canvas><script>const model = Promise.reject(new Error("no model"));
    const draw = () => document.querySelector("canvas").getContext("2d").fillRect(0, 0, 9, 9);
    const handle = () => model.catch(draw); {LATE_CALLS[cause]}</script>"""
    settings = Shots(horizon_s=2, pairs=0, stop_dead=True)
    evidence = capture(BrowserSetup(Bubblewrap()), page.encode(), "1", settings, Limits())
    assert (evidence.errors, evidence.drew) == ((), True)


def test_a_fixed_shot_in_the_first_second_does_not_displace_an_early_one():
    settings = Shots(horizon_s=2, pairs=0, at_s={"start": 0.5})
    evidence = capture(BrowserSetup(Bubblewrap()), DEAD.encode(), "1", settings, Limits())
    assert [frame.name for frame in evidence.frames if frame.rerun] == ["early-1", "early-2"]


def held():
    """What this process holds that a capture could leave behind."""
    gc.collect()
    process = psutil.Process()
    return {
        "processes": {child.pid for child in process.children(recursive=True)},
        "threads": set(threading.enumerate()),
        "files": set(Path("/proc/self/fd").iterdir()),
        "objects": {id(kept) for kept in gc.get_objects() if type(kept) in (Tab, Evidence)},
    }


@pytest.mark.sweep
def test_a_capture_leaves_nothing_behind_however_it_ends():
    setup, settings = BrowserSetup(Bubblewrap()), Shots(horizon_s=2, pairs=0)
    before = held()
    for page, breach in (
        (MOVING, None),
        (canvas_page("setInterval(() => { for (;;); }, 300)"), "stall"),
    ):
        assert capture(setup, page.encode(), "1", settings, Limits(stall_cpu_s=6)).breach == breach
    left = {kind: now - before[kind] for kind, now in held().items()}
    assert not any(left.values()), left
