"""Taking an upload, and reading a party's uploads back."""

import math
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.parties import Party
from worldseal.grader.service.receipts import Receipt, task_seed_hash
from worldseal.grader.service.rounds import Round, now
from worldseal.snapshots import digest

UploadState = Literal["queued", "running", "done"]

_A_DAY_S = 86_400
# Whether the upload `u` is its party's last for its task and instance.
COUNTS = """u.number = (SELECT max(number) FROM uploads
    WHERE party = u.party AND task = u.task AND instance = u.instance)"""


@dataclass(frozen=True)
class Upload:
    """An upload as it is stored. `receipt` and `result` are JSON, and nothing is withheld."""

    id: str
    number: int
    task: str
    instance: int
    file: str
    file_name: str | None
    received_at: str
    receipt: str
    state: UploadState
    delay: str | None
    final_status: str | None
    counts: bool
    status: str | None
    trial_file: str | None
    result: str | None


@dataclass(frozen=True)
class Usage:
    """What counts against a party's quota. `delayed` uploads wait for a fault of ours to end."""

    uploads: int
    bytes: int
    delayed: int
    delayed_bytes: int


def accept(
    round_: Round,
    party: Party,
    task: str,
    instance: int,
    data: bytes,
    *,
    file_name: str | None = None,
    idempotency_key: str | None = None,
) -> Upload:
    """Put an upload and its receipt on disk, in the queue. Raises Refusal or StoreError.

    The caller takes one upload of a party at a time.
    """
    if earlier := with_key(round_, party, idempotency_key):
        if (earlier.task, earlier.instance, earlier.file) != (task, instance, digest(data)):
            raise Refusal(422, "this Idempotency-Key was used for another file or task")
        return earlier
    require_room(round_, party, len(data))
    file = round_.files.add(data)
    last = round_.database.rows("SELECT max(number) FROM uploads WHERE party = ?", party.id)[0][0]
    receipt = Receipt.signed(
        round_.key,
        round=round_.settings.id,
        commitment=round_.settings.commitment,
        party=party.name,
        upload=secrets.token_hex(16),
        number=(last or 0) + 1,
        task=task,
        instance=instance,
        task_seed_hash=task_seed_hash(round_.instance(task, instance).seed),
        file=file,
        time=now(),
        key=round_.settings.public_key,
    )
    with round_.database.transaction() as connection:
        _require_open(round_)  # `round close` may have begun since
        connection.execute(
            """INSERT INTO uploads (id, party, number, task, instance, file, size, file_name,
                idempotency_key, received_at, receipt) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                *(receipt.upload, party.id, receipt.number, task, instance, file, len(data)),
                *(file_name, idempotency_key, receipt.time, receipt.model_dump_json()),
            ),
        )
    return find(round_, party, receipt.upload)


def require_room(round_: Round, party: Party, size: int) -> None:
    """Raises Refusal if the round is closed, or the party's quota does not allow this upload."""
    _require_open(round_)
    rules, used = round_.settings, usage(round_, party)
    most = f"{rules.quota_uploads} uploads and {rules.quota_mb} MB"
    if used.uploads >= rules.quota_uploads or used.bytes + size > rules.quota_mb << 20:
        left_s = (rules.closes - datetime.now(UTC)).total_seconds() if rules.closes else _A_DAY_S
        detail = f"this would exceed your quota of {most} in this round"
        raise Refusal(429, detail, max(1, math.ceil(left_s)))
    # Delayed uploads are free, so they need a bound of their own.
    if used.delayed >= rules.quota_uploads or used.delayed_bytes + size > rules.quota_mb << 20:
        raise Refusal(503, f"up to {most} of yours can wait while the grader is failing", 60)


def usage(round_: Round, party: Party) -> Usage:
    """How much the party has uploaded."""
    query = """SELECT count(*) - count(delay), total(size) FILTER (WHERE delay IS NULL),
        count(delay), total(size) FILTER (WHERE delay IS NOT NULL) FROM uploads WHERE party = ?"""
    return Usage(*map(int, round_.database.rows(query, party.id)[0]))


def find(round_: Round, party: Party, upload_id: str) -> Upload:
    """One of the party's own uploads. Another party's is refused as an unknown one is."""
    if not (found := _select(round_, party, "u.id = ?", upload_id)):
        raise Refusal(404, "you have no submission with this id")
    return found[0]


def with_key(round_: Round, party: Party, idempotency_key: str | None) -> Upload | None:
    """The party's upload that came with this key, if any."""
    return next(iter(_select(round_, party, "u.idempotency_key = ?", idempotency_key)), None)


def after(round_: Round, party: Party, number: int = 0) -> list[Upload]:
    """The party's uploads after the one with this number, oldest first."""
    return _select(round_, party, "u.number > ?", number)


def on_task(round_: Round, party: Party, task: str, instance: int) -> list[Upload]:
    """The party's uploads for one instance of a task, oldest first."""
    return _select(round_, party, "u.task = ? AND u.instance = ?", task, instance)


def counting(round_: Round, party: Party) -> list[Upload]:
    """The party's last upload for each task and instance."""
    return _select(round_, party, COUNTS)


def _select(round_: Round, party: Party, condition: str, *values: object) -> list[Upload]:
    query = f"""SELECT id, number, task, instance, file, file_name, received_at, receipt, state,
            delay, final_status, {COUNTS} AS counts, status, trial_file, result
        FROM uploads u LEFT JOIN results ON upload = id
        WHERE party = ? AND {condition} ORDER BY number"""
    return [Upload(**dict(row)) for row in round_.database.rows(query, party.id, *values)]


def _require_open(round_: Round) -> None:
    if round_.state() != "open":
        raise Refusal(409, "the round is closed, and takes no more uploads")
