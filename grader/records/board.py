"""`board/board.json`: the result table and its statistics, as a pure function of the rows."""

from collections import Counter
from collections.abc import Iterable, Sequence

from worldseal.grader.records.model import Board, BoardRow, Settings
from worldseal.grader.results import Row
from worldseal.grader.statistics import Scope
from worldseal.grader.statistics.model import METHOD
from worldseal.grader.statistics.tabulate import tabulate
from worldseal.packs import Pack


def scope_of(pack: Pack, settings: Settings, held_out: bool) -> Scope:
    """What the statistics of a pack are over, under these settings."""
    asked = settings.task_ids
    return Scope(
        pack=pack.manifest.name,
        tasks={task.id: task.tier for task in pack.manifest.tasks if not asked or task.id in asked},
        held_out=held_out,
        status=settings.status or "completed",
        retries_allowed=settings.retries_allowed,
        unit="row" if settings.run is None else "trial",
    )


def board_of(rows: Iterable[Row], scopes: Sequence[Scope] = (), method: str = METHOD) -> Board:
    """The board of these rows. It has statistics if there is a scope to compute them over."""
    rows = sorted(rows, key=lambda row: row.entry)
    distinct = {id(row): row for row in rows}
    board_rows = {key: _board_row(row) for key, row in distinct.items()}
    return Board(
        sandbox=rows[0].sandbox if rows else None,
        counts=Counter(row.status for row in rows),
        statistics=tabulate(rows, scopes, method) if scopes else None,
        rows=[board_rows[id(row)] for row in rows],
    )


def _board_row(row: Row) -> BoardRow:
    return BoardRow(
        submission=row.submission,
        entry=row.entry,
        pack=row.pack,
        task=row.task,
        status=row.status,
        trials=Counter(trial.status for trial in row.trials),
        valid=sum(bool(trial.is_valid) for trial in row.trials),
        false_successes=sum(trial.is_false_success for trial in row.trials),
        violations=Counter(trial.violation for trial in row.trials if trial.violation),
        scores=[trial.score.total if trial.score else None for trial in row.trials],
    )
