"""The snapshot of opinions: writing it, and reading all of it back."""

from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from worldseal.grader.audit.opinions import BOARD, KIND, read_opinions
from worldseal.grader.errors import UsageError
from worldseal.grader.judges.board import board_of, means_of
from worldseal.grader.judges.inputs import JudgingInput, RubricFile
from worldseal.grader.judges.panel import Panel
from worldseal.grader.judges.records import (
    Contender,
    JudgingRecord,
    Opinions,
    OpinionsEntry,
    Participants,
)
from worldseal.packs import PackError
from worldseal.sandbox.base import Model
from worldseal.snapshots import Draft, Snapshot, SnapshotError, canonical, digest, layout

_JUDGMENT = "judgment-"


@dataclass(frozen=True)
class OpinionsContent:
    """All that a snapshot of opinions holds."""

    header: dict[str, Any]
    panel: Panel
    rubric_file: RubricFile
    record: JudgingRecord


def header_for(judging_input: JudgingInput) -> dict[str, Any]:
    """The snapshot's header. Its verifier and pack are those of the graded snapshot."""
    rubric = judging_input.rubric_file
    return {
        "kind": KIND,
        "parent": judging_input.snapshot.id,
        "verifier": judging_input.snapshot.header.get("verifier"),
        "packs": [judging_input.pack],
        "seed_commitment": None,
        "held_out": bool(judging_input.snapshot.header.get("seed_commitment")),
        "rubric": {"digest": digest(rubric.text.encode()), "origin": rubric.origin},
        "judged_with": version("worldseal"),
    }


def entries_of(record: JudgingRecord) -> dict[int, dict[str, Any]]:
    """Each party's `entry.json`, under the number that it has in the graded snapshot."""
    entries: dict[int, dict[str, Any]] = {}
    for contender in record.contenders:
        empty = {"name": contender.submission, "contenders": [], "witnesses": []}
        listed = entries.setdefault(contender.entry, empty)["contenders"]
        listed.append(contender.model_dump(mode="json") | means_of(record, contender))
    for report in record.witnesses:
        entries[report.entry]["witnesses"].append(report.model_dump(mode="json"))
    return entries


def seal(content: OpinionsContent, store: Path) -> dict[str, Any]:
    """Write a snapshot of opinions, and return them as they were sealed.

    A judgment covers several parties, so it goes in the operator's part and not in an entry.
    """
    record = content.record
    board = Opinions(**board_of(record), sealed_at=datetime.now(UTC).isoformat(timespec="seconds"))
    participants = Participants(
        judges=[*record.judges], skipped=[*record.skipped], people=[*record.people]
    )
    operator = {
        "panel.json": canonical(content.panel.model_dump(mode="json")),
        "rubric.toml": content.rubric_file.text.encode(),
        "sitting.json": _as_bytes(participants),
        **{file: _as_bytes(judgment) for file, judgment in record.judgments.items()},
    }
    with Draft(store) as draft:
        for number, entry in entries_of(record).items():
            draft.add_entry(number, {layout.ENTRY: _as_bytes(OpinionsEntry(**entry))})
        path = draft.seal(content.header, {Path(BOARD).name: _as_bytes(board)}, operator)
    return read_opinions(Snapshot(path))


def _as_bytes(model: Model) -> bytes:
    return canonical(model.model_dump(mode="json", by_alias=True))


def unseal(snapshot: Snapshot) -> OpinionsContent:
    """Read back all that `seal` wrote. Raises UsageError if a part is withheld."""
    opinions = read_opinions(snapshot)
    if snapshot.withheld:
        raise UsageError(f"this needs the whole snapshot, and {snapshot.withheld[0]} is withheld")
    try:
        text = snapshot.read("operator/rubric.toml").decode()
        rubric_file = RubricFile(text, snapshot.header["rubric"]["origin"])
        files = [name for name in snapshot.names("operator") if name.startswith(_JUDGMENT)]
        record = JudgingRecord(
            **snapshot.json("operator/sitting.json"),
            rubric=rubric_file.parse(),
            contenders=tuple(
                Contender(**{key: sealed[key] for key in Contender.model_fields})
                for sealed in opinions["contenders"]
            ),
            witnesses=opinions["witnesses"],
            judgments={name: snapshot.json(f"operator/{name}") for name in files},
        )
        panel = Panel.model_validate(snapshot.json("operator/panel.json"))
    except (LookupError, TypeError, ValueError, PackError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but its opinions are malformed") from error
    return OpinionsContent(snapshot.header, panel, rubric_file, record)
