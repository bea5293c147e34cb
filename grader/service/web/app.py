"""The two applications: a round's, and that of rewards alone."""

import time
from collections.abc import Callable
from importlib.metadata import version

from fastapi import Depends, FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from worldseal.grader.engine.grader import Grader
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.web import models, problems
from worldseal.grader.service.web.access import OperatorAccess, PartyAccess
from worldseal.grader.service.web.intake import Intake
from worldseal.grader.service.web.metrics import Metrics
from worldseal.grader.service.web.pages import Pages, page_routes, session_routes
from worldseal.grader.service.web.rewards import reward_routes
from worldseal.grader.service.web.round_api import disclosure_routes, round_routes

_POLICY = (
    b"default-src 'none'; img-src 'self' data:; style-src 'self'; script-src 'self'; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def round_app(
    round_: Round,
    token: str | None,
    metrics: Metrics,
    say: Callable[[str], None],
    on_upload: Callable[[], None],
) -> FastAPI:
    """A round's routes and pages. `token` is the operator's."""
    app = _base_app("Worldseal round", OperatorAccess(token), metrics)
    access, pages = PartyAccess(round_), Pages(round_)
    app.include_router(round_routes(round_, access, Intake(round_, on_upload)))
    app.include_router(disclosure_routes(round_, access))
    app.include_router(session_routes(round_, access, pages))
    app.include_router(page_routes(round_, access, pages))
    problems.answer_errors(app, say, pages.for_refusal)
    return app


def rewards_app(grader: Grader, token: str | None, say: Callable[[str], None]) -> FastAPI:
    """`POST /v1/grade`. With no `token`, it must listen on loopback alone."""
    access, metrics = OperatorAccess(token, open_on_loopback=True), Metrics()
    app = _base_app("Worldseal rewards", access, metrics)
    app.include_router(reward_routes(grader, access, metrics))
    problems.answer_errors(app, say)
    return app


def _base_app(title: str, operator: OperatorAccess, metrics: Metrics) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from other hosts.
    app = FastAPI(
        title=title,
        version=version("worldseal"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(_HeadersAndMetrics, metrics=metrics)

    @app.get("/healthz")
    async def health() -> models.Health:
        """Whether the server answers. It needs no token."""
        return models.Health(status="ok")

    @app.get(
        "/metrics",
        dependencies=[Depends(operator)],
        response_class=PlainTextResponse,
        responses=problems.documented(401),
    )
    def get_metrics() -> Response:
        """Figures for Prometheus. It needs the operator's token."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


class _HeadersAndMetrics:
    """Puts the security headers on every answer, and counts it."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.monotonic(), 500

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.answered(route, status, time.monotonic() - started)
