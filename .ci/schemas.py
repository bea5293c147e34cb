"""Writes `snapshots/schemas/` from the shapes of the sealed JSON files. Run by `make schemas`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from worldseal.grader.judges.panel import Panel
from worldseal.grader.judges.records import (
    Contender,
    JudgeInfo,
    Judgment,
    PersonRating,
    Skipped,
    WitnessReport,
)
from worldseal.grader.lanes import Reply
from worldseal.grader.records.model import (
    Board,
    Configuration,
    Entry,
    Header,
    Plan,
    Prompt,
    Subject,
)
from worldseal.grader.report.replies import SealedReply
from worldseal.grader.seeds import SeedSet
from worldseal.grader.verdict import Verdict
from worldseal.sandbox.evidence import Evidence, Model
from worldseal.snapshots import schemas


class JudgedContender(Contender):
    """One party on one task, with the means of its ratings."""

    mean: float | None
    dimensions: dict[str, float | None]
    means_by_judge: dict[str, float | None] = Field(alias="by_judge")


class OpinionsEntry(Model):
    """What the judges said of one party."""

    name: str
    contenders: list[JudgedContender]
    witnesses: list[WitnessReport]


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


class OpinionsContent(Model):
    """Who judged, what could not be judged, and the ratings of people."""

    judges: list[JudgeInfo]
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
    "sitting": OpinionsContent,
    "trial": Subject,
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
