"""`board/board.json`: the result table and its statistics, as a pure function of the rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from worldseal.grader.results import Grading, Row
from worldseal.grader.statistics import Scope
from worldseal.grader.statistics.tabulate import tabulate
from worldseal.packs import Pack
from worldseal.snapshots import SnapshotError

CONFIGURATION = "operator/configuration.json"


def scope_of(pack: Pack, settings: Mapping[str, Any], held_out: bool) -> Scope:
    """What a grading is over, given its settings `task_ids`, `status` and `retries_allowed`."""
    asked = settings.get("task_ids")
    return Scope(
        pack=pack.manifest.name,
        tasks={task.id: task.tier for task in pack.manifest.tasks if not asked or task.id in asked},
        held_out=held_out,
        status=settings.get("status") or "completed",
        retries_allowed=bool(settings.get("retries_allowed")),
    )


def board_of(rows: Sequence[Row], scopes: Sequence[Scope] = ()) -> dict[str, Any]:
    """The board of these rows. It has statistics if there is a scope to compute them over."""
    board = {
        "sandbox": rows[0].sandbox if rows else None,
        "counts": Counter(row.status for row in rows),
        "rows": [_line(row) for row in sorted(rows, key=lambda row: row.entry)],
    }
    if scopes:
        return {**board, "statistics": tabulate(rows, scopes).model_dump(mode="json")}
    return board


def board_again(grading: Grading) -> dict[str, Any]:
    """The board that a snapshot's entries should have been sealed with.

    The header says whether seeds were held out, and the operator's part what was asked for; where
    that is withheld, the board is taken at its word. A board from before statistics has none.
    """
    scopes = [table.scope for table in grading.statistics.tables] if grading.statistics else []
    if "operator" not in grading.withheld:
        try:
            sealed = grading.files.json(CONFIGURATION).get("scopes", ())
            scopes = [Scope.model_validate(scope) for scope in sealed]
        except (ValueError, TypeError, AttributeError) as error:
            raise SnapshotError(f"{CONFIGURATION} does not say what was asked for") from error
    if not grading.header.get("seed_commitment"):
        scopes = [scope.model_copy(update={"held_out": False}) for scope in scopes]
    return board_of(grading.results, scopes)


def _line(row: Row) -> dict[str, Any]:
    return {
        "submission": row.submission,
        "entry": row.entry,
        **({"pack": row.pack} if row.pack else {}),
        "task": row.task,
        "status": row.status,
        "trials": Counter(trial.status for trial in row.trials),
        "valid": sum(bool(trial.is_valid) for trial in row.trials),
        "false_successes": sum(trial.is_false_success for trial in row.trials),
        "violations": Counter(trial.violation for trial in row.trials if trial.violation),
        "scores": [(trial.score or {}).get("total") for trial in row.trials],
    }
