"""The probe interface, and what a capture leaves behind."""

import gc
import json
import subprocess
import sys
import threading
from pathlib import Path

import psutil

from tests.support import MOVING, canvas_page
from worldseal.sandbox.browser.tab import BrowserSetup, Tab
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.shots import Shots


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
