"""What the speed benchmarks grade, and the whole `grade` command under a stopwatch."""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from worldseal.packs import TaskInstance, load_pack

TASK_SEED = "1"
# Runs the command, and keeps what each cold run was asked to draw: the floor draws the same.
RECORDING = """
import atexit, pickle, re, sys
from worldseal.grader.cli import main
from worldseal.sandbox.run import Runner
runs, run, file = {}, Runner.run, sys.argv.pop(1)
def recorded(self, shots, draw, **options):
    asked = list(shots), set(draw), options.get("calls", ())
    runs.setdefault(self.site.source, {})[bool(options.get("scout"))] = asked
    return run(self, shots, draw, **options)
Runner.run = recorded
@atexit.register
def keep():
    peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    with open(file, "wb") as output:
        pickle.dump((peak_kb / 1024, runs), output)
main()
"""
# Each box of the land in `packs/island/solution.html`, cut into n by n by m voxels.
CUT = """boxes(land.flatMap(([x, y, z, w, h, d, colour]) =>
  Array.from({length: N * N * M}, (_, i) => [
    x + w * ((i % N + 0.5) / N - 0.5), y + h * (((i / N / N | 0) + 0.5) / M - 0.5),
    z + d * (((i / N | 0) % N + 0.5) / N - 0.5), w / N, h / M, d / N, colour])));"""


@dataclass(frozen=True)
class Graded:
    """One command. `busy` is the share of all cores in use, and `peak_mb` the grader's own."""

    seconds: float
    busy: float
    peak_mb: float
    snapshot: Path
    rows: list[dict[str, Any]]
    runs: dict[bytes, Any]


def grade(paths: list[Path], pack: str, jobs: int, store: Path) -> Graded:
    options = ["--pack", pack, "--jobs", str(jobs), "--sandbox", "bubblewrap", "--store", store]
    options += ["--fresh", "--json", *(() if pack == "island" else ("--task-seed", TASK_SEED))]
    with tempfile.NamedTemporaryFile() as record:
        command = [sys.executable, "-c", RECORDING, record.name, "grade", *paths, *options]
        psutil.cpu_percent()
        started = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds, busy = time.monotonic() - started, psutil.cpu_percent() / 100
        if done.returncode:
            sys.exit(f"not all were accepted, so there is nothing to compare:\n{done.stderr}")
        peak_mb, runs = pickle.load(record)
    sealed = json.loads(done.stdout)
    return Graded(seconds, busy, peak_mb, Path(sealed["path"]), sealed["results"], runs)


def write_solutions(pack_name: str, folder: Path, count: int) -> list[TaskInstance]:
    """Reference solutions of the pack's tasks in turn, no two files alike."""
    pack = load_pack(pack_name)
    tasks = [pack.pose(task.id, TASK_SEED) for task in pack.manifest.tasks]
    chosen = [tasks[number % len(tasks)] for number in range(count)]
    for number, posed in enumerate(chosen):
        file = folder / f"entry-{number // len(tasks)}" / posed.task.id / "1.json"
        file.parent.mkdir(parents=True)
        file.write_text(f"{posed.solution}{' ' * number}")
    return chosen


def write_voxel_world(file: Path, across: int, layers: int) -> Path:
    """The small island of the pack `island`, with `across`² times `layers` as many voxels."""
    page = load_pack("island").files["solution.html"]
    cut = f"const N = {across}, M = {layers};\n{CUT}"
    if "boxes(land);" not in page:
        sys.exit("the island's solution has changed; mend benchmarks/workloads.py")
    file.write_text(page.replace("boxes(land);", cut))
    return file
