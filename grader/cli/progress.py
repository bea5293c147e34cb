"""Progress on standard error: kept up to date on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from worldseal.grader.cli.terminal import say, styled
from worldseal.grader.engine.progress import BatchStatus

_MAX_TRIALS_SHOWN = 8


class _Display:
    """Lines scroll up, and the status stays under them."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._status: BatchStatus | None = None

    def __call__(self, line: str) -> None:
        with suppress(OSError):  # the terminal has gone
            self._console.print(styled(line), soft_wrap=True)

    def show(self, status: BatchStatus) -> None:
        self._status = status

    def __rich__(self) -> Group:
        if (status := self._status) is None or status.done == status.total:
            return Group()
        now = time.monotonic()
        left = ""
        if status.expected_end and status.expected_end > now:
            left = f", about {_clock(status.expected_end - now)} left"
        lines = [styled(f"{status.done} of {status.total} trials done{left}", "bold")]
        for trial in status.running[:_MAX_TRIALS_SHOWN]:
            lines.append(styled(f"  {_clock(now - trial.started)}  {trial.label}: {trial.phase}"))
        if (more := len(status.running) - _MAX_TRIALS_SHOWN) > 0:
            lines.append(Text(f"  and {more} more"))
        return Group(*lines)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A `progress` function for the library. Its status is cleared when the block ends."""
    console = Console(stderr=True)
    if not (sys.stderr.isatty() and console.is_interactive):
        yield say
        return
    display = _Display(console)
    live = Live(display, console=console, transient=True, redirect_stdout=False)
    live.start()
    try:
        yield display
    finally:
        with suppress(OSError):
            live.stop()
