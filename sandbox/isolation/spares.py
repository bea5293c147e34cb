"""Browsers that are started before a run asks for them. No page has touched one."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.base import Sandbox, SandboxProcess

# How long a spare is kept while the run that started it goes on, and after that run. The first
# is short enough for its idle CPU time to take next to nothing from the page's budget.
_KEPT_DURING_S, KEPT_AFTER_S = 60.0, 5.0


@dataclass(eq=False)
class _Spare:
    order: tuple[Sandbox, list[str], Limits]
    process: Future[SandboxProcess]
    expiry: threading.Timer


class Spares:
    """Each is handed out once, or else soon ended. Safe to share between threads."""

    def __init__(self) -> None:
        # Bubblewrap dies with the thread that started it, so these last until `close`.
        self._threads = ThreadPoolExecutor(thread_name_prefix="spare-sandbox")
        self._lock = threading.Lock()
        self._waiting: list[_Spare] = []

    @contextmanager
    def preparing(self, sandbox: Sandbox, flags: Sequence[str], limits: Limits) -> Iterator[None]:
        """Start one in the background, for the run after the one that this surrounds."""
        with self._lock:
            process = self._threads.submit(sandbox.start, flags, limits)
            expiry = self._discard_after(_KEPT_DURING_S, process)
            self._waiting.append(spare := _Spare((sandbox, list(flags), limits), process, expiry))
        yield
        with self._lock:
            if spare in self._waiting:
                spare.expiry.cancel()
                spare.expiry = self._discard_after(KEPT_AFTER_S, process)

    def take(self, sandbox: Sandbox, flags: Sequence[str], limits: Limits) -> SandboxProcess | None:
        """One that was started in just this way, if there is one."""
        with self._lock:
            order = (sandbox, list(flags), limits)
            spare = next((spare for spare in self._waiting if spare.order == order), None)
            if spare is None:
                return None
            self._waiting.remove(spare)
        spare.expiry.cancel()
        return spare.process.result()

    def discard(self, only: Future[SandboxProcess] | None = None) -> None:
        """End those that are waiting."""
        with self._lock:
            for spare in [spare for spare in self._waiting if only in (None, spare.process)]:
                self._waiting.remove(spare)
                spare.expiry.cancel()
                if not spare.process.exception():
                    spare.process.result().close()

    def close(self) -> None:
        """End those that are waiting, and the threads. Call it once no run is under way."""
        self.discard()
        self._threads.shutdown()

    def _discard_after(self, seconds: float, process: Future[SandboxProcess]) -> threading.Timer:
        timer = threading.Timer(seconds, self.discard, [process])
        timer.daemon = True
        timer.start()
        return timer
