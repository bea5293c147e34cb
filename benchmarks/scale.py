"""Time and memory for sealing and tabulating 1,000 plan trials, and 10,000.

Each distinct plan is graded once, off the clock, and stands for trials under many seeds. The clock
covers writing the trials, the statistics, sealing, verifying, and printing the results as JSON.

Run: python benchmarks/scale.py [FOLDER]. With a folder, the snapshots are kept there.
"""

import contextlib
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from worldseal.grader import Grader, open_snapshot
from worldseal.grader.cli.terminal import write_results
from worldseal.grader.records import GradingWriter, RowKey, Settings, TrialFiles
from worldseal.grader.statistics.estimators import student
from worldseal.packs import load_pack

ENTRIES = 10


def seal(store, count, pack, results):
    with GradingWriter(store) as writer:
        for number in range(count):
            turn, entry = divmod(number, ENTRIES)
            is_good = (number * 7919 + turn * 31) % 11 <= entry
            result = results[turn % len(results)][is_good]
            subject = result.files.subject.model_copy(update={"seed": str(turn)})
            trial = TrialFiles({**result.files.files, "trial.json": subject.as_bytes()})
            row = RowKey(entry, f"model-{entry}", f"{turn}.json", subject.task, subject.task_seed)
            writer.add_trial(row, trial, result.attempts)
        settings = Settings(jobs=1, sandbox="none", rasteriser="llvmpipe")
        return writer.seal([pack], settings, {}, None)


def measure(folder, count):
    """Wall seconds, CPU seconds, and the peak megabytes of this process."""
    pack = load_pack("plans")
    with Grader(pack) as grader:
        results = [
            grader.grade_all([instance.misses[0].text, instance.solution], instance.task.id)
            for instance in (pack.pose(task.id) for task in pack.manifest.tasks)
        ]
    student(0.5, 1)  # an import, which would flatter the ratio
    wall, cpu = time.monotonic(), time.process_time()
    grading = open_snapshot(seal(folder / str(count), count, pack, results))
    with (folder / f"{count}.json").open("w") as output, contextlib.redirect_stdout(output):
        write_results(grading)
    wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    entries = grading.statistics.tables[0].entries
    assert sum(entry.trials for entry in entries if entry.complete) == count
    return wall, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(folder):
    figures = []
    for count in (1_000, 10_000):
        with ProcessPoolExecutor(1) as fresh:
            figures.append(fresh.submit(measure, folder, count).result())
        line = "{:,} trials: {:.1f} s, {:.1f} s of CPU, {:.0f} MB"
        print(line.format(count, *figures[-1]), flush=True)
    small, large = figures
    print(f"ratio {large[0] / small[0]:.1f} (at most 12), of CPU {large[1] / small[1]:.1f}")
    return large[0] <= 12 * small[0] and large[2] < 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
