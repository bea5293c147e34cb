"""A page of our own that shows whether the sandbox draws, with what, and how fast."""

from dataclasses import dataclass
from importlib.resources import files

import cv2
import numpy as np
from blake3 import blake3

from worldseal.sandbox import chromium
from worldseal.sandbox.errors import InfrastructureError, PageStopped, Unavailable
from worldseal.sandbox.evidence import Environment, Limits
from worldseal.sandbox.shots import Shots
from worldseal.sandbox.site import Site
from worldseal.sandbox.tab import Rig, open_tab

# What the canary costs on the reference machine (docs/figures.md), with llvmpipe.
REFERENCE_CPU_S = 0.4


@dataclass(frozen=True)
class Canary:
    """`scale` is its cost over the reference, and at least 1: a fast machine cuts no budget."""

    environment: Environment
    scale: float


def draw_canary(rig: Rig) -> Canary:
    """Raises InfrastructureError unless the rasteriser that was asked for draws it right."""
    source = files("worldseal.sandbox").joinpath("canary.html").read_bytes()
    limits = Limits()
    try:
        with open_tab(rig, limits, Shots(), Site(source, rig.mirror, limits.requests)) as tab:
            tab.load("canary", draw=True)
            order = {"to": 1, "full": True, "draw": [1], "notesEvery": 0, "staging": {}}
            loaded_cpu_s = tab.cell.cpu_s()
            tab.control("advance", order)
            picture = cv2.imdecode(np.frombuffer(tab.screenshot(), np.uint8), cv2.IMREAD_COLOR)
            console = tab.control("report")["console"]
            cpu_s = tab.cell.cpu_s() - loaded_cpu_s
            browser = tab.devtools.call("Browser.getVersion")["product"]
            device = tab.devtools.call("SystemInfo.getInfo")["gpu"]["devices"][0]
    except PageStopped as error:
        raise InfrastructureError(f"the canary did not finish ({error})") from error

    renderer = console[0].removeprefix("warn: ") if console else "no WebGL 2"
    if rig.rasteriser not in renderer.lower():
        raise Unavailable(
            f"asked for {rig.rasteriser} and got {renderer}; run `apt-get install "
            f"{chromium.PACKAGES}`, or choose the other --rasteriser"
        )
    if picture is None or (picture[:, :480] != (0, 255, 0)).any():
        raise InfrastructureError(f"{renderer} drew the canary wrong")
    environment = Environment(
        browser=browser,
        rasteriser=rig.rasteriser,
        renderer=renderer,
        driver=f"{device['driverVendor']} {device['driverVersion']}",
        fonts=blake3(picture[:, 480:].tobytes()).hexdigest()[:16],
        architecture=rig.sandbox.architecture,
    )
    return Canary(environment, max(1.0, cpu_s / REFERENCE_CPU_S))
