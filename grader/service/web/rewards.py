"""`POST /v1/grade`: the engine over HTTP. Nothing is stored."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.trial import TrialResult
from worldseal.grader.kinds import kind_of
from worldseal.grader.service import results
from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.web import bodies, models
from worldseal.grader.service.web.access import OperatorAccess
from worldseal.grader.service.web.metrics import Metrics
from worldseal.grader.service.web.problems import documented

# Further requests wait with their bodies unread, so memory does not grow with the backlog.
_BODIES_A_JOB = 16
_MAX_SEED = 10**80 - 1


def reward_routes(grader: Grader, access: OperatorAccess, metrics: Metrics) -> APIRouter:
    """The one route of a server without a round."""
    router = APIRouter(dependencies=[Depends(access)])
    max_bytes = kind_of(grader.pack).max_bytes
    task_ids = [task.id for task in grader.pack.manifest.tasks]
    room = asyncio.Semaphore(_BODIES_A_JOB * grader.jobs)

    @router.post(
        "/v1/grade",
        response_model=models.Result,
        responses=documented(400, 401, 404, 408, 413, 422),
        openapi_extra=bodies.RAW_BODY,
    )
    async def grade(
        request: Request,
        task: Annotated[str | None, Query(description="Optional where there is one.")] = None,
        seed: Annotated[int, Query(description="The seed of the page's randomness.")] = 1,
        task_seed: Annotated[int, Query(description="The seed of the task's numbers.")] = 1,
    ) -> Response:
        """Grade the body: a page, a JSON document or a model's whole reply.

        `reward` is from 0 to 1, or null if the grader failed. Hanging up stops the trial.
        """
        if task is None and len(task_ids) > 1:
            raise Refusal(400, f"add task=ID, with one of {', '.join(task_ids)}")
        if task is not None and task not in task_ids:
            raise Refusal(404, f"the pack has no such task; it has {', '.join(task_ids)}")
        if abs(task_seed) > _MAX_SEED:
            raise Refusal(422, "task_seed: a task seed has up to 80 digits")
        async with room:
            answer, started = await bodies.whole(request, max_bytes), time.monotonic()
            trial = asyncio.wrap_future(grader.submit(answer, task, seed, task_seed))
            result = await _unless_hung_up(request, trial)
        status = "fault" if result.verdict.is_lost else result.status
        metrics.graded(status, time.monotonic() - started)
        return JSONResponse(results.as_json(result))

    return router


async def _unless_hung_up(request: Request, trial: asyncio.Future[TrialResult]) -> TrialResult:
    # Once the body has been read, the only message left to receive is the disconnect.
    hung_up: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([trial, hung_up], return_when=asyncio.FIRST_COMPLETED)
        if not trial.done():
            raise ClientDisconnect
        return trial.result()
    finally:
        hung_up.cancel()
        trial.cancel()
