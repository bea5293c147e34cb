"""A snapshot's tables as CSV, JSON and Markdown. Figures are the sealed ones, unrounded."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, get_args

from worldseal.grader.report.boards import Board, Party, boards_of
from worldseal.grader.report.text import HIDDEN_SEED, printable, seed_mask
from worldseal.grader.results import Grading
from worldseal.grader.statistics import wording
from worldseal.grader.statistics.columns import breakdown, failures, results
from worldseal.snapshots.destination import refuse_sealed, writing

Format = Literal["csv", "json", "markdown"]
Name = Literal["entries", "tasks", "trials"]
Record = dict[str, Any]

_STATUSES = ("accepted", "rejected", "blocked", "cancelled")
_FIGURES = {
    "complete": "complete",
    "trials": "trials",
    "validity": "validity",
    "acceptance": "acceptance.rate",
    "accepted": "acceptance.accepted",
    "score": "score.share",
    "reliability": "reliability",
    "cost_usd_per_accepted": "cost_usd.per_accepted",
    "latency_s_per_accepted": "latency_s.per_accepted",
    **{name: name for name in ("false_successes", "intent_violations", "integrity_violations")},
    **{name: name for name in ("R", "S", "I", "index")},
}
# A spreadsheet reads a cell that starts so as a formula, even after spaces or in full width.
_FORMULA = re.compile(r"[\t\n]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
# Where the separator is a semicolon or a tab, it starts a new cell, whatever the quotes.
_INNER_FORMULA = re.compile(r"([;\t\n])(?=[ \"]*[-=+@])")
_MARKUP = re.compile(r"[\\`*_\[\]|~$]|(?<=www)\.|:(?=//)|@")


def export(grading: Grading, form: Format, table: Name | None, reveal_seeds: bool = False) -> str:
    """One table, or by default all of them for JSON, and the entries' and tasks' for Markdown.

    A CSV file holds one table: by default the entries', or the tasks' if there are no statistics.
    """
    boards, mask = boards_of([grading]), seed_mask([] if reveal_seeds else [grading])
    if form == "markdown":
        lines = (line for board in boards for line in _markdown(board, table, reveal_seeds))
        return mask("\n".join(lines))
    if form == "csv":
        table = table or ("entries" if grading.statistics else "tasks")
        return mask(as_csv(records(boards, table, reveal_seeds)))
    document = {
        "snapshot": grading.snapshot,
        "header": grading.header,
        "withheld": grading.withheld,
        "statistics": grading.statistics.model_dump(mode="json") if grading.statistics else None,
        **{n: records(boards, n, reveal_seeds) for n in get_args(Name) if table in (None, n)},
    }
    return mask(json.dumps(document, indent=2) + "\n")


def save(text: str, form: Format, target: Path) -> Path:
    """Write an export to a file, or into a folder that exists, and return the file."""
    refuse_sealed(target)
    with writing(target):
        if target.is_dir():
            target /= f"results.{'md' if form == 'markdown' else form}"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(as_bytes(text, form))
    return target


def as_bytes(text: str, form: Format) -> bytes:
    """UTF-8. Excel misreads a CSV file that is not ASCII, unless it has a byte-order mark."""
    return text.encode("utf-8-sig" if form == "csv" and not text.isascii() else "utf-8")


def records(boards: Sequence[Board], table: Name, reveal_seeds: bool = False) -> list[Record]:
    """The rows of one table. Each says which snapshot, pack and verifier it is from."""
    made = []
    for party in (party for board in boards for party in board.parties):
        sheet = party.sheet
        origin = {
            "pack": sheet.pack["name"],
            "pack_version": sheet.pack["version"],
            "verifier_version": sheet.grading.header["verifier"]["version"],
            "snapshot": sheet.grading.snapshot,
        }
        made += [{**row, **origin} for row in _rows(party, table, reveal_seeds)]
    return made


def as_csv(rows: Sequence[Record]) -> str:
    """RFC 4180. An unknown figure is an empty cell, and no text can be read as a formula."""
    stream = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row)) or ["entry"]
    writer = csv.writer(stream)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return stream.getvalue()


def _rows(party: Party, table: Name, reveal_seeds: bool) -> Iterator[Record]:
    who = {"entry": party.name, "labels": "; ".join(party.labels)}
    if table == "entries":
        yield {"entry": party.name, **_figures(party), **who}
    elif table == "tasks":
        for task, cell in party.cells.items():
            status = cell.statuses[0] if len(set(cell.statuses)) == 1 else "mixed"
            counts = {status: cell.counts[status] for status in _STATUSES}
            yield {"entry": party.name, "task": task, "status": status, **counts, **who}
    else:
        hidden = party.sheet.held_out and not reveal_seeds
        for shown in party.trials:
            row, trial, spent = shown.row, shown.trial, shown.trial.generation
            yield {
                "entry": party.name,
                "task": row.task,
                "task_seed": HIDDEN_SEED if hidden else row.task_seed,
                "seed": trial.seed,
                **{key: getattr(trial, key) for key in ("status", "fault", "valid", "violation")},
                "false_success": trial.false_success,
                "failed": shown.failed,
                "score": trial.score.total if trial.score else None,
                "score_max": trial.score.max if trial.score else None,
                "cost_usd": spent.cost_usd if spent else None,
                "latency_s": spent.latency_s if spent else None,
                "trial": trial.id,
                **who,
            }


def _figures(party: Party) -> Record:
    entry, table = party.figures, party.sheet.table
    made: Record = {"model": (party.lane or {}).get("model"), "status": party.status}
    if entry is None or table is None:
        return made
    made["calibration"] = table.calibration
    if table.ranked:
        made["rank_best"], made["rank_worst"] = entry.rank_range or (None, None)
    for name, path in _FIGURES.items():
        made[name] = (
            attrgetter(path)(entry) if getattr(entry, path.split(".")[0]) is not None else None
        )
        if name == "acceptance":
            ends = entry.acceptance.interval if entry.acceptance else (None, None)
            made["acceptance_low"], made["acceptance_high"] = ends
        elif name == "score":
            most = entry.score.max if entry.score else None
            made["score_points"] = None if most is None else round(made["score"] * most, 6)
            made["score_max"] = most
    made |= {f"acceptance_{tier.tier}": tier.acceptance for tier in entry.tiers}
    return made | {f"pass@{k}": share for k, share in (entry.pass_at_k or {}).items()}


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, int | float):
        return value
    text = _INNER_FORMULA.sub(r"\1'", printable(str(value)))
    return f"'{text}" if _FORMULA.match(text) else text


def _markdown(board: Board, table: Name | None, reveal_seeds: bool) -> Iterator[str]:
    (sheet,) = board.sheets
    pack, by = sheet.pack, sheet.grading.header["verifier"]
    title = f"{pack['name']} {pack['version']}, verifier {by['version']}"
    yield f"## {_escaped(title)}\n"
    yield f"Snapshot `{sheet.grading.snapshot}`. {_escaped(sheet.note.strip())}\n"
    if sheet.grading.run_status not in (None, "completed"):
        yield f"This run is {_escaped(sheet.grading.run_status)}: these are its rows so far.\n"
    if sheet.table and table in (None, "entries"):
        columns: dict[str, Callable[..., str]] = {
            "entry": attrgetter("name"),
            **results(sheet.table),
            **failures(),
            **breakdown(sheet.table.entries),
            "labels": lambda entry: "; ".join(wording.labels(entry)),
        }
        yield _pipes([{name: cell(e) for name, cell in columns.items()} for e in board.entries])
    if table != "entries" or not sheet.table:
        name = table or "tasks"
        yield _pipes([row for party in board.parties for row in _rows(party, name, reveal_seeds)])


def _pipes(rows: Sequence[Record]) -> str:
    if not rows:
        return "No row is disclosed.\n"
    lines = [map(_escaped, rows[0]), ["---"] * len(rows[0])]
    lines += [map(_escaped, row.values()) for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _escaped(value: object) -> str:
    text = wording.NONE if value is None else " ".join(printable(str(value)).split())
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda match: f"\\{match[0]}", text)
