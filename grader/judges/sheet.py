"""The blinded sheet that people fill in: writing it with its material, and reading it back."""

import contextlib
import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.grader.judges.inputs import JudgingInput
from worldseal.grader.judges.material import Material
from worldseal.grader.judges.records import MAX_POINTS, Contender, PersonRating
from worldseal.grader.text import MAX_LIST_BYTES, read_text
from worldseal.snapshots import canonical, digest
from worldseal.snapshots.destination import refuse_sealed, writing

# No vowels and no digits, so that a spreadsheet takes a code for neither a word nor a number.
_LETTERS = "BCDFGHJKLMNPQRST"
_CODE_LENGTH = 8
_BLANKS = ("", "-", "na", "n/a")
_HEAD = """<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Rating sheet</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
section { border-top: 1px solid gray; margin-top: 2rem; }
dt { font-weight: bold; } dd { margin: 0 0 .6rem; }
div { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr));
  gap: .6rem; }
figure { margin: 0; } img { width: 100%; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: .8rem; }
</style>"""


def code_of(graded: str, contender: Contender) -> str:
    """The anonymous code of a contender in the snapshot with this id."""
    hashed = digest(canonical([graded, contender.entry, contender.task]))
    return "".join(_LETTERS[int(digit, 16)] for digit in hashed[:_CODE_LENGTH])


def write_sheet(judging_input: JudgingInput, target: Path) -> tuple[Path, Path]:
    """Write a sheet, and the page that shows what to rate; return both.

    `target` is a new folder for both, or a `.csv` file, beside which the page gets a folder.
    """
    is_file = target.suffix.lower() == ".csv"
    folder = target.with_name(f"{target.stem}-files") if is_file else target
    sheet = target if is_file else folder / "sheet.csv"
    refuse_sealed(sheet)
    coded = {
        code_of(judging_input.snapshot.id, material.contender): material
        for material in judging_input.materials
    }
    coded = dict(sorted(coded.items(), key=lambda pair: (pair[1].contender.task, pair[0])))
    with writing(target):
        # Either may hold ratings that somebody has given.
        if sheet.exists() or (folder.exists() and (folder.is_file() or any(folder.iterdir()))):
            raise UsageError(f"{sheet if sheet.exists() else folder} exists; name a new place")
        folder.mkdir(parents=True, exist_ok=True)
        page = [_HEAD, _instructions(judging_input, sheet.name)]
        page += [
            _section(judging_input, code, material, folder) for code, material in coded.items()
        ]
        (folder / "index.html").write_text("\n".join(page), encoding="utf-8")
        with sheet.open("x", newline="", encoding="utf-8") as file:
            dimensions = [dimension.id for dimension in judging_input.rubric.dimensions]
            table = csv.DictWriter(file, ["code", "task", *dimensions, "rater"])
            table.writeheader()
            table.writerows(
                {"code": c, "task": material.contender.task} for c, material in coded.items()
            )
    return sheet, folder / "index.html"


def _instructions(judging_input: JudgingInput, sheet: str) -> str:
    terms = "".join(
        f"<dt>{escape(dim.title)} (column {dim.id})</dt><dd>{escape(dim.wordings[0])}</dd>"
        for dim in judging_input.rubric.dimensions
    )
    return (
        f"<h1>Rating sheet</h1><p>In {escape(sheet)}, give each code below from 0 to {MAX_POINTS} "
        "points in each column. Leave blank what you cannot rate, and put your name under "
        f"<i>rater</i>. The order means nothing.</p><dl>{terms}</dl>"
    )


def _section(judging_input: JudgingInput, code: str, material: Material, folder: Path) -> str:
    figures = []
    for number, frame in enumerate(material.overview(judging_input.rubric.frames), 1):
        (folder / f"{code}-{number}.png").write_bytes(material.picture(frame).png)
        caption = escape(frame.caption)
        figures.append(
            f'<figure><img src="{code}-{number}.png" alt="{caption}" loading="lazy">'
            f"<figcaption>{caption}</figcaption></figure>"
        )
    texts = {
        "The task": material.brief,
        "Source" + " (its start)" * material.is_cut: material.excerpt,
    }
    details = "".join(
        f"<details><summary>{title}</summary><pre>{escape(text)}</pre></details>"
        for title, text in texts.items()
    )
    frames = f"<div>{''.join(figures)}</div>" if figures else "<p>No frames: rate its source.</p>"
    return (
        f"<section><h2>{code} ({escape(material.contender.task)})</h2>{frames}{details}</section>"
    )


def read_sheet(
    file: Path, coded: Mapping[str, Contender], dimensions: Sequence[str]
) -> list[PersonRating]:
    """The rows that hold a score. If the sheet names no rater, the file's name is used."""
    rows = list(_rows(file, dimensions))
    named = {row["rater"] for _, row in rows if row.get("rater")}
    # One name anywhere in the column is the whole sheet's.
    usual = min(named) if len(named) == 1 else file.stem.encode(errors="replace").decode()
    ratings = []
    for line, row in rows:
        where = f"{file}, line {line}"
        cells = {name: row.get(name.lower(), "") for name in dimensions}
        scores = {
            name: _points(cell, f"{where}: {name}")
            for name, cell in cells.items()
            if cell.lower() not in _BLANKS
        }
        if not scores:
            continue
        if (contender := coded.get(row.get("code", "").upper())) is None:
            raise UsageError(f"{where}: {row.get('code', '')[:40]!r} is no code of this snapshot")
        rater = (row.get("rater") or usual)[:100]
        ratings.append(
            PersonRating(rater=rater, entry=contender.entry, task=contender.task, scores=scores)
        )
    if not ratings:
        raise UsageError(f"{file} holds no rating; fill in its columns {', '.join(dimensions)}")
    return ratings


def _rows(file: Path, dimensions: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the heading with its line, by whichever separator gives that heading."""
    text = read_text(file, "sheet", MAX_LIST_BYTES)
    wanted = ["code", *(name.lower() for name in dimensions)]
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            headings = ([cell.strip().lower() for cell in row] for row in reader)
            if (heading := next((row for row in headings if {*wanted} <= {*row}), None)) is None:
                continue
            if twice := [name for name in wanted if heading.count(name) > 1]:
                raise UsageError(f"{file} has two columns {twice[0]}")
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells[len(heading) :]):
                    raise UsageError(f"{file}, line {reader.line_num}: more cells than columns")
                if [cell.lower() for cell in cells] != heading:
                    yield reader.line_num, dict(zip(heading, cells, strict=False))
        except csv.Error as error:
            raise UsageError(f"{file} is not CSV: {error}") from error
        return
    raise UsageError(f"{file} has no row of the headings {', '.join(wanted)}; save it as CSV")


def _points(cell: str, what: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (points := float(cell.replace(",", "."))) <= MAX_POINTS:
            return points
    raise UsageError(f"{what} is {cell[:40]!r}; give 0 to {MAX_POINTS}, or leave it blank")
