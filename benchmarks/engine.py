"""What a long-lived Grader holds on to, and what reusing evidence saves.

Run: python benchmarks/engine.py [calls] [batch] [regrade]. It exits 1 if a target is missed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from worldseal.grader import Grader
from worldseal.packs import load_pack

ROOT = Path(__file__).parent.parent
WORLDSEAL = Path(sys.executable).with_name("worldseal")
CALLS, PAGE_EVERY = 1000, 20
MAX_GROWTH = 1.2


def held():
    process = psutil.Process()
    return {
        "MB": process.memory_info().rss >> 20,
        "processes": len(process.children(recursive=True)),
        "threads": process.num_threads(),
        "open files": process.num_fds(),
        "temporary files": len(list(Path(tempfile.gettempdir()).iterdir())),
    }


def calls(folder):
    """1,000 calls with different specs, of which one in twenty is valid and so is drawn."""
    (scratch := folder / "tmp").mkdir()
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
    pack, readings = load_pack("scenes"), []
    with Grader(pack, jobs=2, store=folder / "store") as grader:
        for start in range(0, CALLS, 100):
            futures = []
            for number in range(start, start + 100):
                spec = pack.pose("still-life", str(number)).solution
                answer = spec[:-9] if number % PAGE_EVERY else spec
                futures.append(grader.submit(answer, "still-life", task_seed=number))
            assert [future.result().status for future in futures].count("accepted") == 5
            readings.append(held())
    first, last = readings[0], readings[-1]
    print(f"after 100 calls: {first}\nafter {CALLS:,} calls: {last}")
    flat = last.pop("MB") <= MAX_GROWTH * first.pop("MB") and not (folder / "store").exists()
    return flat and all(last[what] <= first[what] for what in first)


def command(*arguments):
    """Its JSON, wall seconds and peak megabytes."""
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        line = [WORLDSEAL, *arguments, "--json"]
        process = subprocess.Popen(line, stdout=output, stderr=subprocess.DEVNULL)
        *_, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        output.seek(0)
        return json.load(output)["snapshot"], seconds, usage.ru_maxrss >> 10


def batch(folder):
    """`worldseal grade` on 1,000 different plans, and on 10,000."""
    pack, peaks = load_pack("plans"), []
    tasks = [pack.pose(task.id) for task in pack.manifest.tasks]
    for count in (1_000, 10_000):
        for number in range(count):
            turn, entry = divmod(number, 10)
            instance = tasks[turn % len(tasks)]
            file = folder / f"{count}/model-{entry}/{instance.task.id}/{turn}.json"
            file.parent.mkdir(parents=True, exist_ok=True)
            text = instance.solution if number % 3 else instance.misses[0].text
            file.write_text(text + " " * entry + "\n" * turn)
        options = ("--pack", "plans", "--store", folder / "store")
        _, seconds, peak = command("grade", folder / str(count), *options)
        print(f"{count:,} plans: {seconds:.0f} s, {peak} MB", flush=True)
        peaks.append(peak)
    return peaks[1] <= MAX_GROWTH * peaks[0]


def regrade(folder):
    """A new baseline after one check has been given points, with evidence and without."""
    pack, store = shutil.copytree(ROOT / "packs/basic", folder / "pack"), ("--store", folder / "s")
    pages = (ROOT / "examples/orrery", ROOT / "examples/stopped-orrery", "--trials", "4")
    baseline, *_ = command("grade", *pages, "--pack", pack, *store)
    manifest = (pack / "pack.toml").read_text()
    changed = manifest.replace('id = "not-blank"', 'id = "not-blank", points = 1', 1)
    assert changed != manifest
    (pack / "pack.toml").write_text(changed)
    reusing, fresh = (
        command("regrade", baseline, "--pack", pack, *store, *more)[1] for more in ((), ["--fresh"])
    )
    print(f"regrade: {reusing:.1f} s, and {fresh:.1f} s with --fresh: {reusing / fresh:.2f}")
    return reusing <= fresh / 2


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batch, regrade, calls)}
    met = []
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            met.append(parts[name](Path(scratch)))
    sys.exit(not all(met))
