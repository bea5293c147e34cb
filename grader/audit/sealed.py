"""What a snapshot says was graded, and with what. All of it is a claim until it is checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from worldseal.grader import verifier
from worldseal.grader.errors import UsageError
from worldseal.grader.results import Grading, Row, Trial
from worldseal.packs import BUILT_IN, Pack, load_pack, pack_from_files
from worldseal.snapshots import Snapshot, SnapshotError

CONFIGURATION = "operator/configuration.json"


class Key(NamedTuple):
    """What makes two trials the same trial under two verifiers."""

    submission: str | None
    task: str
    seed: str
    task_seed: str | None
    rungs: tuple[str, ...] | None


@dataclass(frozen=True)
class SealedTrial:
    """A trial, its row, and its `trial.json`."""

    row: Row
    trial: Trial
    subject: dict[str, Any]

    @property
    def key(self) -> Key:
        """Its submission's hash, task and seeds, and the rungs if only some were scored."""
        submission, rungs = self.subject.get("submission"), self.subject.get("rungs")
        return Key(
            None if submission is None else str(submission),
            self.row.task,
            self.trial.seed,
            self.row.task_seed,
            tuple(map(str, rungs)) if isinstance(rungs, list) else None,
        )

    @property
    def label(self) -> str:
        """Its name for people."""
        drawn = "" if self.row.task_seed is None else f", task seed {self.row.task_seed}"
        return f"{self.row.submission} (task {self.row.task}{drawn}, seed {self.trial.seed})"

    @property
    def decided(self) -> bool:
        """Whether it has a verdict on the submission: it was not cancelled, and we did not fail."""
        return self.trial.status != "cancelled" and self.trial.fault != "infrastructure"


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
    return [
        SealedTrial(row, trial, json_object(grading.files, f"{trial.folder}/trial.json"))
        for row in grading.results
        for trial in row.trials
    ]


def json_object(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """A sealed JSON file that must hold an object."""
    if not isinstance(value := snapshot.json(path), dict):
        raise SnapshotError(f"{path} does not hold a JSON object")
    return value


def installed_verifier() -> Release:
    """The verifier that is running."""
    return Release("worldseal", **verifier.identity())


def releases(snapshot: Snapshot) -> tuple[Release, Release]:
    """The verifier and the pack that the header names."""
    try:
        by, (pack,) = snapshot.header["verifier"], snapshot.header["packs"]
        return (
            Release("worldseal", str(by["version"]), str(by["digest"])),
            Release(str(pack["name"]), str(pack["version"]), str(pack["digest"])),
        )
    except (LookupError, TypeError, ValueError) as error:
        raise SnapshotError("header.json does not name one verifier and one pack") from error


def sealed_pack(snapshot: Snapshot) -> Pack | None:
    """The pack in the operator's part, unless that is withheld. Raises PackError."""
    if "operator" in snapshot.withheld:
        return None
    try:
        names = json_object(snapshot, CONFIGURATION)["pack_files"]
        files = {name: snapshot.read(f"operator/{file}").decode() for name, file in names.items()}
    except (LookupError, AttributeError, ValueError) as error:
        raise SnapshotError(f"{CONFIGURATION} does not lead to the pack's files") from error
    return pack_from_files(files)


def graded_pack(snapshot: Snapshot, given: str | Path | None) -> Pack:
    """The pack as it was: the one given, else the sealed one, else the built-in of its name."""
    pack = sealed_pack(snapshot) if given is None else None
    return pack or current_pack(snapshot, given)


def current_pack(snapshot: Snapshot, given: str | Path | None) -> Pack:
    """The pack as it is now: the one given, else the built-in of its name, else the sealed one."""
    _, named = releases(snapshot)
    if given is not None or named.name in BUILT_IN:
        return load_pack(named.name if given is None else given)
    if pack := sealed_pack(snapshot):
        return pack
    raise UsageError(f"the pack {named} is withheld and is not built in; give it with --pack DIR")
