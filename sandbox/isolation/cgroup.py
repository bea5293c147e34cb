"""Kernel caps on memory and processes for a local process tree, where we may make a cgroup."""

import contextlib
import os
import secrets
import time
from pathlib import Path

import psutil

from worldseal.sandbox.evidence import Limits

_ROOT = Path("/sys/fs/cgroup")
_PREFIX = "worldseal-"


class Cgroup:
    """A new control group (version 1 or 2). Raises OSError where none can be had."""

    def __init__(self, limits: Limits) -> None:
        memory_parent, pids_parent = _parents()
        name = f"{_PREFIX}{os.getpid()}-{secrets.token_hex(4)}"
        self._memory = memory_parent / name
        self._folders = list(dict.fromkeys([self._memory, pids_parent / name]))
        self._unified = memory_parent == pids_parent
        size = str(limits.memory_mb << 20)
        try:
            for folder in self._folders:
                _sweep(folder.parent)
                folder.mkdir()
            _set(self._memory / ("memory.max" if self._unified else "memory.limit_in_bytes"), size)
            _set(pids_parent / name / "pids.max", str(limits.processes))
        except OSError:
            self.remove()
            raise
        with contextlib.suppress(FileNotFoundError):  # a kernel that does not account for swap
            if self._unified:
                _set(self._memory / "memory.swap.max", "0")
            else:
                _set(self._memory / "memory.memsw.limit_in_bytes", size)

    def adopt(self, pid: int) -> None:
        """Move a process in; its later children follow."""
        for folder in self._folders:
            _set(folder / "cgroup.procs", str(pid))

    def members(self) -> list[int]:
        """The ids of its processes."""
        return [int(pid) for pid in (self._memory / "cgroup.procs").read_text().split()]

    def over_memory(self) -> bool:
        """Whether the kernel killed a member because the group, not the machine, was full."""
        if self._unified:
            return _counters(self._memory / "memory.events").get("oom", 0) > 0
        killed = _counters(self._memory / "memory.oom_control").get("oom_kill", 0)
        peak, cap = (
            int((self._memory / f"memory.{name}_in_bytes").read_text())
            for name in ("max_usage", "limit")
        )
        return killed > 0 and peak >= 0.99 * cap

    def remove(self) -> None:
        """Remove the group, waiting briefly for killed members to leave it."""
        for folder in self._folders:
            for _ in range(200):
                with contextlib.suppress(OSError):
                    folder.rmdir()
                if not folder.exists():
                    break
                time.sleep(0.01)


def _parents() -> tuple[Path, Path]:
    """Where groups with the memory and the pids controller can be made."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    paths = {kind: path.lstrip("/") for _, kind, path in (line.split(":", 2) for line in lines)}
    if "memory" in paths and "pids" in paths:
        return _ROOT / "memory" / paths["memory"], _ROOT / "pids" / paths["pids"]
    # Version 2 gives no controllers to the children of a group that holds processes.
    parent = (_ROOT / paths[""]).parent if paths.get("") else _ROOT
    return parent, parent


def _set(file: Path, value: str) -> None:
    with file.open("r+") as handle:
        handle.write(value)


def _counters(file: Path) -> dict[str, int]:
    return {key: int(value) for key, value in map(str.split, file.read_text().splitlines())}


def _sweep(parent: Path) -> None:
    """Remove the empty groups of graders that were killed."""
    for folder in parent.glob(f"{_PREFIX}*-*"):
        owner = folder.name.split("-")[1]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            with contextlib.suppress(OSError):
                folder.rmdir()
