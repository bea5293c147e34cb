"""Finished trials on disk, so that a killed job runs only the rest when it starts again."""

import contextlib
import os
import secrets
import zipfile
from pathlib import Path

from worldseal.grader import verifier
from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.grader.records import TrialFiles
from worldseal.grader.results import Attempt
from worldseal.sandbox.evidence import Model
from worldseal.snapshots import StoreError, canonical, digest

_NOTE = ".note"


class _Note(Model):
    """What is kept beside a trial's files."""

    id: str
    sandbox: str | None
    attempts: tuple[Attempt, ...]
    evidence_key: str | None


class TrialJournal:
    """A folder with a zip file for each trial. Any number of threads and processes may share it.

    With `fresh` nothing is recalled, but what finishes is still kept. A recalled trial names
    itself as `reused`, unless `as_first_run`: a run seals the same however often it was started.
    """

    def __init__(self, folder: Path, *, fresh: bool = False, as_first_run: bool = False) -> None:
        self._folder, self._fresh, self._as_first_run = folder, fresh, as_first_run
        self._used: set[str] = set()
        # With the path, a journal that came in somebody else's store is never believed.
        self._salt = digest(os.fsencode(folder.resolve()) + canonical(verifier.describe()))

    def recall(self, request: TrialRequest) -> tuple[TrialResult, str | None] | None:
        """The earlier result and the sandbox that drew it. None if it is missing or damaged."""
        if self._fresh:
            return None
        try:
            with zipfile.ZipFile(self._file(request)) as archive:
                note = _Note.model_validate_json(archive.read(_NOTE))
                names = [name for name in archive.namelist() if name != _NOTE]
                files = TrialFiles({name: archive.read(name) for name in names})
        except (OSError, ValueError, KeyError, RuntimeError, EOFError, zipfile.BadZipFile):
            return None
        if files.id != note.id:
            return None
        *failed, last = note.attempts
        if not self._as_first_run:
            last = last.model_copy(update={"reused": last.reused or note.id})
        return TrialResult(files, (*failed, last), evidence_key=note.evidence_key), note.sandbox

    def keep(self, request: TrialRequest, result: TrialResult, sandbox: str | None) -> None:
        """Write a finished trial, whole or not at all. Raises StoreError."""
        note = _Note(
            id=result.id,
            sandbox=sandbox,
            attempts=result.attempts,
            evidence_key=result.evidence_key,
        )
        file = self._file(request)
        unfinished = file.with_suffix(f".{secrets.token_hex(4)}.part")
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            # Another job's `discard`, or the user, may remove the folder at this very moment. That
            # costs this trial's copy, which only a second start would have needed.
            with contextlib.suppress(FileNotFoundError):
                with zipfile.ZipFile(unfinished, "w") as archive:
                    archive.writestr(_NOTE, note.model_dump_json())
                    for name, data in result.files.files.items():
                        archive.writestr(name, data)
                unfinished.replace(file)
        except OSError as error:
            with contextlib.suppress(OSError):
                unfinished.unlink()
            raise StoreError(
                f"cannot write to the journal {self._folder}: {error.strerror}. Nothing was "
                "sealed; make room and start again, or choose another store with --store"
            ) from error

    def discard(self) -> None:
        """Delete the trials that this job used, now that they are sealed."""
        with contextlib.suppress(OSError):
            for name in self._used:
                (self._folder / name).unlink(missing_ok=True)
            self._folder.rmdir()  # unless it holds another job's

    def _file(self, request: TrialRequest) -> Path:
        instance, source = request.instance, request.source
        trial = [request.pack.digest, instance.task.id, instance.seed, request.seed, request.rungs]
        submission = digest(source) if isinstance(source, bytes) else None
        name = f"{digest(canonical([self._salt, submission, *trial]))[:32]}.zip"
        self._used.add(name)
        return self._folder / name
