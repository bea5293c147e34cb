"""Grading for a run: `jobs` trials at a time, and none again that an earlier start finished."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from worldseal.grader import submissions, verifier
from worldseal.grader.lanes import Journal, LaneFault
from worldseal.grader.results import Attempt
from worldseal.grader.runs.plan import Planned
from worldseal.grader.trial import Bench, Outcome, given_up
from worldseal.grader.verdict import Verdict, not_run
from worldseal.snapshots import canonical, digest

_NOTE = "note"  # beside a trial's files in the journal, and not one of them
_DRAWN = "drawn"


class Desk:
    """Where every submission of a run is graded. Raises InfrastructureError if trials were drawn
    before and no sandbox starts now: whether they still stand could not be told."""

    def __init__(self, bench: Bench, journal: Journal, jobs: int) -> None:
        self._bench = bench
        self._journal = journal
        self._verifier = digest(canonical(verifier.describe()))
        if journal.files(_DRAWN).get(_NOTE) == bench.kind.encode():
            bench.prove()
        self._pool = ThreadPoolExecutor(jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def recall(self, trial: Planned, data: bytes | Path) -> Outcome | None:
        """The outcome from before, if this verifier reached it, in this sandbox and environment."""
        files = self._journal.files(self._key(trial, data))
        if not files:
            return None
        note = json.loads(files.pop(_NOTE))
        if note["drawn_in"] not in (None, self._setting()):
            return None
        attempts = tuple(Attempt(**attempt) for attempt in note["attempts"])
        return Outcome(Verdict.model_validate_json(files["verdict.json"]), files, attempts)

    def grade(self, trial: Planned, data: bytes | Path) -> Outcome:
        """The outcome of a trial with this submission. Our own failures are not remembered."""
        if outcome := self.recall(trial, data):
            return outcome
        work = (trial.pack, trial.posed, data, trial.seed)
        outcome = self._pool.submit(self._bench.run, *work).result()
        if outcome.verdict.status == "accepted" or outcome.verdict.fault == "submission":
            subject = json.loads(outcome.files["trial.json"])
            if drawn := subject["environment"] is not None:
                self._journal.add_files(_DRAWN, {_NOTE: self._bench.kind.encode()})
            note = {
                "drawn_in": self._setting() if drawn else None,
                "attempts": [attempt.model_dump() for attempt in outcome.attempts],
            }
            key = self._key_of(trial, subject["submission"])
            self._journal.add_files(key, {**outcome.files, _NOTE: canonical(note)})
        return outcome

    def _setting(self) -> list[Any]:
        environment = self._bench.environment
        sandbox = self._bench.describe().get("sandbox")
        return [sandbox, environment and environment.model_dump(mode="json")]

    def _key(self, trial: Planned, data: bytes | Path) -> str:
        return self._key_of(trial, fingerprint(trial, data))

    def _key_of(self, trial: Planned, submission: str | None) -> str:
        posed = trial.posed
        subject = [submission, trial.pack.digest, posed.task.id, posed.seed, trial.seed]
        return digest(canonical([subject, self._verifier]))


def without_submission(trial: Planned, lost: LaneFault | None) -> Outcome:
    """The outcome of a trial whose reply was `lost` on the way, or else was not waited for."""
    outcome = given_up(trial.pack, trial.posed, None, trial.seed, None, stopped=lost is None)
    if lost is None:
        return outcome
    reason = f"the lane failed, not the model: {lost.kind}"
    verdict = not_run(trial.posed.task, "infrastructure", reason)
    files = {**outcome.files, "verdict.json": canonical(verdict.model_dump())}
    return Outcome(verdict, files, (Attempt(wall_s=0, error=str(lost)),))


def fingerprint(trial: Planned, data: bytes | Path) -> str | None:
    """A submission's hash as its trial would have it: None past the size limit."""
    try:
        content = submissions.read(data, submissions.form_of(trial.pack.manifest.kind))
    except OSError:
        return "unreadable"
    return None if content.data is None else digest(content.data)
