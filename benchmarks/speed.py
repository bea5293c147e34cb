"""The whole island ladder against stock Playwright drawing 15 frames, in one run.

    python benchmarks/speed.py FOLDER_OF_WORLDS [STORE]

Exits 1 if Worldseal is not the faster, or if its own process reaches 500 MB. With STORE, the
snapshot is kept there.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Route, sync_playwright

from worldseal.sandbox import chromium
from worldseal.sandbox.mirror import Mirror

FRAMES = 15
MAX_MEMORY_MB = 500
# Counts the page's WebGL draws, so that only frames of the built world are counted.
COUNT_DRAWS = """
window.draws = 0;
for (const name of ["drawElements", "drawElementsInstanced", "drawArrays"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...args) {
    window.draws++;
    return draw.apply(this, args);
  };
}"""


def worldseal(folder: Path, store: str | None) -> tuple[float, float, dict[str, float]]:
    """The whole command with two jobs: its seconds, its peak megabytes, and each world's time."""
    command = [Path(sys.executable).with_name("worldseal"), "grade", folder, "--pack", "island"]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        options = ["--jobs", "2", "--store", store or f"{scratch}/store", "--fresh", "--json"]
        started, peak_mb = time.monotonic(), 0.0
        with subprocess.Popen([*command, *options], stdout=output) as grader:
            while grader.poll() is None:
                with contextlib.suppress(psutil.Error):
                    peak_mb = max(peak_mb, psutil.Process(grader.pid).memory_info().rss / 2**20)
                time.sleep(0.05)
        seconds = time.monotonic() - started
        if grader.returncode not in (0, 1):
            sys.exit("grading failed, so there is nothing to compare")
        output.seek(0)
        trials = {row["submission"]: row["trials"][0] for row in json.load(output)["results"]}
    for name, trial in trials.items():
        print(f"{trial['id']}  {trial['status']}  {trial['score']['total']:6}  {name}")
    return seconds, peak_mb, {name: t["attempts"][-1]["wall_s"] for name, t in trials.items()}


def stock(browser: Browser, world: Path, mirror: Mirror) -> float:
    """The seconds to open a world and draw its first frames, with one screenshot to await them."""

    def serve(route: Route) -> None:
        answer = mirror.answer(route.request.url)
        headers = {"Access-Control-Allow-Origin": "*", "Content-Type": answer.content_type}
        route.fulfill(status=200 if answer.body else 404, body=answer.body, headers=headers)

    started = time.monotonic()
    with browser.new_page(viewport={"width": 960, "height": 540}) as page:
        page.set_default_timeout(0)
        page.route(lambda url: url.startswith("http"), serve)
        page.add_init_script(COUNT_DRAWS)
        page.clock.install(time=0)
        page.clock.pause_at(1)
        page.goto(world.resolve().as_uri())
        frames = draws = 0
        for _ in range(1000):
            before, draws = draws, page.evaluate("window.draws")
            frames += draws > before
            if frames == FRAMES:
                break
            page.clock.run_for(16)
        else:
            sys.exit(f"{world} drew only {frames} frames")
        page.screenshot()
    return time.monotonic() - started


def main(folder: Path, store: str | None = None) -> int:
    worlds = {file.parent.name: file for file in sorted(folder.glob("*/world.html"))}
    mirror = Mirror()
    for file in worlds.values():
        mirror.warm(file.read_text(encoding="utf-8"))
    ours_s, peak_mb, ours = worldseal(folder, store)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.find())
        theirs = {name: stock(browser, file, mirror) for name, file in worlds.items()}

    rows = [(name, ours[name], theirs[name]) for name in worlds]
    print(f"{'world':20}{'Worldseal':>12}{f'{FRAMES} stock frames':>18}{'ratio':>8}")
    for name, one, other in [*rows, ("all", ours_s, sum(theirs.values()))]:
        print(f"{name:20}{one:10.0f} s{other:16.0f} s{one / other:8.2f}")
    print(f"peak memory of the grader's own process: {peak_mb:.0f} MB")
    return int(ours_s >= sum(theirs.values()) or peak_mb >= MAX_MEMORY_MB)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]) if len(sys.argv) in (2, 3) else __doc__)
