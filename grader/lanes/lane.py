"""Asking a model: the journal first, then the limits, the request, and retries."""

import asyncio
import contextlib
import json
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError, Future, wait
from typing import TYPE_CHECKING, Any, Self, TypeVar

import tenacity

from worldseal.grader.errors import UsageError
from worldseal.grader.lanes.journal import Journal
from worldseal.grader.lanes.keys import Keys
from worldseal.grader.lanes.limits import Limiter
from worldseal.grader.lanes.messages import (
    REFUSALS,
    RETRYABLE,
    LaneFault,
    Message,
    Reply,
    Stopped,
    Tool,
    TransportFault,
)
from worldseal.grader.lanes.route import Route
from worldseal.snapshots import digest

if TYPE_CHECKING:
    from worldseal.grader.lanes.vendors import Vendor

MAX_FAILURES_IN_A_ROW = 3
MAX_WAIT_S = 900
_MAX_BACKOFF_S = 60
_T = TypeVar("_T")


class _Retryable(LaneFault):
    """A fault that may pass if the request is sent again."""


class ModelClients:
    """The model clients of one job. Requests run on one event loop while callers' threads wait."""

    def __init__(
        self, journal: Journal, keys: Keys, say: Callable[[str], None] = lambda _: None
    ) -> None:
        self.journal = journal
        self.keys = keys
        self.say = say
        self.stop = threading.Event()
        self._vendors: list[Vendor] = []
        self._in_flight: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.drain(0)
        asyncio.run_coroutine_threadsafe(self._close_connections(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close_connections(self) -> None:
        dropped = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*dropped, return_exceptions=True)
        for vendor in self._vendors:
            await vendor.close()

    def lane(self, route: Route, *, refusals_are_replies: bool = False) -> "Lane":
        """Open a lane without sending anything. Raises UsageError if its settings cannot work."""
        try:
            from worldseal.grader.lanes.vendors import Vendor

            vendor = Vendor(route, self.keys, self.say)
        except ModuleNotFoundError as error:
            raise UsageError(
                f"{route.name} asks a model, which needs {error.name}: "
                "pip install 'worldseal[models]'"
            ) from error
        self._vendors.append(vendor)
        return Lane(route, self, vendor, refusals_are_replies)

    def drain(self, grace_s: float = 20) -> None:
        """Stop sending. Requests in flight get `grace_s` seconds, or until Ctrl-C, to finish."""
        with self._lock:
            self.stop.set()
            in_flight = set(self._in_flight)
        if in_flight and grace_s:
            with contextlib.suppress(KeyboardInterrupt):
                self.say(
                    f"waiting up to {grace_s:g} s for replies on their way ({len(in_flight)}); "
                    "Ctrl-C drops them"
                )
                wait(in_flight, grace_s)
        for request in in_flight:
            request.cancel()

    def send(self, request: Coroutine[Any, Any, _T]) -> _T:
        """Run a request to its end. Raises Stopped."""
        with self._lock:
            if self.stop.is_set():
                request.close()
                raise Stopped
            future = asyncio.run_coroutine_threadsafe(request, self._loop)
            self._in_flight.add(future)
        future.add_done_callback(self._forget)
        try:
            return future.result()
        except CancelledError:
            raise Stopped from None

    def _forget(self, future: Future[Any]) -> None:
        with self._lock:
            self._in_flight.discard(future)


class Lane:
    """Asks one model. Without a `vendor`, it gives only the replies that are in the journal.

    With `refusals_are_replies`, a prompt that is too long or filtered gets an empty reply.
    """

    def __init__(
        self,
        route: Route,
        clients: ModelClients,
        vendor: "Vendor | None" = None,
        refusals_are_replies: bool = False,
    ) -> None:
        self.route = route
        self._clients = clients
        self._vendor = vendor
        self._limiter = Limiter(route, clients.journal.spending(route.name), clients.stop)
        for cost_usd, tokens in clients.journal.failed_spending(route.name):
            self._limiter.pay_for_failure(cost_usd, tokens)
        self._refusals_are_replies = refusals_are_replies
        self._lock = threading.Lock()
        self._asking: dict[str, threading.Lock] = {}
        self._failures = 0
        self._closed_by: TransportFault | None = None

    def recall(
        self, messages: Sequence[Message], *, tag: str = "", tools: Sequence[Tool] = ()
    ) -> Reply | None:
        """The journal's reply to this request, if it has one."""
        return self._clients.journal.reply(self._key(messages, tag, tools))

    def ask(
        self, messages: Sequence[Message], *, tag: str = "", tools: Sequence[Tool] = ()
    ) -> Reply:
        """The model's reply, from the journal if it is there. Another `tag` makes a new request.

        Raises LaneFault if no reply can be had, and Stopped once the clients are stopped.
        """
        key = self._key(messages, tag, tools)
        with self._asking.setdefault(key, threading.Lock()):
            if reply := self._clients.journal.reply(key):
                return reply
            try:
                reply = self._ask_with_retries(key, messages, tools)
            except LaneFault as lost:
                self._count_failure(lost.faults[-1])
                raise
        with self._lock:
            self._failures = 0
        return reply

    def close(self, fault: TransportFault) -> None:
        """From now on, what the journal cannot answer fails at once with this fault."""
        with self._lock:
            if self._closed_by is None:
                self._closed_by = fault
                self._clients.say(f"{self.route.name}: no more requests are sent, after {fault}")

    def _count_failure(self, fault: TransportFault) -> None:
        with self._lock:
            self._failures += fault.kind not in (*REFUSALS, "refused-request")
        if self._failures >= MAX_FAILURES_IN_A_ROW or fault.kind == "spending-limit":
            self.close(fault)

    def _ask_with_retries(
        self, key: str, messages: Sequence[Message], tools: Sequence[Tool]
    ) -> Reply:
        backoff_s = self.route.backoff_s
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Retryable),
            stop=tenacity.stop_after_attempt(self.route.retries + 1),
            wait=tenacity.wait_exponential_jitter(backoff_s, _MAX_BACKOFF_S, jitter=backoff_s / 4),
            before_sleep=self._announce_retry,
            sleep=self._clients.stop.wait,  # type: ignore[arg-type]
            reraise=True,
        )(self._send_once, key, messages, tools)

    def _announce_retry(self, state: Any) -> None:
        fault = state.outcome.exception().faults[-1]
        wait_s = max(state.upcoming_sleep, fault.retry_after_s or 0)  # the limiter waits the rest
        retry = f"retry {state.attempt_number} of {self.route.retries} in {wait_s:.1f} s"
        self._clients.say(f"{self.route.name}: {fault}; {retry}")

    def _send_once(self, key: str, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        if self._vendor is None:
            raise Stopped
        self._refuse_if_closed(key)
        with self._limiter.slot():
            self._refuse_if_closed(key)
            return self._clients.send(self._exchange(self._vendor, key, messages, tools))

    async def _exchange(
        self, vendor: "Vendor", key: str, messages: Sequence[Message], tools: Sequence[Tool]
    ) -> Reply:
        # The journal is written here, so that Ctrl-C in the caller's thread loses no reply.
        journal, started = self._clients.journal, time.monotonic()
        answer = await vendor.request(messages, tools)
        if isinstance(answer, TransportFault):
            spent = (answer.cost_usd, answer.input_tokens + answer.output_tokens)
            journal.add_failed_spending(self.route.name, *spent)
            self._limiter.pay_for_failure(*spent)
            if self._refusals_are_replies and answer.kind in REFUSALS:
                answer = _empty_reply(answer)
        if isinstance(answer, TransportFault):
            journal.add_fault(key, answer)
            if (wait_s := answer.retry_after_s or 0) > MAX_WAIT_S:
                raise LaneFault(journal.faults(key))
            self._limiter.pause(wait_s)
            raise (_Retryable if answer.kind in RETRYABLE else LaneFault)(journal.faults(key))
        latency_s = round(time.monotonic() - started, 3)
        faults = tuple(journal.faults(key))
        reply = answer.model_copy(update={"latency_s": latency_s, "faults": faults})
        journal.add_reply(key, self.route.name, reply)
        counts = (reply.input_tokens, reply.output_tokens)
        tokens = None if None in counts else sum(filter(None, counts))
        if reply.refusal is None:
            self._limiter.pay(reply.cost_usd, tokens)
        return reply

    def _refuse_if_closed(self, key: str) -> None:
        if cause := self._closed_by:
            met = self._clients.journal.faults(key)
            raise LaneFault(met if met[-1:] == [cause] else [*met, cause])

    def _key(self, messages: Sequence[Message], tag: str, tools: Sequence[Tool]) -> str:
        turns = [[m.role, m.raw, m.call and m.call.id, *map(_digest, m.parts)] for m in messages]
        offered = [[tool.name, tool.description, tool.parameters] for tool in tools]
        request = [self.route.name, self.route.identity(), tag, turns, offered]
        return digest(json.dumps(request, sort_keys=True).encode())


def _empty_reply(refusal: TransportFault) -> Reply:
    return Reply(
        text="",
        finish=refusal.kind.replace("-", "_"),
        refusal=refusal.detail,
        **refusal.model_dump(include={"input_tokens", "output_tokens", "cost_usd"}),
    )


def _digest(part: str | bytes) -> str:
    return digest(part if isinstance(part, bytes) else part.encode(errors="surrogatepass"))
