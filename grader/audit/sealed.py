"""What a snapshot says was graded. All of it is a claim until it is checked."""

from dataclasses import dataclass
from typing import NamedTuple

from worldseal.grader import verifier
from worldseal.grader.records import TrialFiles, read_header
from worldseal.grader.records.model import Subject
from worldseal.grader.results import Grading, Row, Trial
from worldseal.snapshots import Snapshot, SnapshotError


class Key(NamedTuple):
    """What makes two trials the same trial under two verifiers."""

    submission: str | None
    pack: str
    task: str
    seed: str
    task_seed: str | None
    rungs: tuple[str, ...] | None


@dataclass(frozen=True)
class SealedTrial:
    """A trial, its row, what it says was graded, and the name of its pack."""

    snapshot: Snapshot
    row: Row
    trial: Trial
    subject: Subject
    pack: str

    @property
    def key(self) -> Key:
        """Its submission's hash, task and seeds, and the rungs if only some were scored."""
        subject, row = self.subject, self.row
        seeds = (self.trial.seed, row.task_seed)
        return Key(subject.submission, self.pack, row.task, *seeds, subject.rungs)

    @property
    def label(self) -> str:
        """Its name for people."""
        drawn = "" if self.row.task_seed is None else f", task seed {self.row.task_seed}"
        pack = f"pack {self.row.pack}, " if self.row.pack else ""
        return f"{self.row.submission} ({pack}task {self.row.task}{drawn}, seed {self.trial.seed})"

    @property
    def decided(self) -> bool:
        """Whether it has a verdict on the submission: it was not cancelled, and we did not fail."""
        return self.trial.status != "cancelled" and self.trial.fault != "infrastructure"

    @property
    def drawn(self) -> bool:
        """Whether a browser ran it."""
        return self.subject.environment is not None

    @property
    def record(self) -> TrialFiles:
        """Its files, each read when it is needed."""
        return TrialFiles.sealed(self.snapshot, self.trial.folder)


@dataclass(frozen=True)
class Release:
    """A verifier or a pack, at one version."""

    name: str
    version: str
    digest: str

    def __str__(self) -> str:
        return f"{self.name} {self.version} (digest {self.digest[:12]})"


def sealed_trials(grading: Grading) -> list[SealedTrial]:
    """Every trial that is not withheld."""
    _, packs = releases(grading.files)
    found = []
    for row, trial in ((r, t) for r in grading.results for t in r.trials):
        subject = TrialFiles.sealed(grading.files, trial.folder).subject
        # If the header lacks the trial's pack, the first is used, and a recheck reports it.
        pack = subject.pack.name if subject.pack.name in packs else next(iter(packs))
        found.append(SealedTrial(grading.files, row, trial, subject, pack))
    return found


def installed_verifier() -> Release:
    """The verifier that is running."""
    return Release("worldseal", **verifier.identity())


def releases(snapshot: Snapshot) -> tuple[Release, dict[str, Release]]:
    """The verifier that the header names, and its packs by their names."""
    header = read_header(snapshot)
    packs = [Release(pack.name, pack.version, pack.digest) for pack in header.packs]
    named = {pack.name: pack for pack in packs}
    if not named or len(named) != len(set(packs)):
        raise SnapshotError("the header names no pack, or two versions of one")
    return Release("worldseal", header.verifier.version, header.verifier.digest), named
