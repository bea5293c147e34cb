"""Errors as RFC 9457 problem documents."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from worldseal.grader.service.errors import Refusal
from worldseal.snapshots import SnapshotError, StoreError

MEDIA_TYPE = "application/problem+json"

_NOT_STORED = "the server cannot use its disk just now; nothing was kept, so send this again later"
_MEANINGS = {
    400: "The task or the instance must be named.",
    401: "The token is missing, unknown or revoked.",
    404: "There is no such task, instance or submission of yours.",
    408: "The body came too slowly.",
    409: "The round is not in the state that this needs.",
    413: "The body is past the size limit.",
    422: "A parameter is not valid, or an Idempotency-Key was used for something else.",
    429: "Your rate or quota is used up. See Retry-After.",
    503: "A fault of the server's; nothing was kept. See Retry-After.",
}

AsPage = Callable[[Request, Refusal], Response | None]


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """These errors, for a route's entry in the OpenAPI document."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def answer_errors(app: FastAPI, say: Callable[[str], None], as_page: AsPage | None = None) -> None:
    """Turn every error into a problem document, unless `as_page` has a page for it.

    The cause of a fault of ours can hold paths and names, so it goes to `say` alone.
    """

    async def handle(request: Request, error: Exception) -> Response:
        headers: Mapping[str, str] = {}
        match error:
            case Refusal():
                refusal = error
            case HTTPException():
                refusal, headers = Refusal(error.status_code, error.detail), error.headers or {}
            case RequestValidationError():
                first = error.errors()[0]
                refusal = Refusal(422, f"{first['loc'][-1]}: {first['msg']}")
            case ClientDisconnect():
                refusal = Refusal(400, "the request was cut short")
            case StoreError() | SnapshotError() | OSError():
                say(f"a request failed: {error}")
                refusal = Refusal(503, _NOT_STORED, retry_after_s=10)
            case _:
                refusal = Refusal(500, "the server failed; its log has the cause")
        response = (as_page and as_page(request, refusal)) or _document(refusal)
        response.headers.update(headers)
        if "Allow" in headers and (methods := app.openapi()["paths"].get(request.scope["path"])):
            response.headers["Allow"] = ", ".join(methods).upper()  # Starlette names one route's
        if refusal.retry_after_s is not None:
            response.headers["Retry-After"] = str(refusal.retry_after_s)
        if refusal.status == HTTPStatus.UNAUTHORIZED:
            response.headers["WWW-Authenticate"] = "Bearer"
        if refusal.status == HTTPStatus.REQUEST_TIMEOUT:
            response.headers["Connection"] = "close"
        return response

    expected = (Refusal, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*expected, StoreError, SnapshotError, OSError, Exception):
        app.add_exception_handler(kind, handle)


def _document(refusal: Refusal) -> Response:
    title = HTTPStatus(refusal.status).phrase
    problem = Problem(title=title, status=refusal.status, detail=refusal.detail)
    return JSONResponse(problem.model_dump(), refusal.status, media_type=MEDIA_TYPE)
