"""The HTTP client under the vendors' clients. It notes what they leave out, and times silence."""

import json
import time
from collections.abc import AsyncIterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2

# Keep-alive lines alone hold a request open for this many times its time-out.
_KEEP_ALIVE_TIMEOUTS = 10
_CONNECT_TIMEOUT_S = 30
_MAX_RESPONSE_BYTES = 256 << 20  # about a million tokens, at an event for each
_GOOGLE_DEADLINE_S = 20 * 60  # what Google recommends for long replies
_CONVERSATION = {"messages", "input", "contents", "system", "systemInstruction", "instructions"}
_TOOLS = {"tools", "tool_choice", "toolConfig"}


@dataclass
class Exchange:
    """One request and its response, as they went over the wire. A `dry_run` is built, not sent.

    `usage` and `finish` are the last that the server stated, and `error` is one that it sent under
    HTTP 200. `whole` is a body that came as one JSON object; with `read_again`, a request is
    answered with it, and is not sent.
    """

    timeout_s: float
    dry_run: bool = False
    request: httpx2.Request | None = None
    usage: dict[str, Any] = field(default_factory=dict)
    finish: str | None = None
    error: dict[str, Any] | None = None
    events: int = 0
    done: bool = False
    whole: bytes | None = None
    read_again: bool = False

    @property
    def parameters(self) -> dict[str, Any] | None:
        """The request's body without the conversation and the tools, if one was built."""
        if self.request is None:
            return None
        body = json.loads(self.request.content)
        return {name: body[name] for name in body if name not in _CONVERSATION | _TOOLS}

    def note(self, data: bytes) -> bool:
        """Read an event or a whole body. Returns whether it is more than a keep-alive."""
        self.done |= data.strip() == b"[DONE]"
        try:
            event = json.loads(data)
        except ValueError:
            return False
        match event:
            case {"type": "ping" | "keepalive"}:
                return False
            case {"error": dict(error)} if error.get("message"):
                self.error = error
            case {"object": "error"}:
                self.error = event
            case {"choices": [{"finish_reason": str(finish)}, *_]} if finish:
                self.finish = finish
        match event:
            case {"usage": dict(usage)} | {"response": {"usage": dict(usage)}}:
                self.usage |= usage
        self.events += 1
        return True


CURRENT: ContextVar[Exchange] = ContextVar("exchange")


class WatchingClient(httpx2.AsyncClient):
    """Fills in the CURRENT exchange."""

    def __init__(self, timeout_s: float) -> None:
        # Google's client sends this to the server, as the deadline for the whole reply.
        super().__init__(timeout=max(timeout_s, _GOOGLE_DEADLINE_S))

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        exchange = CURRENT.get()
        if exchange.read_again:
            headers = {"content-type": "application/json"}
            return httpx2.Response(200, headers=headers, content=exchange.whole, request=request)
        exchange.request = request
        if exchange.dry_run:
            raise httpx2.ConnectError("a dry run is not sent")
        connect_s = min(exchange.timeout_s, _CONNECT_TIMEOUT_S)
        timeout = httpx2.Timeout(exchange.timeout_s, connect=connect_s)
        request.extensions["timeout"] = timeout.as_dict()
        streams, options["stream"] = options.get("stream"), True
        response = await super().send(request, **options)
        if response.is_success:
            decoded = response.headers.copy()
            decoded.pop("content-encoding", None)
            body = _WatchedBody(response, exchange)
            response = httpx2.Response(200, headers=decoded, stream=body, request=request)
        if not streams:
            await response.aread()
        return response


class _WatchedBody(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, exchange: Exchange) -> None:
        self._response, self._exchange = response, exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        exchange, unread, heard = self._exchange, b"", time.monotonic()
        async for chunk in self._response.aiter_bytes():
            if self._response.num_bytes_downloaded > _MAX_RESPONSE_BYTES:
                raise httpx2.ReadError(f"the response is over {_MAX_RESPONSE_BYTES >> 20} MB")
            unread += chunk
            if not exchange.events and unread.lstrip().startswith(b"{"):
                heard = time.monotonic()
            else:
                *lines, unread = unread.split(b"\n")
                for line in lines:
                    if line.startswith(b"data:") and exchange.note(line[5:]):
                        heard = time.monotonic()
            if time.monotonic() - heard > _KEEP_ALIVE_TIMEOUTS * exchange.timeout_s:
                raise httpx2.ReadTimeout("the server sends only keep-alive lines")
            yield chunk
        if not exchange.events and unread.lstrip().startswith(b"{"):
            exchange.whole = unread
        exchange.note(unread.removeprefix(b"data:"))

    async def aclose(self) -> None:
        await self._response.aclose()
