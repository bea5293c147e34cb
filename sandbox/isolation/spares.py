"""Browsers that are started before a run asks for them. No page has touched one."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.base import Sandbox, SandboxProcess

KEPT_S = 10.0


@dataclass(frozen=True)
class _Spare:
    order: tuple[Sandbox, list[str], Limits]
    process: Future[SandboxProcess]
    expiry: threading.Timer


class Spares:
    """Each is handed out once, or else ended after `KEPT_S`. Safe to share between threads."""

    def __init__(self) -> None:
        # Bubblewrap dies with the thread that started it, so these last until `close`.
        self._threads = ThreadPoolExecutor(thread_name_prefix="spare-sandbox")
        self._lock = threading.Lock()
        self._waiting: list[_Spare] = []

    def prepare(self, sandbox: Sandbox, flags: Sequence[str], limits: Limits) -> None:
        """Start one in the background."""
        with self._lock:
            process = self._threads.submit(sandbox.start, flags, limits)
            expiry = threading.Timer(KEPT_S, self.discard, [process])
            expiry.daemon = True
            expiry.start()
            self._waiting.append(_Spare((sandbox, list(flags), limits), process, expiry))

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
