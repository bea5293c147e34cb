"""What every kind of sandbox provides."""

from collections.abc import Sequence
from typing import Protocol

from worldseal.sandbox.evidence import Limits

# Chromium's debugging pipe is descriptors 3 and 4; a sandbox offers standard input and output.
PIPE_ON_STDIO = 'exec "$@" 3<&0 4>&1 </dev/null >&2'
SEND_TIMEOUT_S = 120


class SandboxProcess(Protocol):
    """One running browser, used for one cold run and then destroyed."""

    def send(self, data: bytes) -> None:
        """Write to the debugging pipe. Raises OSError once the browser is gone."""

    def receive(self, timeout_s: float) -> bytes | None:
        """Read from the debugging pipe: None if nothing came, and no bytes at its end."""

    def cpu_s(self) -> float:
        """The CPU time of all its processes so far."""

    def new_cpu_s(self) -> float | None:
        """The same without waiting: None unless there is a reading newer than the last."""

    def over_memory(self, thorough: bool) -> bool:
        """Whether it broke its memory cap. A slow way of asking is used only if `thorough`."""

    def log(self) -> str:
        """The last that the browser wrote to standard error."""

    def close(self) -> None:
        """End every process and remove every trace."""


class Sandbox(Protocol):
    """A way to start browsers."""

    @property
    def name(self) -> str:
        """`docker`, `bubblewrap` or `none`."""

    @property
    def architecture(self) -> str:
        """The kind of processor that the browser runs on."""

    def describe(self) -> dict[str, str]:
        """How it confines the browser, for the record."""

    def start(self, flags: Sequence[str], limits: Limits) -> SandboxProcess:
        """Start a fresh browser with these flags."""
