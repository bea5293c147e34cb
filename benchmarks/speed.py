"""Worldseal beside its floor and stock Playwright, and how its cost grows, all in one run.

    python benchmarks/speed.py FOLDER_OF_WORLDS [STORE]

It needs the machine to itself for about an hour, and exits 1 if a target is missed. With STORE,
the snapshots are kept there, to gate a speed-up against.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

import floor
import stock
from workloads import Graded, grade, write_solutions, write_voxel_world

from worldseal.packs import TaskInstance, load_pack
from worldseal.sandbox.mirror import Mirror, PageMirror
from worldseal.sandbox.scenespec import pages
from worldseal.sandbox.scenespec.shoot import frame_times
from worldseal.sandbox.scenespec.validation import read_spec

JOBS = 2
SPECS = 220
# A virtual machine's pace drifts by a third within minutes, so grading and its floor take turns.
ROUNDS = 2
STOCK_FRAMES = 15
MAX_OVER_FLOOR = 1.3
MIN_SPEED_UP, MIN_BUSY = 1.6, 0.85
MAX_GROWTH = 12
# Two runs of one batch differ by about this much in their peak memory.
MEMORY_NOISE = 1.1
MAX_MEMORY_MB = 500

Target = tuple[str, bool]


def row(name: str, ours: float, least: float, same: float, few: float | None = None) -> None:
    line = f"{name:18}{ours:10.0f}{least:8.0f}{ours / least:7.2f}{same:14,.0f}*{ours / same:9.4f}"
    print(line + (f"{few:11.0f}{ours / few:7.2f}" if few else ""), flush=True)


def last_instant(graded: Graded, trial: dict) -> float:
    evidence = json.loads((graded.snapshot / trial["folder"] / "evidence.json").read_text())
    return max(frame["time_s"] for frame in evidence["frames"])


def wall_s(row: dict) -> float:
    return row["trials"][0]["attempts"][-1]["wall_s"]


def over_floor(what: str, ours: list[float], floors: list[float]) -> Target:
    each = ", ".join(f"{one / least:.2f}" for one, least in zip(ours, floors, strict=True))
    ratio = sum(ours) / sum(floors)
    return f"{what} over their floor: {ratio:.2f} (by round: {each})", ratio <= MAX_OVER_FLOOR


def worlds(files: list[Path], store: Path) -> tuple[list[Target], Graded]:
    rounds, floor_s, floors = [], [], []
    for _ in range(ROUNDS):
        rounds.append(graded := grade(files, "island", JOBS, store))
        whole, each = floor.worlds(graded, JOBS)
        floor_s.append(whole)
        floors.append(each)
    shots, same, few = load_pack("island").manifest.tasks[0].shots, 0.0, 0.0
    with stock.browser() as browser:
        for number, one in enumerate(graded.rows):
            name = one["submission"]
            timing = stock.draw(browser, Path(one["source"]), shots, STOCK_FRAMES)
            reaching = timing.reaching(last_instant(graded, one["trials"][0]))
            own = mean(wall_s(turn.rows[number]) for turn in rounds)
            row(name, own, mean(each[name] for each in floors), reaching, timing.all_s)
            same, few = same + reaching, few + timing.all_s
    seconds, peak_mb = [turn.seconds for turn in rounds], max(turn.peak_mb for turn in rounds)
    ours = mean(seconds)
    row(f"{len(files)} worlds", ours, mean(floor_s), same, few)
    return [
        over_floor("worlds", seconds, floor_s),
        (f"worlds over {STOCK_FRAMES} stock frames of each: {ours / few:.2f}", ours < few),
        (f"the grader's own memory: {peak_mb:.0f} MB", peak_mb < MAX_MEMORY_MB),
    ], graded


def stock_specs(chosen: list[TaskInstance], scratch: Path) -> float:
    """Stock Playwright plays one preview of each task, and the rest are taken to cost the same."""
    seconds = {}
    with stock.browser() as browser:
        for name, posed in {posed.task.id: posed for posed in chosen}.items():
            file, shots = scratch / f"{name}.html", posed.task.shots
            file.write_text(pages.preview(read_spec(str(posed.solution).encode()), name, Mirror()))
            timing = stock.draw(browser, file, shots, 4 * STOCK_FRAMES)
            seconds[name] = timing.reaching(max(frame_times(shots).values()))
    return sum(seconds[posed.task.id] for posed in chosen)


def specs(scratch: Path, store: Path) -> list[Target]:
    chosen = write_solutions("scenes", scratch / "long", SPECS)
    write_solutions("scenes", scratch / "short", SPECS // 10)
    seconds, floor_s = [], []
    for _ in range(ROUNDS):
        long = grade([scratch / "long"], "scenes", JOBS, store)
        seconds.append(long.seconds)
        floor_s.append(floor.specs(chosen, JOBS))
    row(f"{SPECS} specs", mean(seconds), mean(floor_s), stock_specs(chosen, scratch))
    alone, short = (grade([scratch / "short"], "scenes", jobs, store) for jobs in (1, JOBS))
    growth = mean(seconds) / short.seconds
    memory = f"{long.peak_mb:.0f} MB against {short.peak_mb:.0f}"
    return [
        over_floor("specs", seconds, floor_s),
        two_jobs(f"{SPECS // 10} specs", alone, short),
        (f"ten times the specs, time: {growth:.1f}", growth <= MAX_GROWTH),
        (f"ten times the specs, memory: {memory}", long.peak_mb <= MEMORY_NOISE * short.peak_mb),
    ]


def two_jobs(what: str, alone: Graded, both: Graded) -> Target:
    gain = alone.seconds / both.seconds
    line = f"{what}, two jobs over one: {gain:.2f}; one keeps the cores {alone.busy:.0%} busy"
    return line, gain >= MIN_SPEED_UP or alone.busy >= MIN_BUSY


def two_worlds(graded: Graded, store: Path) -> Target:
    """The two quickest, which are also alike in cost: with unlike ones a core would stand idle."""
    rows = sorted(graded.rows, key=wall_s)
    files = [Path(one["source"]) for one in rows[:2]]
    return two_jobs("two worlds", *(grade(files, "island", jobs, store) for jobs in (1, JOBS)))


def voxels(scratch: Path, store: Path) -> Target:
    few, many = (
        grade([write_voxel_world(scratch / f"voxels-{n}.html", n, m)], "island", 1, store).seconds
        for n, m in ((2, 5), (5, 8))
    )
    line = f"ten times the voxels, time: {many / few:.1f} ({many:.0f} s over {few:.0f})"
    return line, many <= MAX_GROWTH * few


def main(folder: str, keep: str | None = None) -> int:
    files = sorted(Path(folder).glob("*/world.html"))
    if len(files) < 2:
        sys.exit(f"{folder} does not hold two worlds, each as <name>/world.html")
    for source in (*(file.read_text(encoding="utf-8") for file in files), pages.stage().decode()):
        PageMirror(Mirror(), source).warm()
    print(
        f"{'seconds':18}{'Worldseal':>10}{'floor':>8}{'ratio':>7}{'stock':>15}{'ratio':>9}", end=""
    )
    print(f"{f'{STOCK_FRAMES} frames':>11}{'ratio':>7}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        store = Path(keep) if keep else scratch / "store"
        targets, graded = worlds(files, store)
        targets += specs(scratch, store)
        print("* to the last sealed instant, extrapolated from the first frames\n", flush=True)
        targets += [two_worlds(graded, store), voxels(scratch, store)]
    for line, met in targets:
        print(f"{'met' if met else 'MISSED':8}{line}")
    return int(not all(met for _, met in targets))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
