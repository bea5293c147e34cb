"""The JSON files of a grading. Their docstrings are the descriptions in the shipped schemas."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, RootModel

from worldseal.grader.results import Attempt, Generation, Lane
from worldseal.grader.statistics import Scope, Statistics
from worldseal.grader.verdict import Status
from worldseal.sandbox.base import Model
from worldseal.sandbox.evidence import Environment, Limits
from worldseal.sandbox.shots import Shots
from worldseal.snapshots import canonical

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Seed = Annotated[str, Field(pattern=r"^-?[0-9]+$", max_length=4000)]  # int() reads no more
RunEnding = Literal["completed", "cancelled", "expired"]


def _omitted_if_none() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Record(Model):
    """A sealed JSON object. Keys that a later release added are kept."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra=lambda schema: schema.pop("additionalProperties")
    )

    def as_json(self) -> dict[str, Any]:
        """The object as it is sealed: without the fields that were never given a value."""
        unset = type(self).model_fields.keys() - self.model_fields_set
        return self.model_dump(mode="json", by_alias=True, exclude=unset)

    def as_bytes(self) -> bytes:
        """The sealed file."""
        return canonical(self.as_json())


class Verifier(Record):
    """The version of Worldseal, and a digest over all in it that can change a verdict."""

    version: str
    digest: Hash


class DescribedVerifier(Verifier):
    """`capture` is a digest of the code that collects evidence; `libraries` are versions."""

    capture: Hash | None = _omitted_if_none()
    parts: dict[str, Hash] | None = _omitted_if_none()
    libraries: dict[str, str] | None = _omitted_if_none()


class PackIdentity(Record):
    """A pack's name, version and digest."""

    name: str
    version: str
    digest: Hash


class PackRules(PackIdentity):
    """The files of this pack that decide, by their names, without its solutions."""

    files: dict[str, str]


class Rules(Record):
    """What decides the verdicts: each pack's prompts, checks and limits."""

    packs: list[PackRules]


class RunStatus(Record):
    """How a run ended."""

    status: RunEnding


class Header(Record):
    """The public part. `partial` means that some score lacks a rung.

    `entries` is the number of parties, and `rules` the hash of `rules.json`. `held_out`, `rubric`
    and `judged_with` are those of opinions.
    """

    format: Literal[1]
    kind: Literal["grading", "opinions", "reply"]
    parent: Hash | None
    verifier: DescribedVerifier
    packs: list[PackIdentity]
    seed_commitment: Hash | None
    partial: bool = False
    run: RunStatus | None = _omitted_if_none()
    entries: int | None = _omitted_if_none()
    rules: Hash | None = _omitted_if_none()
    held_out: bool = False
    rubric: dict[str, str] | None = None
    judged_with: str | None = None


class BoardRow(Record):
    """One submission on one task. `scores` has a total for each trial; the others count trials."""

    submission: str
    entry: int
    pack: str | None = _omitted_if_none()
    task: str
    status: Status
    trials: dict[Status, int]
    valid: int = 0
    false_successes: int = 0
    violations: dict[str, int] = Field(default_factory=dict)
    scores: list[float | None] = Field(default_factory=list)


class Board(Record):
    """The result table. `counts` are of rows."""

    sandbox: str | None
    counts: dict[Status, int]
    rows: list[BoardRow]
    statistics: Statistics | None = _omitted_if_none()


class ConfiguredTask(Record):
    """A task's shots, and each of its checks' parameters with the defaults filled in."""

    id: str
    shots: Shots
    checks: dict[str, dict[str, Any]]


class ConfiguredPack(Record):
    """A pack as it was used. `pack_files` leads from each of its files to the sealed name."""

    limits: Limits
    split: str | None = None
    runtime: dict[str, Any] | None = None
    pack_files: dict[str, str]
    tasks: list[ConfiguredTask]


class NamedPack(ConfiguredPack):
    """One of several packs."""

    name: str


class Settings(Record):
    """What was asked for. `run`, `status` and `retries_allowed` are those of `worldseal run`."""

    jobs: int
    sandbox: str
    rasteriser: str
    fresh: bool = False
    test: list[str] | None = None
    task_ids: list[str] | None = None
    run: dict[str, Any] | None = None
    status: RunEnding | None = None
    retries_allowed: bool = False


class Configuration(Settings, ConfiguredPack):
    """How the grading was run, and its first pack. `run` is the file that a run was made from.

    Outside a run every row has all the `seeds`, unless `seeds_vary`.
    """

    seeds: list[Seed]
    seeds_vary: bool | None = _omitted_if_none()
    task_seeds: list[Seed] = Field(default_factory=list)
    sealed_at: str
    machine: dict[str, Any]
    environment: Environment | None
    scopes: list[Scope] = Field(default_factory=list)
    packs: list[NamedPack] | None = _omitted_if_none()

    @property
    def used_packs(self) -> Sequence[ConfiguredPack]:
        """Every pack, in the order of the header's."""
        return self.packs or [self]


class EntryTrial(Model):
    """A trial in the entry's folder `trials`, and each attempt at it."""

    id: Hash
    seed: Seed
    attempts: tuple[Attempt, ...]
    generation: Generation | None = _omitted_if_none()


class EntryRow(Model):
    """One submission on one task."""

    source: str
    pack: str | None = _omitted_if_none()
    task: str
    task_seed: Seed | None = None
    status: Status
    trials: list[EntryTrial] = Field(min_length=1)


class PlannedRows(Model):
    """So many `rows` on one task and task seed, each with a trial for each of these page seeds."""

    pack: str | None = _omitted_if_none()
    task: str
    task_seed: Seed | None = None
    seeds: tuple[Seed, ...]
    rows: int


class Entry(Record):
    """One party's rows, the rows that were `planned` for it, and the machine that graded them."""

    name: str
    lane: Lane | None = _omitted_if_none()
    machine: dict[str, Any]
    planned: list[PlannedRows] | None = _omitted_if_none()
    rows: list[EntryRow]


class Subject(Record):
    """What was graded, and with what. `rungs` are the part of a rubric that was scored."""

    submission: Hash | None
    pack: PackIdentity
    task: str
    seed: Seed
    task_seed: Seed | None = None
    rungs: tuple[str, ...] | None = _omitted_if_none()
    verifier: Verifier
    environment: Environment | None


class Message(Record):
    """One message to the model that wrote a submission."""

    role: str
    content: str


class Prompt(RootModel[list[Message]]):
    """What was asked."""


class Plan(RootModel[dict[str, Any]]):
    """A plan in its normal form. The schema of its artifact type gives the rest."""
