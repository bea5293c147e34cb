"""Adds the folder `clicks` to the probes, captures the page on standard input, and prints it."""

import json
import sys
from importlib import import_module
from pathlib import Path

from worldseal.sandbox import probes

probes.__path__.append(str(Path(__file__).parent))
evidence, shots, capture, tab, isolation = (
    import_module(f"worldseal.sandbox.{name}")
    for name in ("evidence", "shots", "capture", "browser.tab", "isolation.bubblewrap")
)
setup = tab.BrowserSetup(isolation.Bubblewrap())
settings = shots.Shots(horizon_s=2, pairs=0, click_at_s=0.5)
found = capture.capture(setup, sys.stdin.buffer.read(), "1", settings, evidence.Limits())
sealed = evidence.Evidence.model_validate_json(found.model_dump_json())
json.dump({**sealed.model_dump(mode="json"), "pictures": list(found.pictures)}, sys.stdout)
