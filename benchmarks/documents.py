"""What grading specs costs beyond drawing them, and that plans start no browser.

Usage: python benchmarks/documents.py [SPECS [PLANS]]

The floor for a spec is what no grader could leave out: its two cold sandboxes, the runtime loaded
in each, and its frames drawn and captured. Floor and grading take turns in batches, on the same
specs and with the same number of jobs, so that a change in the machine's load falls on both.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldseal.grader import grade
from worldseal.packs import Pack, Posed, load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.scenespec.shoot import frame_times, open_theatre
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.tab import Rig

JOBS = 2
BATCH = 20
TARGET = 1.5


def write_solutions(pack: Pack, folder: Path, count: int, task_seed: int) -> list[Posed]:
    tasks = pack.manifest.tasks
    chosen = [pack.pose(tasks[number % len(tasks)].id, str(task_seed)) for number in range(count)]
    for number, posed in enumerate(chosen):
        file = folder / f"entry-{number // len(tasks)}" / posed.task.id / "1.json"
        file.parent.mkdir(parents=True)
        file.write_text(f"{posed.solution}{' ' * number}")  # no two files alike
    return chosen


def timed_grading(pack: str, folder: Path, task_seed: int) -> float:
    started = time.perf_counter()
    options = {"jobs": JOBS, "sandbox": "bubblewrap", "store": folder.parent / "store"}
    grading = grade(folder, pack=pack, task_seed=task_seed, **options)
    if grading.exit_code:
        sys.exit(f"a reference solution was not accepted: see {grading.path}")
    return time.perf_counter() - started


def timed_floor(pack: Pack, chosen: list[Posed]) -> float:
    rig = Rig(isolation.choose("bubblewrap", print))
    specs = [read_spec(str(posed.solution).encode()) for posed in chosen]

    def draw(posed: Posed, spec: object) -> None:
        times = list(frame_times(posed.task.shots).values())
        for instants in (times, times[-2:]):
            with open_theatre(rig, posed.task.shots, pack.manifest.limits) as theatre:
                theatre.open(spec)
                for time_s in instants:
                    theatre.draw(time_s)

    started = time.perf_counter()
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(draw, chosen, specs))
    return time.perf_counter() - started


def main(specs: int = 100, plans: int = 1000) -> int:
    with tempfile.TemporaryDirectory() as work:
        started: list[object] = []
        sys.addaudithook(
            lambda event, args: event == "subprocess.Popen" and started.append(args[1])
        )
        write_solutions(load_pack("plans"), Path(work, "plans"), plans, 1)
        plans_s = timed_grading("plans", Path(work, "plans"), 1)
        browsers = sum("chrom" in str(command) for command in started)
        print(f"{plans} plans: {plans_s:.1f} s, {len(started)} processes, {browsers} browsers")

        pack, floor_s, grading_s = load_pack("scenes"), 0.0, 0.0
        for task_seed, done in enumerate(range(0, specs, BATCH), 1):
            folder = Path(work, f"specs-{task_seed}")
            chosen = write_solutions(pack, folder, min(BATCH, specs - done), task_seed)
            floor_s += timed_floor(pack, chosen)
            grading_s += timed_grading("scenes", folder, task_seed)
    ratio = grading_s / floor_s
    print(f"{specs} specs: graded in {grading_s:.0f} s, drawn alone in {floor_s:.0f} s")
    print(f"ratio {ratio:.2f} (target: at most {TARGET})")
    return int(ratio > TARGET or browsers > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
