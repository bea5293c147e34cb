"""What an audit costs, against what it stands in for, in one run.

    python benchmarks/audit.py hashes [KB_A_FRAME]
    python benchmarks/audit.py recheck PATH... [OPTIONS OF GRADE]

`hashes` exits 1 if `verify` takes over twice as long as `b3sum --check` on a gigabyte, or 200 MB.
`recheck` exits 1 if `verify --recheck` takes over a fifth of the time that grading took.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from worldseal.snapshots import Draft

WORLDSEAL = Path(sys.executable).with_name("worldseal")
SNAPSHOT_BYTES = 1 << 30
FRAMES_A_TRIAL = 25
ROUNDS = 9
MAX_HASH_RATIO, MAX_MEMORY_MB, MAX_RECHECK_RATIO = 2, 200, 0.2
# A child's peak starts at its parent's, so a small parent takes the measure.
PEAK_KB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def seconds(*command: str | Path, cwd: Path | None = None, codes: tuple[int, ...] = (0,)) -> float:
    """The wall time of a whole command."""
    started = time.monotonic()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode not in codes:
        sys.exit(f"{command[1]} failed, so there is nothing to compare\n{done.stdout}{done.stderr}")
    return time.monotonic() - started


def gigabyte(store: Path, frame_bytes: int) -> Path:
    """A snapshot of noise, laid out as a grading is."""
    noise = random.Random(1)
    with Draft(store) as draft:
        for entry in range(-(-SNAPSHOT_BYTES // (frame_bytes * FRAMES_A_TRIAL))):
            frames = {f"frame-{n}.png": noise.randbytes(frame_bytes) for n in range(FRAMES_A_TRIAL)}
            draft.add_trial(entry, frames)
            draft.add_entry(entry, {})
        return draft.seal({}, {}, {})


def hashes(scratch: Path, frame_kb: int = 200) -> bool:
    folder = gigabyte(scratch / "store", frame_kb << 10)
    archive, flat = scratch / "snapshot.tar", scratch / "all-files"
    seconds(WORLDSEAL, "export", folder, "--format", "tar", "-o", archive)
    # b3sum gets one list of every file, and so starts only once.
    lines = [
        f"{line[:66]}{listing.parent.relative_to(folder) / line[66:]}\n"
        for listing in folder.rglob("B3SUMS")
        for line in listing.read_text().splitlines()
    ]
    flat.write_text("".join(lines))
    commands: dict[str, tuple[str | Path, ...]] = {
        "b3sum --check": ("b3sum", "--check", "--quiet", flat),
        "verify FOLDER": (WORLDSEAL, "verify", folder),
        "verify ARCHIVE": (WORLDSEAL, "verify", archive),
    }
    rounds = [[seconds(*one, cwd=folder) for one in commands.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"1 GB in {len(lines)} files, in the page cache; the median of {ROUNDS} rounds")
    met = True
    for (name, command), median in zip(commands.items(), medians, strict=True):
        peak = subprocess.check_output([sys.executable, "-c", PEAK_KB, *command], cwd=folder)
        ratio, peak_mb = median / medians[0], int(peak) / 1024
        print(f"{name:16}{median:6.2f} s{ratio:7.2f}{peak_mb:6.0f} MB")
        met &= ratio <= MAX_HASH_RATIO and peak_mb < MAX_MEMORY_MB
    return met


def recheck(scratch: Path, arguments: list[str]) -> bool:
    grading = seconds(WORLDSEAL, "grade", *arguments, "--store", scratch / "store", codes=(0, 1))
    (folder,) = (scratch / "store").iterdir()
    again = seconds(WORLDSEAL, "verify", folder, "--recheck")
    print(f"grade {grading:.1f} s, verify --recheck {again:.1f} s, ratio {again / grading:.3f}")
    return again / grading <= MAX_RECHECK_RATIO


def main(arguments: list[str]) -> int | str | None:
    with tempfile.TemporaryDirectory() as scratch:
        match arguments:
            case ["hashes", *size] if len(size) < 2:
                return int(not hashes(Path(scratch), *map(int, size)))
            case ["recheck", *rest] if rest:
                return int(not recheck(Path(scratch), rest))
    return __doc__


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
