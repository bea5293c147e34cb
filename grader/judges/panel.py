"""The panel file: its model, and reading it."""

from collections import Counter
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from worldseal.grader.errors import UsageError
from worldseal.grader.judges.families import family_of
from worldseal.grader.judges.records import JudgeInfo
from worldseal.grader.lanes import Route
from worldseal.grader.lanes.route import ConfigModel, Name
from worldseal.grader.text import as_usage, read_text
from worldseal.packs.model import explain
from worldseal.packs.notation import parse_yaml

MAX_SOURCE_CHARS = 2_000_000
# YAML reads `name: 4` as a number.
_NUMBERS_ARE_NAMES = ConfigDict(coerce_numbers_to_str=True)


class Judge(Route):
    """A lane to a model. One without `vision` is never sent a frame."""

    model_config = _NUMBERS_ARE_NAMES

    vision: bool = True

    def info(self) -> JudgeInfo:
        """How the board describes this judge."""
        model = self.upstream or self.model
        family = family_of(self.upstream_model, self.family)
        return JudgeInfo(name=self.name, model=model, family=family, effort=self.effort)


class Author(ConfigModel):
    """The model that wrote an entry's submissions, for when the entry's name does not say."""

    model: Name | None = None
    family: Name | None = None


class Witnesses(ConfigModel):
    """Which judge reads the source, which sees the frames, and the agent's limit of tool calls."""

    model_config = _NUMBERS_ARE_NAMES

    source: Name | None = None
    frames: Name | None = None
    agent_steps: int = Field(default=8, ge=0, le=50)


class DisplaySettings(ConfigModel):
    """How contenders are shown, to judges or to people."""

    model_config = _NUMBERS_ARE_NAMES

    rubric: str | None = None
    contenders: dict[Name, Author] = Field(default_factory=dict)
    hide: tuple[Name, ...] = ()
    frames: int | None = Field(default=None, ge=1, le=16)
    frame_width: int | None = Field(default=None, ge=32, le=4096)
    max_source_chars: int = Field(default=100_000, ge=100, le=MAX_SOURCE_CHARS)


class Panel(DisplaySettings):
    """The whole file. docs/judges.md describes each key."""

    judges: tuple[Judge, ...] = Field(min_length=1, max_length=32)
    seed: int = Field(default=1, ge=0, lt=2**53)
    batch_size: int = Field(default=4, ge=1, le=26)
    repeats: int = Field(default=2, ge=1, le=20)
    wordings: int = Field(default=2, ge=1, le=10)
    attempts: int = Field(default=3, ge=1, le=10)
    witnesses: Witnesses | None = Witnesses()

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, stated: Any) -> Any:
        stated = {"judges": stated} if isinstance(stated, list) else stated
        if not isinstance(stated, dict):
            raise ValueError("it must have a list `judges`, each with a name and a model")
        if isinstance(wanted := stated.get("witnesses"), bool):
            return {**stated, "witnesses": {} if wanted else None}
        return stated

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, count in Counter(judge.name for judge in self.judges).items():
            if count > 1:
                raise ValueError(f"{count} judges are called {name}")
        vision = {judge.name: judge.vision for judge in self.judges}
        chosen = self.witnesses or Witnesses()
        for name in filter(None, (chosen.source, chosen.frames)):
            if name not in vision:
                raise ValueError(f"the witness {name} is not one of the judges")
        if chosen.frames and not vision[chosen.frames]:
            raise ValueError(f"{chosen.frames} has no vision, so it cannot witness the frames")
        return self

    def witness_pair(self) -> tuple[Judge, Judge | None]:
        """The judge who reads the source and the one who sees the frames; different if possible."""
        chosen = self.witnesses or Witnesses()
        named = {judge.name: judge for judge in self.judges}
        sighted = [judge for judge in self.judges if judge.vision]
        others = [
            judge for judge in sighted if judge.name != (chosen.source or self.judges[0].name)
        ]
        viewer = named[chosen.frames] if chosen.frames else next(iter(others or sighted), None)
        reader = next((judge for judge in self.judges if judge is not viewer), self.judges[0])
        return named[chosen.source] if chosen.source else reader, viewer


def read_panel(file: Path) -> Panel:
    """The panel in a file. Raises UsageError."""
    with as_usage():
        stated = parse_yaml(read_text(file, "panel"), str(file))
    try:
        panel = Panel.model_validate(stated)
    except ValidationError as error:
        raise UsageError(f"{file}: {explain(error)}") from None
    # YAML reads a forgotten value as null, and that would send the submissions to the vendor.
    listed: Any = stated["judges"] if isinstance(stated, dict) else stated
    for judge, keys in zip(panel.judges, listed, strict=True):
        if keys.get("base_url", "") is None:
            raise UsageError(
                f"{file}: the base_url of {judge.name} is empty; "
                "give the server, or leave the key out to ask the provider's own"
            )
    return panel
