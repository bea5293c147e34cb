"""Stock Playwright: its own flags, so SwiftShader, and `page.clock`, which draws every step."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, Route, sync_playwright

from worldseal.sandbox.browser import chromium
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.shots import Shots

STEP_MS = 16
# Counts the page's WebGL draws, so that only frames of the built world are counted.
COUNT_DRAWS = """
window.draws = 0;
for (const name of ["drawElements", "drawElementsInstanced", "drawArrays"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...args) {
    window.draws++;
    window.context = this;
    return draw.apply(this, args);
  };
}"""
# A read-back returns only when all that came before it has been drawn.
FINISH = "context.readPixels(0, 0, 1, 1, context.RGBA, context.UNSIGNED_BYTE, new Uint8Array(4))"


@dataclass(frozen=True)
class Timing:
    """The seconds to open a page and draw one frame, and to draw `frames` and take a screenshot."""

    first_s: float
    all_s: float
    frames: int

    def reaching(self, time_s: float) -> float:
        """The seconds that it would take to get to an instant, at the pace of the later frames."""
        pace = (self.all_s - self.first_s) / (self.frames - 1)
        return self.first_s + pace * 1000 * time_s / STEP_MS


@contextmanager
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium.find())


@contextmanager
def _new_page(browser: Browser, shots: Shots) -> Iterator[Page]:
    """A tab that gets its libraries from the mirror."""
    mirror = Mirror()

    def serve(route: Route) -> None:
        answer = mirror.answer(route.request.url)
        headers = {"Access-Control-Allow-Origin": "*", "Content-Type": answer.content_type}
        route.fulfill(status=200 if answer.body else 404, body=answer.body, headers=headers)

    with browser.new_page(viewport={"width": shots.width, "height": shots.height}) as page:
        page.set_default_timeout(0)
        page.route(lambda url: url.startswith("http"), serve)
        yield page


def three_screenshots(browser: Browser, file: Path) -> float:
    """The seconds for what most benchmarks do: three screenshots, a real second apart."""
    started = time.monotonic()
    with _new_page(browser, Shots()) as page:
        page.goto(file.resolve().as_uri())
        for pause_ms in (0, 1000, 1000):
            page.wait_for_timeout(pause_ms)
            page.screenshot()
    return time.monotonic() - started


def draw(browser: Browser, file: Path, shots: Shots, frames: int) -> Timing:
    started = time.monotonic()
    with _new_page(browser, shots) as page:
        page.add_init_script(COUNT_DRAWS)
        page.clock.install(time=0)
        page.clock.pause_at(1)
        page.goto(file.resolve().as_uri())
        drawn, draws, first_s = 0, 0, 0.0
        for _ in range(frames + 1000):
            before, draws = draws, page.evaluate("window.draws")
            drawn += draws > before
            if drawn and not first_s:
                page.evaluate(FINISH)
                first_s = time.monotonic() - started
            if drawn == frames:
                break
            page.clock.run_for(STEP_MS)
        else:
            sys.exit(f"{file} drew only {drawn} frames")
        page.screenshot()
    return Timing(first_s, time.monotonic() - started, frames)
