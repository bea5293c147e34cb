"""Writes `snapshots/schemas/` from the shapes of the sealed JSON files. Run by `make schemas`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from worldseal.grader.judges.panel import Panel
from worldseal.grader.judges.records import Judgment, Opinions, OpinionsEntry, Participants
from worldseal.grader.lanes import Reply
from worldseal.grader.records.model import (
    Board,
    Configuration,
    Entry,
    Header,
    Plan,
    Prompt,
    Rules,
    Subject,
)
from worldseal.grader.report.replies import SealedReply
from worldseal.grader.seeds import SeedSet
from worldseal.grader.service.receipts import Receipts
from worldseal.grader.verdict import Verdict
from worldseal.sandbox.evidence import Evidence
from worldseal.snapshots import schemas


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
    "receipts": Receipts,
    "reply": RawReply,
    "reply-entry": SealedReply,
    "rules": Rules,
    "seeds": SeedSet,
    "sitting": Participants,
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
