"""The JSON that the routes answer with. These docstrings are in the OpenAPI document."""

import json
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from worldseal.grader.records.model import Message, PackIdentity
from worldseal.grader.service.receipts import Receipt
from worldseal.grader.service.rounds import Feedback, State
from worldseal.grader.service.uploads import Upload, UploadState

WITHHELD = "withheld"


class Result(BaseModel):
    """A trial's result. With less than full feedback it has only `status`, which is `withheld`
    where the round gives none."""

    model_config = ConfigDict(extra="allow")

    status: Literal["accepted", "rejected", "blocked", "cancelled", "withheld"]
    id: str | None = None
    fault: Literal["submission", "infrastructure"] | None = None
    checks: list[dict[str, Any]] | None = None
    score: dict[str, Any] | None = None
    reward: float | None = None
    feedback: str | None = None


class Submission(BaseModel):
    """An upload. It `counts` if it is your last for its task and instance. `delay` says why it
    is waiting to be graded again, and `final_status` is its status in the sealed snapshot."""

    id: str
    state: UploadState
    receipt: Receipt
    number: int
    task: str
    instance: int
    name: str | None
    counts: bool
    delay: str | None
    result: Result | None
    final_status: str | None

    @classmethod
    def of(cls, upload: Upload, feedback: Feedback) -> Self:
        """What its party may see of an upload."""
        result = None
        if upload.result and feedback == "full":
            result = json.loads(upload.result)
        elif upload.result:
            result = {"status": visible_status(upload, feedback)}
        return cls(
            id=upload.id,
            state=upload.state,
            receipt=Receipt.model_validate_json(upload.receipt),
            number=upload.number,
            task=upload.task,
            instance=upload.instance,
            name=upload.file_name,
            counts=upload.counts,
            delay=upload.delay,
            result=result,
            final_status=upload.final_status,
        )


def visible_status(upload: Upload, feedback: Feedback) -> str | None:
    """The status of a graded upload, as far as the round tells it."""
    return upload.status and (WITHHELD if feedback == "none" else upload.status)


class Submissions(BaseModel):
    """Your uploads, oldest first."""

    submissions: list[Submission]


class Instance(BaseModel):
    """A task as one held-out seed poses it. `prompt` is the `messages` as one text."""

    instance: int
    prompt: str
    messages: list[Message]


class Task(BaseModel):
    """A task of the round."""

    id: str
    instances: list[Instance]


class Tasks(BaseModel):
    """The round's tasks."""

    tasks: list[Task]


class RoundInfo(BaseModel):
    """The round and your place in it. `key` signs receipts and the `snapshot`."""

    round: str
    party: str
    state: State
    closes: datetime | None
    feedback: Feedback
    pack: PackIdentity
    commitment: str
    key: str
    snapshot: str | None
    max_bytes: int
    uploads_a_minute: int
    quota_uploads: int
    quota_mb: int
    used_uploads: int
    used_bytes: int


class Health(BaseModel):
    """The server is answering."""

    status: Literal["ok"]
