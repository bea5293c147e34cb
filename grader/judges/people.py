"""Comparing judges with people: export a rating sheet, then import it and measure agreement."""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldseal.grader.audit import verify
from worldseal.grader.audit.opinions import KIND
from worldseal.grader.errors import UsageError
from worldseal.grader.judges.inputs import judging_inputs, stated_rubric
from worldseal.grader.judges.panel import DisplaySettings, read_panel
from worldseal.grader.judges.records import PersonRating
from worldseal.grader.judges.sealing import seal, unseal
from worldseal.grader.judges.sheet import code_of, read_sheet, write_sheet
from worldseal.snapshots import NotFound, Snapshot, default_store
from worldseal.snapshots.destination import refuse_sealed
from worldseal.snapshots.layout import HEADER


def export_sheet(
    snapshot: str | Path,
    target: str | Path,
    *,
    panel: str | Path | None = None,
    pack: str | None = None,
    store: str | Path | None = None,
) -> tuple[Path, Path]:
    """Write a blinded sheet of a graded snapshot, or of the one that some opinions are on.

    People are shown what the judges were, or what those of `panel` would be. Returns the sheet and
    the page that goes with it.
    """
    opened = Snapshot(verify(snapshot, store=store))
    settings, rubric = DisplaySettings(), None
    if opened.header.get("kind") == KIND:
        content = unseal(opened)
        settings, rubric, pack = content.panel, content.rubric_file, _pack_of(content.header)
        opened = _parent(opened, store)
    elif panel is not None:
        settings = read_panel(Path(panel))
        rubric = stated_rubric(settings, Path(panel).parent)
    judging_input, *others = judging_inputs(opened, settings, rubric, pack)
    if others:
        names = ", ".join(found.pack["name"] for found in (judging_input, *others))
        raise UsageError(f"a sheet is of one pack; choose one of {names} with --pack")
    return write_sheet(judging_input, Path(target))


def import_sheets(
    snapshot: str | Path,
    sheets: Iterable[str | Path],
    *,
    pack: str | None = None,
    store: str | Path | None = None,
) -> dict[str, Any]:
    """Seal some opinions anew, with these sheets and each judge's agreement with them.

    For a graded snapshot, the opinions are the latest on it in the store. Sheets that they hold
    already stay, except where a rater has rated the same contender again.
    """
    home = default_store() if store is None else Path(store)
    refuse_sealed(home)
    opened = Snapshot(verify(snapshot, store=home))
    if opened.header.get("kind") != KIND:
        opened = Snapshot(_latest_opinions(opened.id, pack, home))
    content = unseal(opened)
    record = content.record
    coded = {
        code_of(content.header["parent"], contender): contender for contender in record.contenders
    }
    rows: dict[tuple[str, int, str], PersonRating] = {}
    for file in map(Path, sheets):
        for row in read_sheet(file, coded, record.dimensions):
            if rows.setdefault((row.rater, row.entry, row.task), row) != row:
                raise UsageError(
                    f"{file}: {row.rater} rates one code twice; "
                    "give each person a name of their own in the column rater"
                )
    people = {(row.rater, row.entry, row.task): row for row in record.people} | rows
    record = record.model_copy(update={"people": tuple(people.values())})
    return seal(
        replace(content, header=content.header | {"extends": opened.id}, record=record), home
    )


def _parent(opinions: Snapshot, store: str | Path | None) -> Snapshot:
    parent = str(opinions.header["parent"])
    beside = opinions.path.absolute().parent / Path(parent).name
    try:
        return Snapshot(verify(beside if beside.is_dir() else parent, expect=parent, store=store))
    except NotFound as error:
        raise UsageError(
            f"these opinions are on {parent[:12]}, which is neither beside them nor in the store; "
            "give that snapshot instead, with the same --panel"
        ) from error


def _pack_of(header: dict[str, Any]) -> str:
    return str(header["packs"][0]["name"])


def _latest_opinions(graded: str, pack: str | None, store: Path) -> Path:
    found = {}
    for file in store.glob(f"*/{HEADER}"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            header = json.loads(file.read_bytes())
            if (header["kind"], header["parent"]) == (KIND, graded):
                found[file.stat().st_mtime_ns, file.parent] = _pack_of(header)
    if pack is None and len(packs := sorted(set(found.values()))) > 1:
        raise UsageError(f"a sheet is of one pack; choose one of {', '.join(packs)} with --pack")
    if not (fitting := [place for place, name in found.items() if pack in (None, name)]):
        raise UsageError(f"{store} holds no opinions on {graded[:12]}; judge it with --panel first")
    return max(fitting)[1]
