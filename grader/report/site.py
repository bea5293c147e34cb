"""The static site: `index.html`, and a folder with every other page and picture."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from worldseal.grader.audit.opinions import length_effects
from worldseal.grader.report import charts, destination, opinions, rubric_words, tables
from worldseal.grader.report.board_table import in_order, table_of
from worldseal.grader.report.boards import Board, Party, Shown, boards_of
from worldseal.grader.report.checking import checkable
from worldseal.grader.report.comparing import results_of
from worldseal.grader.report.destination import INDEX, PAGES
from worldseal.grader.report.details import details_of
from worldseal.grader.report.pictures import Pictures
from worldseal.grader.report.sources import Sources, gather
from worldseal.grader.report.text import printable, seed_mask
from worldseal.grader.statistics import wording
from worldseal.grader.statistics.columns import breakdown
from worldseal.snapshots import SnapshotError

_PARTIES_A_PAGE = 100
_CELLS_A_PAGE = 1500
_TRIALS_A_PAGE = 500
_PROGRESS_EVERY = 2000


@dataclass(frozen=True)
class Report:
    """A report that was written. `shows_held_out` if it has trials on held-out seeds."""

    index: Path
    snapshots: list[str]
    replies: list[str]
    trials: int
    shows_held_out: bool


def write_report(
    snapshots: Iterable[str | Path],
    output: str | Path,
    *,
    reveal_seeds: bool = False,
    store: str | Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    """Verify these snapshots, and write their report in the folder `output`.

    Raises SnapshotError, with nothing written, if one does not verify.
    """
    folder = Path(output)
    destination.check(folder)
    sources = gather(snapshots, store)
    with destination.building(folder) as work:
        try:
            site = _Site(sources, work, reveal_seeds)
            site.write(progress)
        except (LookupError, TypeError, ValueError, AttributeError, jinja2.UndefinedError) as error:
            raise SnapshotError(
                f"the snapshots verify, but this release cannot read all that they hold: {error!r}"
            ) from error
    return Report(
        index=(folder / INDEX).absolute(),
        snapshots=[grading.snapshot for grading in sources.gradings]
        + [judging["snapshot"] for judging in sources.opinions],
        replies=site.replies,
        trials=len(site.trials),
        shows_held_out=any(shown.party.sheet.held_out for shown in site.trials),
    )


def template_environment(*first: jinja2.BaseLoader) -> jinja2.Environment:
    """The report's templates, which escape all text. Those that `first` finds take precedence."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*first, jinja2.PackageLoader(__package__)]),
        autoescape=True,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["indented"] = lambda value: json.dumps(value, indent=2, ensure_ascii=False)
    templates.filters["without"] = _without
    templates.globals |= {"words": wording, "measurements": rubric_words.measurements}
    return templates


@dataclass(frozen=True)
class _Page:
    """One page of a long list. `links` are the addresses of its numbered pages.

    A list of several pages has one more, with no `number`, on which it can be sorted whole.
    """

    items: Sequence[Any]
    number: int | None
    address: str
    links: list[str]
    whole: str


class _Site:
    def __init__(self, sources: Sources, folder: Path, reveal_seeds: bool) -> None:
        self._sources, self._folder, self._reveal_seeds = sources, folder, reveal_seeds
        self._mask = seed_mask([] if reveal_seeds else sources.gradings)
        self._pictures = Pictures(folder / PAGES)
        self._thumbnails: dict[str, str | None] = {}
        self._listings: dict[Shown, str] = {}
        self.boards = boards_of(sources.gradings, sources.replies)
        self._parties = [party for board in self.boards for party in board.parties]
        self.trials = [shown for party in self._parties for shown in party.trials]
        standing = (r for party in self._parties for r in (party.thread.said, party.thread.noted))
        self.replies = sorted({reply.snapshot for reply in standing if reply})
        self._templates = template_environment()
        self._templates.globals |= {
            "checkable": {grading.snapshot: checkable(grading) for grading in sources.gradings},
            "breakdown": breakdown,
            "table_of": table_of,
            "opinion_tables": opinions,
            "length_effects": length_effects,
            "cost_plot": charts.cost_plot,
            "thumbnails": self._thumbnails,
            "pictured_tasks": self._pictured_tasks,
            "listing_of": self._listings.__getitem__,
            "reveal_seeds": reveal_seeds,
            "generator": Markup(destination.GENERATOR),
        }

    def write(self, progress: Callable[[str], None]) -> None:
        self._write_trials(progress)
        for board in self.boards:
            for party in board.parties:
                self._write_party(party, board)
        firsts = [(board, self._write_board(board)) for board in self.boards]
        pages = {
            (shown.party.sheet.grading.snapshot, shown.party.name, shown.trial.id): shown.key
            for shown in reversed(self.trials)
        }
        for number, judging in enumerate(self._sources.opinions, 1):
            labels = {
                party.name: (party.lane or {}).get("label")
                for party in self._parties
                if party.sheet.grading.snapshot == judging["parent"]
            }
            name = f"opinions-{number}.html"
            self._render("opinions", name, opinions=judging, pages=pages, labels=labels)
        self._render("compare", "compare.html")
        gradings = self._sources.gradings
        carried = {reply.id for grading in gradings for reply in grading.files.carried_replies}
        self._render(
            "index",
            None,
            boards=firsts,
            sources=self._sources,
            trials=len(self.trials),
            replies=[reply for reply in self.replies if reply not in carried],
            carried=carried,
        )
        for asset in (files(__package__) / "assets").iterdir():
            (self._folder / PAGES / asset.name).write_bytes(asset.read_bytes())
        self._put("trials.js", f"window.worldsealTrials = {json.dumps(self._catalogue())};\n")

    def _write_trials(self, progress: Callable[[str], None]) -> None:
        judged = defaultdict(list)
        for number, judging in enumerate(self._sources.opinions, 1):
            for contender in judging["contenders"]:
                key = judging["parent"], contender["submission"], contender["trial"]
                judged[key].append((number, contender))
        for done, shown in enumerate(self.trials, 1):
            details = details_of(shown, self._pictures, self._reveal_seeds)
            self._thumbnails[shown.key] = details.thumbnail
            key = shown.party.sheet.grading.snapshot, shown.party.name, shown.trial.id
            name = f"trial-{shown.key}.html"
            context = {"judged": judged.get(key, ()), "results": results_of(shown)}
            self._render("trial", name, shown=shown, details=details, **context)
            if done % _PROGRESS_EVERY == 0:
                progress(f"{done} of {len(self.trials)} trials' pages")

    def _write_party(self, party: Party, board: Board) -> None:
        for page in _paged(party.trials, _TRIALS_A_PAGE, f"entry-{party.key}"):
            self._render("entry", page.address, party=party, board=board, page=page)
            for shown in page.items:
                self._listings.setdefault(shown, f"{page.address}#{shown.key}")

    def _pictured_tasks(self, parties: Sequence[Party]) -> set[str]:
        trials = (shown for party in parties for shown in party.trials)
        return {shown.row.task for shown in trials if self._thumbnails[shown.key]}

    def _write_board(self, board: Board) -> _Page:
        """Write its pages and its tables, and return the first page, which the index repeats."""
        size = max(10, min(_PARTIES_A_PAGE, _CELLS_A_PAGE // max(1, len(board.tasks))))
        pages = _paged(in_order(board.parties), size, board.key)
        for page in pages if len(pages) > 1 else ():
            self._render("board", page.address, board=board, page=page)
        text = tables.as_csv(tables.records([board], "entries" if board.entries else "tasks"))
        tables.save(self._mask(text), "csv", self._folder / PAGES / f"{board.key}.csv")
        return pages[0]

    def _catalogue(self) -> list[Any]:
        """For the page that compares: each party's name, and its trials' keys, tasks, statuses."""
        several = len({party.sheet for party in self._parties}) > 1

        def name(party: Party) -> str:
            sheet = party.sheet
            said = [label for label in [(party.lane or {}).get("label")] if label]
            said += [f"{sheet.pack['name']}, {sheet.grading.snapshot[:8]}"] * several
            return printable(party.name + "".join(f" ({part})" for part in said))

        def line(shown: Shown) -> list[Any]:
            return [shown.key, shown.row.task, shown.number, shown.trial.status]

        return [[name(p), list(map(line, p.trials))] for p in self._parties if p.trials]

    def _render(self, template: str, name: str | None, **context: Any) -> None:
        """Write a page among the pages, or with no name, the index."""
        places = {"at": "", "home": f"../{INDEX}"} if name else {"at": f"{PAGES}/", "home": INDEX}
        text = self._templates.get_template(f"{template}.html").render(**places, **context)
        self._put(name or f"../{INDEX}", text)

    def _put(self, name: str, text: str) -> None:
        (self._folder / PAGES / name).write_bytes(self._mask(text).encode())


def _paged(items: Sequence[Any], size: int, stem: str) -> list[_Page]:
    count = max(1, math.ceil(len(items) / size))
    links = [f"{stem}{f'-page-{n + 1}' if n else ''}.html" for n in range(count)]
    whole = f"{stem}-all.html"
    pages = [
        _Page(items[n * size : (n + 1) * size], n + 1, links[n], links, whole) for n in range(count)
    ]
    return pages + [_Page(items, None, whole, links, whole)] * (count > 1)


def _without(values: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _finalize(value: object) -> object:
    if value is None:
        return wording.NONE
    return printable(value) if type(value) is str else value
