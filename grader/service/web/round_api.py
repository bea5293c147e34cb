"""A round's routes under /v1. Each gives a party only what is its own."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from worldseal.grader.service import disclosures, uploads
from worldseal.grader.service.parties import Party
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.web import models
from worldseal.grader.service.web.access import PartyAccess
from worldseal.grader.service.web.bodies import RAW_BODY
from worldseal.grader.service.web.intake import Intake
from worldseal.grader.service.web.problems import documented

ARCHIVE = "disclosure.tar"
_TAR, _TEXT, _JSON = "application/x-tar", "text/plain", "application/json"
_MAX_TEXT_CHARS = 255


def round_routes(round_: Round, access: PartyAccess, intake: Intake) -> APIRouter:
    """The round, its tasks, and a party's submissions."""
    router = APIRouter(prefix="/v1", responses=documented(401, 429, 503))
    feedback = round_.settings.feedback
    tasks_json = _tasks(round_).model_dump_json()

    @router.get("/round")
    async def get_round(party: Annotated[Party, Depends(access)]) -> models.RoundInfo:
        """The round's state and rules, and how much of your quota is used."""
        return round_info(round_, party, intake.max_bytes)

    @router.get("/tasks", response_model=models.Tasks, dependencies=[Depends(access)])
    async def list_tasks() -> Response:
        """The prompts, with their instances."""
        return Response(tasks_json, media_type=_JSON)

    @router.post(
        "/submissions",
        status_code=202,
        response_model_exclude_unset=True,
        responses=documented(400, 404, 408, 409, 413, 422),
        openapi_extra=RAW_BODY,
    )
    async def upload(
        request: Request,
        response: Response,
        party: Annotated[Party, Depends(access)],
        task: Annotated[str | None, Query(description="Optional where there is one.")] = None,
        instance: Annotated[int | None, Query(description="Optional where there is one.")] = None,
        name: Annotated[
            str | None, Query(max_length=_MAX_TEXT_CHARS, description="Shown only to you.")
        ] = None,
        idempotency_key: Annotated[str | None, Header(max_length=_MAX_TEXT_CHARS)] = None,
    ) -> models.Submission:
        """Hand in a file, as the body. The answer comes once it is on disk: keep its receipt."""
        chosen = round_.choose(task, instance)
        stored = await intake.receive(request, party, *chosen, name, idempotency_key or None)
        response.headers["Location"] = f"/v1/submissions/{stored.id}"
        return models.Submission.of(stored, feedback)

    @router.get("/submissions", response_model_exclude_unset=True, responses=documented(422))
    def list_submissions(
        party: Annotated[Party, Depends(access)],
        after: Annotated[int, Query(ge=0, le=10**9, description="Skip up to this number.")] = 0,
    ) -> models.Submissions:
        """All your uploads."""
        found = uploads.after(round_, party, after)
        return models.Submissions(submissions=[models.Submission.of(u, feedback) for u in found])

    @router.get(
        "/submissions/{id}", response_model_exclude_unset=True, responses=documented(404, 422)
    )
    async def get_submission(
        party: Annotated[Party, Depends(access)], upload_id: Annotated[str, Path(alias="id")]
    ) -> models.Submission:
        """One of your uploads, with its result once its state is `done`."""
        return models.Submission.of(uploads.find(round_, party, upload_id), feedback)

    return router


def disclosure_routes(round_: Round, access: PartyAccess) -> APIRouter:
    """What a party can download once the round is sealed."""
    router = APIRouter(
        prefix="/v1/disclosure",
        dependencies=[Depends(access)],
        responses=documented(401, 409, 429, 503),
    )
    one_at_a_time = asyncio.Lock()

    @router.get("", **_file_of_type(_TAR))
    async def get_disclosure(party: Annotated[Party, Depends(access)]) -> Response:
        """Your part of the snapshot, which `worldseal verify` checks under the public id."""
        async with one_at_a_time:
            archive = await run_in_threadpool(disclosures.archive_for, round_, party)
        return FileResponse(archive, media_type=_TAR, filename=ARCHIVE)

    @router.get("/signature", **_file_of_type(_TEXT))
    async def get_signature() -> Response:
        """The snapshot's signature. Keep it beside the archive, for `verify --signers`."""
        return download(disclosures.signature_of(round_).encode(), f"{ARCHIVE}.sig", _TEXT)

    @router.get("/seeds", **_file_of_type(_JSON))
    async def get_seeds() -> Response:
        """The seeds that the round committed to. Keep them beside the archive."""
        disclosures.require_sealed(round_)
        return download(round_.seeds.data, f"{ARCHIVE}.seeds.json", _JSON)

    return router


def round_info(round_: Round, party: Party, max_bytes: int) -> models.RoundInfo:
    """What a party may know of the round."""
    settings, used = round_.settings, uploads.usage(round_, party)
    return models.RoundInfo(
        round=settings.id,
        party=party.name,
        state=round_.state(),
        closes=settings.closes,
        feedback=settings.feedback,
        pack=round_.pack.identity(),
        commitment=settings.commitment,
        key=settings.public_key,
        snapshot=round_.snapshot_id(),
        max_bytes=max_bytes,
        uploads_a_minute=settings.uploads_a_minute,
        quota_uploads=settings.quota_uploads,
        quota_mb=settings.quota_mb,
        used_uploads=used.uploads,
        used_bytes=used.bytes,
    )


def download(data: bytes, name: str, media_type: str) -> Response:
    """A file to save. Its `name` must be our own, never a user's text."""
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, media_type=media_type, headers=disposition)


def _tasks(round_: Round) -> models.Tasks:
    tasks = []
    for task, posed in round_.tasks.items():
        instances = [
            models.Instance(instance=number, prompt=instance.prompt, messages=instance.messages)
            for number, instance in enumerate(posed, 1)
        ]
        tasks.append(models.Task(id=task, instances=instances))
    return models.Tasks(tasks=tasks)


def _file_of_type(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}
