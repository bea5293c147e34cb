"""One trial's files: how they are laid out, and the only place where they are parsed."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from worldseal.grader import verifier
from worldseal.grader.records.model import Message, PackIdentity, Prompt, Subject, Verifier
from worldseal.grader.verdict import Verdict
from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox.evidence import Environment, Evidence
from worldseal.snapshots import Snapshot, SnapshotError, canonical, digest, manifest
from worldseal.snapshots.layout import EVIDENCE, PLAN, PROMPT, SUBJECT, VERDICT

_M = TypeVar("_M", bound=BaseModel)


class DamagedTrial(SnapshotError):
    """One of a trial's files is missing, or is not what this release can read."""


class TrialFiles:
    """A trial's `files`, by their bare names. Each is parsed when it is first asked for.

    Nothing in them varies between two runs of one trial. Reading raises DamagedTrial.
    """

    def __init__(self, files: Mapping[str, bytes], folder: str = "the trial") -> None:
        self.files = files
        self._folder = folder

    @classmethod
    def build(
        cls,
        *,
        pack: Pack,
        instance: TaskInstance,
        submission: bytes | None,
        sealed_as: str,
        seed: str,
        verdict: Verdict,
        rungs: Sequence[str] | None = None,
        environment: Environment | None = None,
        evidence: Evidence | None = None,
    ) -> Self:
        """Lay out a finished trial. `sealed_as` is `submission` with the suffix of its kind."""
        subject = Subject(
            submission=None if submission is None else digest(submission),
            pack=PackIdentity(**pack.identity()),
            task=instance.task.id,
            seed=seed,
            task_seed=instance.seed,
            rungs=tuple(rungs) if rungs else None,
            verifier=Verifier(**verifier.identity()),
            environment=environment,
        )
        files = {SUBJECT: subject.as_bytes(), VERDICT: canonical(verdict.model_dump())}
        if submission is not None:
            files[sealed_as] = submission
        if instance.seed is not None:
            files[PROMPT] = canonical(Prompt.model_validate(instance.messages).model_dump())
        if evidence:
            files |= {EVIDENCE: canonical(evidence.model_dump()), **evidence.pictures}
            if evidence.plan is not None:
                files[PLAN] = canonical(evidence.plan)
        return cls(files)

    @classmethod
    def sealed(cls, snapshot: Snapshot, folder: str) -> Self:
        """The trial in this folder of a snapshot. A file is read only when it is needed."""
        return cls(snapshot.folder(folder), folder)

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, bytes], str]]:
        return type(self), (dict(self.files), self._folder)

    @cached_property
    def id(self) -> str:
        """The trial's id: the hash of the list of its files."""
        return digest(manifest.render({name: digest(data) for name, data in self.files.items()}))

    @cached_property
    def subject(self) -> Subject:
        """What was graded, and with what."""
        return self._parse(SUBJECT, Subject)

    @cached_property
    def verdict(self) -> Verdict:
        """What was decided."""
        return self._parse(VERDICT, Verdict)

    @property
    def has_evidence(self) -> bool:
        """Whether any evidence was collected."""
        return EVIDENCE in self.files

    @property
    def picture_names(self) -> list[str]:
        """The names of its frames and other pictures."""
        return [name for name in self.files if name.endswith(".png")]

    @property
    def evidence(self) -> Evidence | None:
        """The evidence with its pictures, less its `plan`. It is large, so it is not cached."""
        if not self.has_evidence:
            return None
        pictures = {name: self.files[name] for name in self.picture_names}
        return self._parse(EVIDENCE, Evidence).model_copy(update={"pictures": pictures})

    @property
    def prompt(self) -> list[Message] | None:
        """What was asked. It is sealed only for a task whose numbers were drawn from a seed."""
        return self._parse(PROMPT, Prompt).root if PROMPT in self.files else None

    @property
    def submission_name(self) -> str | None:
        """The name of the submission's file; None if it was too large, or was never read."""
        return min((name for name in self.files if name.startswith("submission.")), default=None)

    @property
    def submission(self) -> bytes | None:
        """The bytes that were graded."""
        name = self.submission_name
        return None if name is None else self.files[name]

    def _parse(self, name: str, model: type[_M]) -> _M:
        if name not in self.files:
            raise DamagedTrial(f"{self._folder} has no {name}")
        try:
            return model.model_validate(json.loads(self.files[name]))
        except (ValueError, RecursionError) as error:
            why = first_problem(error)
            raise DamagedTrial(f"cannot read {name} of {self._folder}: {why}") from error


def first_problem(error: Exception) -> str:
    """One line on why a file does not fit its model."""
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return f"{'.'.join(map(str, problem['loc'])) or 'the whole file'}: {problem['msg']}"
    return "it is not JSON"
