"""Writes `snapshots/schemas/` from the shapes of the sealed JSON files. Run by `make schemas`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, RootModel

from worldseal.grader.judges.panel import Panel
from worldseal.grader.judges.records import (
    Contender,
    Judgment,
    PersonRating,
    Seat,
    Skipped,
    Testimony,
)
from worldseal.grader.lanes import Reply
from worldseal.grader.report.replies import SealedReply
from worldseal.grader.results import Attempt, Generation, Lane
from worldseal.grader.seeds import SeedSet
from worldseal.grader.statistics import Scope, Statistics
from worldseal.grader.verdict import Status, Verdict
from worldseal.sandbox.evidence import Environment, Evidence, Limits, Model
from worldseal.sandbox.shots import Shots
from worldseal.snapshots import schemas

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Seed = Annotated[str, Field(pattern=r"^-?[0-9]+$")]


class Verifier(Model):
    """The version of Worldseal, and a digest over all in it that can change a verdict."""

    version: str
    digest: Hash


class DescribedVerifier(Verifier):
    """`capture` is a digest of the code that collects evidence; `libraries` are versions."""

    capture: Hash | None = None
    parts: dict[str, Hash] = Field(default_factory=dict)
    libraries: dict[str, str] = Field(default_factory=dict)


class Pack(Model):
    """A pack's name, version and digest."""

    name: str
    version: str
    digest: Hash


class RunStatus(Model):
    """How a run ended."""

    status: Literal["completed", "cancelled", "expired"]


class Header(Model):
    """The public part. `partial` means that some score lacks a rung.

    `held_out`, `rubric` and `judged_with` are those of opinions.
    """

    format: Literal[1]
    kind: Literal["grading", "opinions", "reply"]
    parent: Hash | None
    verifier: DescribedVerifier
    packs: list[Pack]
    seed_commitment: Hash | None
    partial: bool = False
    run: RunStatus | None = None
    held_out: bool = False
    rubric: dict[str, str] | None = None
    judged_with: str | None = None


class BoardRow(Model):
    """One submission on one task. `scores` has a total for each trial; the others count trials."""

    submission: str
    entry: int
    pack: str | None = None
    task: str
    status: Status
    trials: dict[Status, int]
    valid: int = 0
    false_successes: int = 0
    violations: dict[str, int] = Field(default_factory=dict)
    scores: list[float | None] = Field(default_factory=list)


class Board(Model):
    """The result table. `counts` are of rows."""

    sandbox: str | None
    counts: dict[Status, int]
    rows: list[BoardRow]
    statistics: Statistics | None = None


class ConfiguredTask(Model):
    """A task's shots, and each of its checks' parameters with the defaults filled in."""

    id: str
    shots: Shots
    checks: dict[str, dict[str, Any]]


class ConfiguredPack(Model):
    """A pack as it was used. `pack_files` leads from each of its files to the sealed name."""

    limits: Limits
    split: str | None = None
    runtime: dict[str, Any] | None = None
    pack_files: dict[str, str]
    tasks: list[ConfiguredTask]


class NamedPack(ConfiguredPack):
    """One of several packs."""

    name: str


class Configuration(ConfiguredPack):
    """How the grading was run, and its first pack. `run` is the file that a run was made from."""

    seeds: list[Seed]
    task_seeds: list[Seed] = Field(default_factory=list)
    jobs: int
    sandbox: str
    rasteriser: str
    fresh: bool = False
    test: list[str] | None = None
    sealed_at: str
    machine: dict[str, Any]
    environment: Environment | None
    task_ids: list[str] | None = None
    scopes: list[Scope] = Field(default_factory=list)
    packs: list[NamedPack] | None = None
    run: dict[str, Any] | None = None
    status: Literal["completed", "cancelled", "expired"] | None = None
    retries_allowed: bool = False


class EntryTrial(Model):
    """A trial in the entry's folder `trials`, and each attempt at it."""

    id: Hash
    seed: Seed
    attempts: list[Attempt]
    generation: Generation | None = None


class EntryRow(Model):
    """One submission on one task."""

    source: str
    pack: str | None = None
    task: str
    task_seed: Seed | None = None
    status: Status
    trials: list[EntryTrial] = Field(min_length=1)


class Entry(Model):
    """One party's rows, and the machine that graded them."""

    name: str
    lane: Lane | None = None
    machine: dict[str, Any]
    rows: list[EntryRow]


class Trial(Model):
    """What was graded, and with what. `rungs` are the part of a rubric that was scored."""

    submission: Hash | None
    pack: Pack
    task: str
    seed: Seed
    task_seed: Seed | None = None
    rungs: list[str] | None = None
    verifier: Verifier
    environment: Environment | None


class Message(Model):
    """One message to the model that wrote a submission."""

    role: str
    content: str


class Prompt(RootModel[list[Message]]):
    """What was asked."""


class Plan(RootModel[dict[str, Any]]):
    """A plan in its normal form. The schema of its artifact type gives the rest."""


class JudgedContender(Contender):
    """One party on one task, with the means of its ratings."""

    mean: float | None
    dimensions: dict[str, float | None]
    means_by_judge: dict[str, float | None] = Field(alias="by_judge")


class OpinionsEntry(Model):
    """What the judges said of one party."""

    name: str
    contenders: list[JudgedContender]
    witnesses: list[Testimony]


class Opinions(Model):
    """The judges' means and diagnostics, whose tables docs/judges.md explains."""

    sealed_at: str
    dimensions: list[dict[str, str]]
    max: int
    judgments: dict[str, int]
    judges: list[dict[str, Any]]
    standings: list[dict[str, Any]]
    skipped: list[Skipped]
    diagnostics: dict[str, Any]
    people: dict[str, Any] | None
    warnings: list[str]


class Sitting(Model):
    """Who judged, what could not be judged, and the ratings of people."""

    judges: list[Seat]
    skipped: list[Skipped]
    people: list[PersonRating]


class RawReply(Reply):
    """One answer of a model in a run. Its text is in the `.txt` file of the same name."""

    text: str = Field(default="", exclude=True)
    said: list[str]


MODELS: dict[str, type[BaseModel]] = {
    "board": Board,
    "configuration": Configuration,
    "entry": Entry,
    "evidence": Evidence,
    "header": Header,
    "judgment": Judgment,
    "opinions": Opinions,
    "opinions-entry": OpinionsEntry,
    "panel": Panel,
    "plan": Plan,
    "prompt": Prompt,
    "reply": RawReply,
    "reply-entry": SealedReply,
    "seeds": SeedSet,
    "sitting": Sitting,
    "trial": Trial,
    "verdict": Verdict,
}


def _open(schema: Any) -> Any:
    """The schema, allowing the keys that later releases may add."""
    if isinstance(schema, dict):
        closed = ("additionalProperties", False)
        return {key: _open(value) for key, value in schema.items() if (key, value) != closed}
    return schema


if __name__ == "__main__":
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    for name, model in MODELS.items():
        schema = _open(dialect | model.model_json_schema(mode="serialization"))
        file = Path(schemas.__file__).with_name(name + schemas.SUFFIX)
        file.write_text(f"{json.dumps(schema, indent=1)}\n")
