"""Holds a running browser to its limits, in CPU time so that a busy machine changes nothing."""

import threading
import time

from worldseal.sandbox.errors import Cancelled, PageStopped
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation import SandboxProcess

POLL_S = 0.2
_IDLE_CPU_S = 0.1
_STARVED_AFTER_S = 3600
_MAX_GAP_S = 1.0


class Watchdog:
    """`scale` is how much slower than the reference machine the canary found this one."""

    def __init__(
        self, process: SandboxProcess, limits: Limits, scale: float, stop: threading.Event
    ) -> None:
        self._process = process
        self._limits = limits
        self._scale = scale
        self._stop = stop
        self._polled_at = self._read_at = time.monotonic()
        self._cpu_s = 0.0
        self.progress()

    def progress(self) -> None:
        """The page got further, so it is neither looping nor hanging."""
        self._progress_cpu_s = self._cpu_s
        self._polls = 0
        self.not_idle()

    def not_idle(self) -> None:
        """Start counting `idle_s`, the time in which the browser used next to no CPU, anew."""
        self._idle_cpu_s, self.idle_s = self._cpu_s, 0.0

    def poll(self) -> None:
        """Raise if a limit is broken. Cheap to call often."""
        if self._stop.is_set():
            raise Cancelled
        if time.monotonic() - self._polled_at < POLL_S:
            return
        reading = self._process.new_cpu_s()
        self._polled_at = time.monotonic()
        self._polls += 1
        if self._polls * POLL_S > _STARVED_AFTER_S:
            # Either the page dawdles or the machine is starved; the canary will tell which.
            raise PageStopped("hang", "no progress for an hour")
        if self._process.over_memory(thorough=False):
            raise PageStopped("memory")
        if reading is not None:
            self._check_cpu(reading)

    def _check_cpu(self, cpu_s: float) -> None:
        self._cpu_s = cpu_s
        if cpu_s - self._progress_cpu_s > self._limits.stall_cpu_s * self._scale:
            raise PageStopped("stall")
        if cpu_s > self._limits.run_cpu_s * self._scale:
            raise PageStopped("cpu")
        # A long gap is ours (a download, a suspended machine), so it counts for little.
        self.idle_s += min(_MAX_GAP_S, self._polled_at - self._read_at)
        self._read_at = self._polled_at
        if cpu_s - self._idle_cpu_s > _IDLE_CPU_S:
            self.not_idle()
        if self.idle_s > self._limits.idle_s:
            raise PageStopped("hang")
