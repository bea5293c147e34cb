"""The run file, `run.toml`: its model, and reading it."""

import os
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from worldseal.grader.errors import UsageError
from worldseal.grader.lanes.route import ConfigModel, Name, Route
from worldseal.grader.pipeline import MAX_TRIALS
from worldseal.grader.text import as_usage, read_text
from worldseal.packs.model import explain
from worldseal.packs.notation import parse_toml
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

MAX_LANES = 100
BUILT_IN_LABEL = "built-in reference solutions and near misses, not a model"


class Retry(ConfigModel):
    """What a model may do about a reply that fails. With no `rounds` it has one shot.

    `feedback` is what it is told: its load errors alone, or also the checks that it failed.
    """

    rounds: int = Field(default=0, ge=0, le=20)
    mode: Literal["rewrite", "patch"] = "rewrite"
    # Not dumped at its default, so the configurations of release 0.1 keep their digests.
    feedback: Literal["load-errors", "checks"] = Field(
        default="load-errors", exclude_if=lambda feedback: feedback == "load-errors"
    )
    edits: int = Field(default=8, ge=1, le=50)
    continuations: int = Field(default=0, ge=0, le=20)
    pass_at_k: bool = False

    @model_validator(mode="before")
    @classmethod
    def _follow_rounds(cls, stated: Any) -> Any:
        if isinstance(stated, dict) and stated.get("rounds"):
            return {"continuations": 2, "pass_at_k": True, **stated}
        return stated


class ModelLane(Route):
    """A model that is asked, under the run's retry policy or its own."""

    retry: Retry = Retry()


class FolderLane(ConfigModel):
    """A folder of existing submissions. `model` is what made them, according to the user."""

    name: Name
    folder: str = Field(pattern=r"^[^\x00]+$")
    model: Name | None = None


class BuiltInLane(ConfigModel):
    """The packs' own reference solutions, their near misses, or with `true` some of each."""

    name: Name
    built_in: Literal[True, "solutions", "near-misses"]


AnyLane = ModelLane | FolderLane | BuiltInLane


class RunFile(ConfigModel):
    """The whole file. Paths in it are relative to its own folder."""

    packs: tuple[str, ...] = Field(min_length=1)
    tasks: tuple[str, ...] | None = Field(default=None, min_length=1)
    trials: int = Field(default=3, ge=1, le=MAX_TRIALS, strict=True)
    seed: int = Field(default=1, ge=0, le=10**15)
    task_seed: int | str | None = None
    seeds: str | None = Field(default=None, pattern=r"^[^\x00]+$")
    budget_s: float | None = Field(default=None, gt=0, le=10**8)
    grace_s: float = Field(default=20, ge=0, le=86400)
    jobs: int | None = Field(default=None, ge=1, le=1024)
    sandbox: Kind = "auto"
    rasteriser: Rasteriser = "llvmpipe"
    retry: Retry = Retry()
    lanes: tuple[AnyLane, ...] = ()

    @field_validator("packs", "tasks", mode="before")
    @classmethod
    def _one_is_a_list(cls, stated: object) -> object:
        return [stated] if isinstance(stated, str) else stated

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        if self.seeds and self.task_seed is not None:
            raise ValueError("give task_seed or seeds, not both")
        return self


def read_run(file: Path, **overrides: object) -> RunFile:
    """Read a run file, and apply the overrides that are not None. Raises UsageError."""
    if not os.path.lexists(file):
        raise UsageError(f"there is no file {file}; `worldseal run --init` writes one")
    with as_usage():
        stated = parse_toml(read_text(file, "run file"), str(file))
    lanes, shared = stated.pop("lanes", []), stated.pop("every_lane", {})
    stated |= {name: value for name, value in overrides.items() if value is not None}
    try:
        run = RunFile.model_validate(stated)
    except ValidationError as error:
        raise UsageError(f"{file}: {_explain(error, RunFile)}") from error
    if not (isinstance(lanes, list) and 0 < len(lanes) <= MAX_LANES):
        raise UsageError(f"{file} needs 1 to {MAX_LANES} tables headed [[lanes]]")
    if not isinstance(shared, dict):
        raise UsageError(f"{file}: every_lane must be one table, headed [every_lane]")
    shared = {"retry": stated.get("retry", {}), **shared}
    made = [_lane(lane, shared, f"{file}, lane {n}") for n, lane in enumerate(lanes, 1)]
    for name, count in Counter(lane.name for lane in made).items():
        if count > 1:
            raise UsageError(f"{file}: {count} lanes are called {name}")
    return run.model_copy(update={"lanes": tuple(made)})


def _lane(stated: object, shared: dict[str, Any], where: str) -> AnyLane:
    if not isinstance(stated, dict) or not {"model", "folder", "built_in"} & {*stated, *shared}:
        raise UsageError(f"{where}: a lane needs one of model, folder and built_in")
    kind: type[AnyLane] = BuiltInLane if "built_in" in stated else FolderLane
    if not {"folder", "built_in"} & set(stated):
        tables = {
            name: shared[name] | stated[name]
            for name in ("settings", "retry")
            if isinstance(shared.get(name), dict) and isinstance(stated.get(name), dict)
        }
        kind, stated = ModelLane, shared | stated | tables
    try:
        return kind.model_validate(stated)
    except ValidationError as error:
        raise UsageError(f"{where}: {_explain(error, kind)}") from error


def _explain(error: ValidationError, table: type[ConfigModel]) -> str:
    text = explain(error).replace("Extra inputs are not permitted", "no such key")
    unknown = [item["loc"] for item in error.errors() if item["type"] == "extra_forbidden"]
    if not unknown:
        return text
    inner = table.model_fields[str(unknown[0][0])].default if len(unknown[0]) > 1 else None
    known = (type(inner) if isinstance(inner, ConfigModel) else table).model_fields
    return f"{text} (the keys are {', '.join(known)})"


def write_example(file: Path) -> None:
    """Write a commented run file that works as it is. An existing file is never replaced."""
    try:
        with file.open("xb") as stream:
            stream.write((files(__package__) / "run.toml").read_bytes())
    except FileExistsError as error:
        raise UsageError(f"{file} exists; name another file") from error
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from error
