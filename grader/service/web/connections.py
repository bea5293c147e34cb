"""Time limits on a connection. uvicorn has one only between two requests."""

import asyncio
from collections.abc import Callable

from uvicorn.protocols.http.h11_impl import H11Protocol

HEADERS_S = 10.0
UNREAD_S = 60.0


class TimedConnection(H11Protocol):
    """Closes a connection whose next request's headers are late, or whose answer is not read.

    The first limit also ends a body that goes on arriving after it was refused. Until then it is
    thrown away, so that a client which writes before it reads still gets the refusal.
    """

    _headers_timer: asyncio.TimerHandle | None = None
    _unread_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._headers_timer = self._restart(self._headers_timer, HEADERS_S, self._close_if_idle)

    def on_response_complete(self) -> None:
        self._headers_timer = self._restart(self._headers_timer, HEADERS_S, self._close_if_idle)
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._unread_timer = self._restart(self._unread_timer, UNREAD_S, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._unread_timer:
            self._unread_timer.cancel()
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in filter(None, (self._headers_timer, self._unread_timer)):
            timer.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()  # which waits until what was written has been read
            self._headers_timer = self.loop.call_later(UNREAD_S, self.transport.abort)

    def _restart(
        self, timer: asyncio.TimerHandle | None, delay_s: float, action: Callable[[], None]
    ) -> asyncio.TimerHandle:
        if timer:
            timer.cancel()
        return self.loop.call_later(delay_s, action)
