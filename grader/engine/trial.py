"""What the engine is asked to grade, and what it answers."""

from dataclasses import dataclass, field
from pathlib import Path

from worldseal.checks import Score
from worldseal.grader.engine.feedback import feedback_on
from worldseal.grader.kinds import kind_of
from worldseal.grader.records import TrialFiles
from worldseal.grader.results import Attempt
from worldseal.grader.verdict import CheckResult, Fault, Status, Verdict, not_run
from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox.evidence import Environment, Evidence

OUR_FAULT = "the grader failed, not the submission"


@dataclass(frozen=True, slots=True)
class TrialRequest:
    """One submission on one task with one seed. `label` names it in progress lines.

    `source` is the submission or its file, or None for one that was past the size limit. `rungs`
    are the part of a rubric to score.
    """

    pack: Pack
    instance: TaskInstance
    source: bytes | Path | None
    seed: str = "1"
    rungs: tuple[str, ...] | None = None
    label: str = ""

    def files(
        self,
        verdict: Verdict,
        environment: Environment | None = None,
        evidence: Evidence | None = None,
    ) -> TrialFiles:
        """The trial as it is sealed. It has no submission if the file was never read."""
        return TrialFiles.build(
            pack=self.pack,
            instance=self.instance,
            submission=self.source if isinstance(self.source, bytes) else None,
            sealed_as=kind_of(self.pack).sealed_as,
            seed=self.seed,
            rungs=self.rungs,
            verdict=verdict,
            environment=environment,
            evidence=evidence,
        )

    def not_run(
        self, fault: Fault | None, *attempts: Attempt, reason: str | None = None
    ) -> "TrialResult":
        """Its result without evidence: blocked, or cancelled if nobody is at fault."""
        reason = reason or (OUR_FAULT if fault else "the run was stopped")
        return TrialResult(self.files(not_run(self.instance.task, fault, reason)), attempts)


@dataclass(frozen=True, repr=False)
class TrialResult:
    """A finished trial. Its `files`, frames included, are in memory until the result is dropped.

    `evidence_key` is what the evidence cache will list it under, once it is sealed.
    """

    files: TrialFiles
    attempts: tuple[Attempt, ...] = ()
    evidence_key: str | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return f"TrialResult(id={self.id!r}, status={self.status!r}, reward={self.reward!r})"

    @property
    def id(self) -> str:
        """The hash under which it is sealed."""
        return self.files.id

    @property
    def verdict(self) -> Verdict:
        """All that was decided."""
        return self.files.verdict

    @property
    def status(self) -> Status:
        """`accepted`, `rejected`, `blocked` or `cancelled`."""
        return self.verdict.status

    @property
    def fault(self) -> Fault | None:
        """Whose fault it is that it was not accepted."""
        return self.verdict.fault

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        """The result of each of the task's checks."""
        return self.verdict.checks

    @property
    def score(self) -> Score | None:
        """Its points, if the task gives any."""
        return self.verdict.score

    @property
    def reward(self) -> float | None:
        """From 0 to 1, or None if the trial says nothing about the submission."""
        return self.verdict.reward

    @property
    def feedback(self) -> str:
        """What failed, as plain text for a model or a person."""
        return feedback_on(self.verdict)


def error_text(error: object) -> str:
    """An error's message as valid Unicode, whatever file names are in it."""
    return str(error).encode(errors="replace").decode()
