"""The shapes of the sealed JSON files, from which `snapshots/schemas/` is written.

After a change to any of them, run `python -m worldseal.grader.audit.schemas`.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, RootModel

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


class Header(Model):
    """The public part. `partial` means that some score lacks a rung."""

    format: Literal[1]
    kind: Literal["grading"]
    parent: Hash | None
    partial: bool = False
    verifier: DescribedVerifier
    packs: list[Pack]
    seed_commitment: Hash | None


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


class Configuration(Model):
    """How the grading was run. `pack_files` leads from a pack's file to its sealed name."""

    seeds: list[Seed]
    task_seeds: list[Seed] = Field(default_factory=list)
    jobs: int
    sandbox: str
    rasteriser: str
    fresh: bool = False
    test: list[str] | None = None
    split: str | None = None
    runtime: dict[str, Any] | None = None
    sealed_at: str
    machine: dict[str, Any]
    environment: Environment | None
    limits: Limits
    pack_files: dict[str, str]
    tasks: list[ConfiguredTask]
    task_ids: list[str] | None = None
    scopes: list[Scope] = Field(default_factory=list)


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


def render() -> dict[str, bytes]:
    """The text of each schema, by the name of the sealed file that it describes."""
    models = (Board, Configuration, Entry, Evidence, Header, Plan, Prompt, Trial, Verdict)
    named = {model.__name__.lower(): model for model in models} | {"seeds": SeedSet}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    documents = {n: dialect | m.model_json_schema(mode="serialization") for n, m in named.items()}
    return {
        name: f"{json.dumps(_open(one), indent=1)}\n".encode() for name, one in documents.items()
    }


def _open(schema: Any) -> Any:
    """The schema, allowing the keys that later releases may add."""
    if isinstance(schema, dict):
        closed = ("additionalProperties", False)
        return {key: _open(value) for key, value in schema.items() if (key, value) != closed}
    return schema


if __name__ == "__main__":
    for name, text in render().items():
        Path(schemas.__file__).with_name(name + schemas.SUFFIX).write_bytes(text)
