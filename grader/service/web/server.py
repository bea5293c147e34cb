"""Running a server until it is told to stop."""

import contextlib
import gc
import shutil
import socket
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI

from worldseal.grader.engine.events import notices_to
from worldseal.grader.engine.grader import Grader
from worldseal.grader.errors import UsageError
from worldseal.grader.service.queue import GradingQueue
from worldseal.grader.service.receipts import require_key
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.status import uploads_by_state
from worldseal.grader.service.web.access import is_loopback
from worldseal.grader.service.web.app import rewards_app, round_app
from worldseal.grader.service.web.connections import TimedConnection
from worldseal.grader.service.web.metrics import Metrics

# The engine's default would hand the scheduler one party's whole backlog, ahead of the next party.
CLUSTER_JOBS = 8
_SHUTDOWN_S = 5
# A request gives up the GIL at each read and query. Python's 5 ms to get it back from the grading
# threads would add up.
_SWITCH_INTERVAL_S = 0.0005


@dataclass(frozen=True)
class Listener:
    """Where to listen, and the operator's token. `announce` gets the URL once it is bound."""

    host: str
    port: int
    token: str | None
    announce: Callable[[str], None]


def serve_round(
    folder: Path, listener: Listener, say: Callable[[str], None], **options: Any
) -> None:
    """Serve a round, and grade its uploads. The `options` are a Grader's."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    with running_round(Round(folder), listener.token, say, **options) as app:
        _run(app, listener, say)


@contextlib.contextmanager
def running_round(
    round_: Round, token: str | None, say: Callable[[str], None], **options: Any
) -> Iterator[FastAPI]:
    """A round's application, with its queue at work."""
    if options.get("scheduler") and options.get("jobs") is None:
        options["jobs"] = CLUSTER_JOBS
    require_key(round_.key)
    metrics = Metrics(lambda: uploads_by_state(round_))
    with round_.exclusive("serve"):
        shutil.rmtree(round_.scratch, ignore_errors=True)
        round_.scratch.mkdir(exist_ok=True)
        with (
            Grader(round_.pack, fresh=True, on_event=notices_to(say), **options) as grader,
            GradingQueue(round_, grader, say, metrics.graded) as queue,
        ):
            yield round_app(round_, token, metrics, say, queue.notify)


def serve_rewards(
    pack: str, listener: Listener, say: Callable[[str], None], **options: Any
) -> None:
    """Serve `POST /v1/grade` under a pack. The `options` are a Grader's."""
    if not (listener.token or is_loopback(listener.host)):
        raise UsageError(
            f"on {listener.host or 'every address'} anyone could run trials here; "
            "set WORLDSEAL_TOKEN to a long secret, which clients then send as a bearer token"
        )
    with Grader(pack, fresh=True, on_event=notices_to(say), **options) as grader:
        _run(rewards_app(grader, listener.token, say), listener, say)
        grader.stop()


def http_server(app: FastAPI) -> uvicorn.Server:
    """A server for the application. It logs no request, so no text that a client chose."""
    config = uvicorn.Config(
        app,
        http=TimedConnection,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_S,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Raises UsageError."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Connections inherit it. asyncio sets it only on sockets that were made with IPPROTO_TCP.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _run(app: FastAPI, listener: Listener, say: Callable[[str], None]) -> None:
    with listen(listener.host, listener.port) as bound, contextlib.suppress(KeyboardInterrupt):
        host, port = bound.getsockname()[:2]
        if not is_loopback(host):
            say("warning: this is plain HTTP, tokens included; put a proxy with TLS in front")
        listener.announce(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        gc.freeze()  # the web framework's objects last, so no collection need go through them
        http_server(app).run([bound])
