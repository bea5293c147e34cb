"""The floor: sandboxes started, pages loaded and stepped, the sealed frames drawn, and no more.

The gestures for the camera are made too. There is no canary, no notes, no map, no legend, no check
and no seal.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from workloads import Graded

from worldseal.packs import TaskInstance, load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.site import Site
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.probes.input.probe import InputProbe
from worldseal.sandbox.run import Runner, Scouting
from worldseal.sandbox.scenespec.shoot import frame_times, open_theatre
from worldseal.sandbox.scenespec.validation import read_spec

# The budgets are not what is measured here, and no canary has scaled them.
NO_HURRY = 10


def worlds(graded: Graded, jobs: int) -> tuple[float, dict[str, float]]:
    """The seconds for all, and for each. Names any picture that is not one of those sealed."""
    manifest = load_pack("island").manifest
    settings, limits = manifest.tasks[0].shots, manifest.limits
    rig = BrowserSetup(isolation.Bubblewrap(), scale=NO_HURRY)

    def draw(row: dict) -> tuple[str, float]:
        source, trial = Path(row["source"]).read_bytes(), row["trials"][0]
        site = Site(source, rig.mirror, limits.requests)
        runner, asked = Runner(rig, limits, settings, site, trial["seed"]), graded.runs[source]
        started = time.monotonic()
        runner.run(*asked[True][:2], scout=Scouting(note_readers={}, after_run=[]))
        # Frames without weather, or of it alone, need the calls that find out what the weather is.
        shots, steps, calls = asked[False]
        shoot = runner.run(shots, steps, calls=calls)
        InputProbe(settings, trial["seed"]).make_own_runs(runner)
        seconds = time.monotonic() - started
        files = (graded.snapshot / trial["folder"]).glob("*.png")
        sealed = {_pixels(file.read_bytes()) for file in files}
        drawn = {name: _pixels(one.pictures["scene"]) for name, one in shoot.taken.items()}
        if odd := [name for name in drawn if drawn[name] not in sealed]:
            print(f"{row['submission']}: the floor drew other pixels in {', '.join(odd)}")
        return row["submission"], seconds

    rows = sorted(graded.rows, key=lambda row: -Path(row["source"]).stat().st_size)
    started = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        each = dict(pool.map(draw, rows))
    return time.monotonic() - started, each


def _pixels(png: bytes) -> int:
    """A hash of the picture itself, since sealing may pack it anew."""
    return hash(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR).tobytes())


def specs(chosen: list[TaskInstance], jobs: int) -> float:
    """The seconds for all: two cold sandboxes for each spec, as many at once as in grading."""
    limits, rig = (
        load_pack("scenes").manifest.limits,
        BrowserSetup(isolation.Bubblewrap(), scale=NO_HURRY),
    )
    runs = []
    for posed in chosen:
        spec, shots = read_spec(str(posed.solution).encode()), posed.task.shots
        times = list(frame_times(shots).values())
        runs += [(spec, shots, times), (spec, shots, times[-2:])]

    def draw(run: tuple) -> None:
        spec, shots, times = run
        with open_theatre(rig, shots, limits) as theatre:
            theatre.open(spec)
            for time_s in times:
                theatre.draw(time_s)

    started = time.monotonic()
    with ThreadPoolExecutor(2 * jobs) as pool:
        list(pool.map(draw, runs))
    return time.monotonic() - started
