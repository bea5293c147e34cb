"""A graded upload's evidence, drawn as the report draws it."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass

from fastapi.concurrency import run_in_threadpool

from worldseal.grader.report.details import Details, trial_details
from worldseal.grader.report.pictures import Pictures
from worldseal.grader.results import Trial
from worldseal.grader.service import results
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.uploads import Upload

_KEPT = 8


@dataclass(frozen=True)
class TrialView:
    """What the report's trial page needs. `pictures` are by their paths from that page."""

    trial: Trial
    details: Details
    pictures: dict[str, bytes]


class TrialViews:
    """Draws one at a time, and keeps the last few for the requests for their pictures."""

    def __init__(self, round_: Round) -> None:
        self._round = round_
        self._lock = asyncio.Lock()
        self._kept: OrderedDict[str, TrialView] = OrderedDict()

    async def of(self, upload: Upload) -> TrialView | None:
        """None unless it is graded, and the round gives full feedback."""
        if upload.trial_file is None:
            return None
        async with self._lock:
            if upload.id not in self._kept:
                self._kept[upload.id] = await run_in_threadpool(
                    self._draw, upload, upload.trial_file
                )
            self._kept.move_to_end(upload.id)
            if len(self._kept) > _KEPT:
                self._kept.popitem(last=False)
            return self._kept[upload.id]

    def _draw(self, upload: Upload, trial_file: str) -> TrialView:
        files, pictures = results.unzipped(self._round.files.read(trial_file)), Pictures()
        # No attempts: their errors are the operator's to read.
        trial = Trial(
            **dict(files.verdict), id=files.id, seed=files.subject.seed, folder="", attempts=()
        )
        # Nor the reference, which the party could hand in.
        instance = self._round.instance(upload.task, upload.instance)
        details = trial_details(trial, files, pictures, instance, shows_answer=False)
        return TrialView(trial, details, pictures.in_memory)
