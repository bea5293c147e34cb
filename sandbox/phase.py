"""What a running trial is doing, in words, for whoever shows its progress. Nothing is sealed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda _: None)


def announce(phase: str) -> None:
    """Tell the listener of this thread's trial."""
    _listener.get()(phase)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Pass on what is announced within the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
