"""The DevTools protocol over a sandbox's pipe: JSON messages, each ended by a zero byte.

There are no threads. Events are handled while a caller waits, and the watchdog is asked between
messages, so every wait ends when a limit is broken.
"""

import json
from collections import deque
from collections.abc import Callable
from typing import Any

from worldseal.sandbox.browser.watchdog import POLL_S, Watchdog
from worldseal.sandbox.errors import InfrastructureError, PageStopped
from worldseal.sandbox.isolation import SandboxProcess

Json = dict[str, Any]
Handler = Callable[[Json, str | None], None]

_MAX_MESSAGE_BYTES = 48 << 20


class ProtocolError(InfrastructureError):
    """The browser refused a command."""


class DevTools:
    """One connection to one browser. A session is a page or a worker within it."""

    def __init__(self, process: SandboxProcess, watchdog: Watchdog) -> None:
        self._process = process
        self.watchdog = watchdog
        self._partial = bytearray()
        self._inbox: deque[bytes] = deque()
        self._last_id = 0
        self._replies: dict[int, Callable[[Json], None]] = {}
        self._handlers: dict[str, list[Handler]] = {}

    def on(self, event: str, handler: Handler) -> None:
        """Call `handler` with each such event's parameters and session. It must not wait."""
        self._handlers.setdefault(event, []).append(handler)

    def on_reply(self, number: int, handler: Callable[[Json], None]) -> None:
        """Call `handler` with the reply to the command that `post` gave this number."""
        self._replies[number] = handler

    def post(self, method: str, session: str | None = None, /, **params: Any) -> int:
        """Send a command without waiting, and return its number."""
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": params}
        if session:
            message["sessionId"] = session
        try:
            self._process.send(json.dumps(message).encode() + b"\0")
        except OSError as error:
            raise self._gone() from error
        return self._last_id

    def call(self, method: str, session: str | None = None, /, **params: Any) -> Json:
        """Send a command and wait for its result."""
        reply: Json = {}
        self.on_reply(self.post(method, session, **params), reply.update)
        self.wait(lambda: reply)
        if "error" in reply:
            raise ProtocolError(f"{method}: {reply['error'].get('message')}")
        result: Json = reply["result"]
        return result

    def wait(self, done: Callable[[], object], patience_s: float | None = None) -> None:
        """Handle events until `done()` is true, or the browser has been idle for `patience_s`."""
        self.watchdog.not_idle()
        while not done():
            self.watchdog.poll()
            if patience_s is not None and self.watchdog.idle_s > patience_s:
                return
            if self._inbox:
                self._dispatch(self._inbox.popleft())
            else:
                self._read()

    def _dispatch(self, text: bytes) -> None:
        try:
            message = json.loads(text.decode(errors="replace"))
        except (ValueError, RecursionError) as error:
            raise PageStopped("crash", "the browser sent a malformed message") from error
        if message.get("id") in self._replies:
            self._replies.pop(message["id"])(message)
        for handler in self._handlers.get(message.get("method"), ()):
            handler(message.get("params", {}), message.get("sessionId"))

    def _read(self) -> None:
        try:
            data = self._process.receive(POLL_S)
        except OSError as error:
            raise self._gone() from error
        if data is None:
            return
        if not data:
            raise self._gone()
        *ends, rest = data.split(b"\0")
        for end in ends:
            self._inbox.append(bytes(self._partial) + end)
            self._partial.clear()
        self._partial += rest
        if len(self._partial) > _MAX_MESSAGE_BYTES:
            raise PageStopped("memory", "a message from the browser is too long")

    def _gone(self) -> PageStopped:
        last_words = " | ".join(self._process.log().strip().splitlines()[-3:])
        return PageStopped("crash", f"the browser exited: {last_words or 'it gave no reason'}")
