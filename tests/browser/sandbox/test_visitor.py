"""A page meets the same web APIs here as in a plain browser, and cannot hide behind what we lack."""

import base64
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.support import QUICK
from worldseal.grader import grade
from worldseal.sandbox.browser import chromium

pytestmark = pytest.mark.usefixtures("few_canaries")

PAGES = Path(__file__).with_name("visitor")
IN_A_PLAIN_BROWSER = json.loads((PAGES / "answers.json").read_text())
# Where we differ on purpose; docs/sandbox.md says so.
OUR_OWN = {
    "shared workers": "undefined",
    "pointer lock without a click": True,
    "full screen without a click": "resolved",
    "playing a missing file": "resolved",
}


def questions(folder, patience_ms):
    """Writes web-apis.html with its film."""
    film = cv2.VideoWriter(str(folder / "film.webm"), cv2.VideoWriter_fourcc(*"VP80"), 10, (16, 16))
    for colour in [(0, 0, 255)] * 5 + [(255, 0, 0)] * 5:
        film.write(np.full((16, 16, 3), colour, np.uint8))
    film.release()
    url = f"data:video/webm;base64,{base64.b64encode((folder / 'film.webm').read_bytes()).decode()}"
    page = (PAGES / "web-apis.html").read_text().replace('"FILM"', f'"{url}"')
    (folder / "web-apis.html").write_text(page.replace("PATIENCE_MS", str(patience_ms)))
    return folder / "web-apis.html"


def answers_in(lines):
    parts = (json.loads(line.removeprefix("warn: ")) for line in lines if '{"' in line)
    return {name: answer for part in parts for name, answer in part.items()}


def test_web_apis_answer_as_in_a_plain_browser_and_the_same_each_time(grade_page, tmp_path):
    page = questions(tmp_path, 3500)
    trial = grade_page(page)
    console = json.loads((grade_page.folder / "evidence.json").read_text())["console"]
    assert answers_in(console) == IN_A_PLAIN_BROWSER | OUR_OWN
    assert trial.status == "accepted", [result.actual for result in trial.checks]
    assert grade_page(page).id == trial.id


@pytest.mark.sweep
def test_those_are_the_answers_of_a_plain_browser_on_a_real_clock(tmp_path):
    page, lines = questions(tmp_path, 30_000), []
    flags = [
        "--disable-background-networking",
        f"{chromium.NO_NAME_LOOKUPS}, EXCLUDE 127.0.0.1",
        "--autoplay-policy=no-user-gesture-required",
    ]
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=chromium.find(), args=flags)
        # The headless shell grants nothing by itself, where a desktop browser grants these.
        granted = ["screen-wake-lock", "clipboard-write", "accelerometer"]
        tab = browser.new_context(permissions=granted).new_page()
        tab.on("console", lambda message: lines.append(message.text))
        tab.on("dialog", lambda dialog: dialog.accept(dialog.default_value))
        with tab.expect_console_message(lambda message: '"done"' in message.text, timeout=60_000):
            tab.goto(f"http://127.0.0.1:{server.server_port}/{page.name}")
        server.shutdown()
    assert answers_in(lines) == IN_A_PLAIN_BROWSER


def graded(name, trials):
    return grade(PAGES / f"{name}.html", pack=QUICK, sandbox="bubblewrap", jobs=1, trials=trials)


def test_a_page_that_lacks_only_webgpu_is_unsupported_and_gains_nothing():
    grading = graded("needs-webgpu", 1)
    (trial,), (entry,) = grading.results[0].trials, grading.statistics.tables[0].entries
    assert (trial.status, trial.fault, trial.reward) == ("blocked", "infrastructure", 0)
    assert trial.reason.startswith("unsupported")
    assert (entry.acceptance.rate, entry.not_counted) == (0, 0)
    assert "1 of 1 unsupported (WebGPU)" in entry.labels


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "trials"), [("flaky-hides-behind-webgpu", 4), ("moves-only-when-graded", 2)]
)
def test_a_page_that_works_on_some_seeds_only_is_inconclusive(name, trials):
    (row,) = graded(name, trials).results
    assert row.status == "inconclusive"
    assert {trial.status for trial in row.trials} == {"accepted", "rejected"}
