"""What this machine gives the process: a folder to cache in, and cores."""

import atexit
import contextlib
import math
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Our folder in the user's cache, or else a private one that lasts as long as this process."""
    with contextlib.suppress(OSError, RuntimeError):  # a home that cannot be written, or no home
        folder = platformdirs.user_cache_path("worldseal")
        if folder.is_absolute():
            folder.mkdir(parents=True, exist_ok=True)
            return folder
    return _temporary_cache()


@cache
def _temporary_cache() -> Path:
    folder = tempfile.mkdtemp(prefix="worldseal-cache-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, or fewer under a CPU quota. `root` holds /sys."""
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    counts = [len(os.sched_getaffinity(0))]
    for group in _cpu_groups(root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with contextlib.suppress(OSError, ValueError):  # no quota is "max", or -1
                quota, period = " ".join((group / name).read_text() for name in names).split()
                counts += [math.ceil(int(quota) / int(period))] if int(quota) > 0 else []
    return min(counts)


def _cpu_groups(root: Path) -> list[Path]:
    """The process's cgroup and those above it, in versions 1 and 2."""
    groups = []
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
                own = Path(path.lstrip("/"))
                groups += [mount / group for group in (own, *own.parents)]
    return groups
