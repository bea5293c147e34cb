"""From a request to an upload on disk, within the party's limits."""

import asyncio
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from worldseal.grader.kinds import kind_of
from worldseal.grader.service import uploads
from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.parties import Party
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.web import bodies
from worldseal.grader.service.web.rates import RateLimit
from worldseal.snapshots import StoreError

MAX_AT_ONCE = 64
_IN_MEMORY_BYTES = 256 << 10


class Intake:
    """A party's bodies arrive side by side, the larger ones on disk, and are stored in turn."""

    def __init__(self, round_: Round, on_upload: Callable[[], None]) -> None:
        self.max_bytes = kind_of(round_.pack).max_bytes
        self._round, self._on_upload = round_, on_upload
        self._rate = RateLimit(round_.settings.uploads_a_minute, "uploads")
        self._arriving: Counter[int] = Counter()
        self._locks: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def receive(
        self,
        request: Request,
        party: Party,
        task: str,
        instance: int,
        file_name: str | None,
        idempotency_key: str | None,
    ) -> uploads.Upload:
        """Read and store one upload. Whatever can be refused is refused before its body is read."""
        round_ = self._round
        is_repeat = uploads.with_key(round_, party, idempotency_key) is not None
        if not is_repeat:
            uploads.require_room(round_, party, 0)
        if self._arriving[party.id] >= MAX_AT_ONCE:
            raise Refusal(429, f"you may send {MAX_AT_ONCE} uploads at once", 1)
        self._rate.take(party.id)
        self._arriving[party.id] += 1

        def store() -> uploads.Upload:
            body.seek(0)
            names = {"file_name": file_name, "idempotency_key": idempotency_key}
            return uploads.accept(round_, party, task, instance, body.read(), **names)

        try:
            with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(round_.scratch)) as body:
                async for chunk in bodies.chunks(request, self.max_bytes):
                    body.write(chunk)
                async with self._locks[party.id]:
                    upload = await run_in_threadpool(store)
        except (StoreError, OSError):
            self._rate.give_back(party.id)
            raise
        finally:
            self._arriving[party.id] -= 1
        self._on_upload()
        return upload
