"""What a snapshot says was graded. All of it is a claim until it is checked."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from worldseal.grader import verifier
from worldseal.grader.results import Grading, Row, Trial
from worldseal.snapshots import Snapshot, SnapshotError

CONFIGURATION = "operator/configuration.json"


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
    """A trial, its row, its `trial.json`, and the name of its pack."""

    snapshot: Snapshot
    row: Row
    trial: Trial
    subject: dict[str, Any]
    pack: str

    @property
    def key(self) -> Key:
        """Its submission's hash, task and seeds, and the rungs if only some were scored."""
        submission, rungs = self.subject.get("submission"), self.subject.get("rungs")
        return Key(
            None if submission is None else str(submission),
            self.pack,
            self.row.task,
            self.trial.seed,
            self.row.task_seed,
            tuple(map(str, rungs)) if isinstance(rungs, list) else None,
        )

    @property
    def label(self) -> str:
        """Its name for people."""
        drawn = "" if self.row.task_seed is None else f", task seed {self.row.task_seed}"
        pack = f"pack {self.row.pack}, " if self.row.pack else ""
        return f"{self.row.submission} ({pack}task {self.row.task}{drawn}, seed {self.trial.seed})"

    @property
    def decided(self) -> bool:
        """Whether it has a verdict on the submission: it was not cancelled, and we did not fail."""
        return (
            self.trial.status not in ("cancelled", "expired")
            and self.trial.fault != "infrastructure"
        )

    @property
    def drawn(self) -> bool:
        """Whether a browser ran it."""
        return bool(self.subject.get("environment"))

    @property
    def entry(self) -> str:
        """The folder of its entry."""
        return f"entries/{self.row.entry}"

    def files(self) -> dict[str, bytes]:
        """Its files, by their bare names."""
        return self.snapshot.read_folder(self.trial.folder)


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
    for row, trial in ((each, one) for each in grading.results for one in each.trials):
        subject = json_object(grading.files, f"{trial.folder}/trial.json")
        claim = subject.get("pack")
        name = str(claim.get("name")) if isinstance(claim, dict) else ""
        # One that names a pack which the header lacks is held to the first, and differs from it.
        pack = name if name in packs else next(iter(packs))
        found.append(SealedTrial(grading.files, row, trial, subject, pack))
    return found


def json_object(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """A sealed JSON file that must hold an object."""
    if not isinstance(value := snapshot.json(path), dict):
        raise SnapshotError(f"{path} does not hold a JSON object")
    return value


def installed_verifier() -> Release:
    """The verifier that is running."""
    return Release("worldseal", **verifier.identity())


def releases(snapshot: Snapshot) -> tuple[Release, dict[str, Release]]:
    """The verifier that the header names, and its packs by their names."""
    header = snapshot.header
    try:
        by = header["verifier"]
        made_by = Release("worldseal", str(by["version"]), str(by["digest"]))
        packs = [
            Release(str(p["name"]), str(p["version"]), str(p["digest"])) for p in header["packs"]
        ]
    except (LookupError, TypeError) as error:
        raise SnapshotError("header.json does not name a verifier and its packs") from error
    named = {pack.name: pack for pack in packs}
    if not named or len(named) != len(set(packs)):
        raise SnapshotError("header.json names no pack, or two versions of one")
    return made_by, named
