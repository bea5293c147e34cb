"""Time and memory of `worldseal grade` on 1,000 and on 10,000 plans, sealed with their statistics.

Run: python benchmarks/scale.py [FOLDER]. With a folder, the plans and snapshots are kept there.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from worldseal.packs import load_pack

ENTRIES = 10


def write_plans(folder, count):
    """Solutions and near misses of every task, each made unique so that no trial is shared."""
    pack = load_pack("plans")
    posed = [pack.pose(task.id) for task in pack.manifest.tasks]
    for number in range(count):
        turn, entry = divmod(number, ENTRIES)
        one = posed[turn % len(posed)]
        is_good = (number * 7919 + turn * 31) % 11 <= entry
        text = one.solution if is_good else one.misses[turn % len(one.misses)].text
        file = folder / f"model-{entry}" / one.task.id / f"{turn}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text + " " * (turn // len(posed)))


def measure(folder, count):
    """Wall seconds, CPU seconds and peak megabytes of the whole command."""
    plans, answer = folder / f"plans-{count}", folder / f"graded-{count}.json"
    write_plans(plans, count)
    command = [Path(sys.executable).with_name("worldseal"), "grade", plans, "--pack", "plans"]
    command += ["--store", folder / "store", "--json"]
    started = time.monotonic()
    with answer.open("w") as output:
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        usage = os.wait4(child.pid, 0)[2]
    wall_s = time.monotonic() - started
    graded = json.loads(answer.read_text())
    assert sum(one["trials"] for one in graded["statistics"]["tables"][0]["entries"]) == count
    figures = wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print("{:,} plans: {:.1f} s, {:.1f} s of CPU, {:.0f} MB".format(count, *figures), flush=True)
    return figures


def main(folder):
    small, large = measure(folder, 1_000), measure(folder, 10_000)
    print(f"ratio {large[0] / small[0]:.1f} (at most 12), of CPU {large[1] / small[1]:.1f}")
    return large[0] <= 12 * small[0] and large[2] < 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
