"""A page of our own that shows whether the sandbox draws, with what, and how fast."""

from dataclasses import dataclass
from importlib.resources import files

import cv2
import numpy as np
from blake3 import blake3

from worldseal.sandbox.browser import chromium
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup, open_tab
from worldseal.sandbox.errors import InfrastructureError, PageStopped, Unavailable
from worldseal.sandbox.evidence import Environment, Limits
from worldseal.sandbox.settings import RunSettings

# What the canary costs on the reference machine (docs/figures.md), with llvmpipe.
REFERENCE_CPU_S = 0.4


@dataclass(frozen=True)
class Canary:
    """`scale` is its CPU time over the reference machine's, at least 1 so no budget shrinks."""

    environment: Environment
    scale: float


def draw_canary(setup: BrowserSetup) -> Canary:
    """Draw the test page. Raises InfrastructureError if the rasteriser gets it wrong."""
    source = files("worldseal.sandbox.browser").joinpath("canary.html").read_bytes()
    limits = Limits()
    try:
        with open_tab(
            setup, limits, RunSettings(), Site(source, setup.mirror, limits.requests)
        ) as tab:
            tab.load("canary", draw=True)
            order = {"to": 1, "full": True, "draw": [1], "notesEvery": 0, "staging": {}}
            loaded_cpu_s = tab.process.cpu_s()
            tab.control("advance", order)
            picture = cv2.imdecode(np.frombuffer(tab.screenshot(), np.uint8), cv2.IMREAD_COLOR)
            console = tab.control("report")["console"]
            cpu_s = tab.process.cpu_s() - loaded_cpu_s
            browser = tab.devtools.call("Browser.getVersion")["product"]
            device = tab.devtools.call("SystemInfo.getInfo")["gpu"]["devices"][0]
    except PageStopped as error:
        raise InfrastructureError(f"the canary did not finish ({error})") from error

    renderer = console[0].removeprefix("warn: ") if console else "no WebGL 2"
    if setup.rasteriser not in renderer.lower():
        raise Unavailable(
            f"asked for {setup.rasteriser} and got {renderer}; run `apt-get install "
            f"{chromium.PACKAGES}`, or choose the other --rasteriser"
        )
    if picture is None or (picture[:, :480] != (0, 255, 0)).any():
        raise InfrastructureError(f"{renderer} drew the canary wrong")
    environment = Environment(
        browser=browser,
        rasteriser=setup.rasteriser,
        renderer=renderer,
        driver=f"{device['driverVendor']} {device['driverVersion']}",
        fonts=blake3(picture[:, 480:].tobytes()).hexdigest()[:16],
        architecture=setup.sandbox.architecture,
    )
    return Canary(environment, max(1.0, cpu_s / REFERENCE_CPU_S))
