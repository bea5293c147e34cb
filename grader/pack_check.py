"""Proves a pack: each solution is accepted, and each near miss fails the check meant for it.

In a pack of specs or plans, no task may accept another's solution or an empty scene either.
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldseal.grader.pipeline import Item, grade_items
from worldseal.grader.redeciding import decide_from
from worldseal.grader.results import Trial
from worldseal.packs import Pack, TaskInstance, load_pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

SEEDS = 5

_SOLUTION = "the solution"  # no near miss can have a space in its name
_EMPTY_SCENE = {
    "scenespec": 1,
    "background": "#000000",
    "camera": {"position": [0, 0, 5]},
    **{key: [] for key in ("lights", "materials", "objects")},
    "timeline": [{"id": name, "duration": 3, "actions": []} for name in ("first", "second")],
}


@dataclass(frozen=True)
class Finding:
    """`ok` is None where our own failure left the question open."""

    task: str
    case: str
    ok: bool | None
    expected: str
    actual: str


@dataclass(frozen=True)
class _Case:
    """`fails` is the check that must reject it."""

    posed: TaskInstance
    name: str
    text: str
    fails: str | None = None

    @property
    def drawn_as(self) -> tuple[str, str]:
        """Cases that are equal in this have the same evidence, whatever their tasks."""
        return self.text, self.posed.task.shots.model_dump_json()


def check_pack(
    name: str,
    sandbox: Kind,
    rasteriser: Rasteriser,
    progress: Callable[[str], None],
    task: str | None = None,
    jobs: int | None = None,
) -> list[Finding]:
    """Grade the solutions and near misses of every task, or of one. Nothing is kept."""
    pack = load_pack(name)
    tasks = [pack.pose(one.id) for one in ([pack.task(task)] if task else pack.manifest.tasks)]
    findings = [
        Finding(one.task.id, _SOLUTION, False, "a solution", "the task names none")
        for one in tasks
        if one.solution is None
    ]
    solved = [one for one in tasks if one.solution is not None]
    own = [case for one in solved for case in _own_cases(pack, one)]
    strangers = [case for one in solved for case in _strangers(pack, one, solved)]
    seen = {case.drawn_as for case in own}
    run = own + list({c.drawn_as: c for c in strangers if c.drawn_as not in seen}.values())
    if not run:
        return findings

    items = [Item(c.name, c.posed.task.id, c.text.encode(), "1", c.posed.seed) for c in run]
    with tempfile.TemporaryDirectory() as folder:
        grading = grade_items(
            items,
            pack=pack,
            jobs=jobs,
            sandbox=sandbox,
            rasteriser=rasteriser,
            store=Path(folder, "store"),
            progress=progress,
        )
        if any(row.status == "cancelled" for row in grading.results):
            raise KeyboardInterrupt
        rows = {(row.submission, row.task): row for row in grading.results}
        graded = [(case, rows[case.name, case.posed.task.id].trials[0]) for case in run]
        trials = {case.drawn_as: trial for case, trial in graded}

        def accepts(case: _Case) -> bool | None:
            if (trial := trials[case.drawn_as]).fault == "infrastructure":
                return None
            files = {f.name: f.read_bytes() for f in (grading.path / trial.folder).iterdir()}
            return decide_from(pack, case.posed, files).status == "accepted"

        for one in solved:
            mine = one.task.id
            findings += [_find(c, t) for c, t in graded[: len(own)] if c.posed.task.id == mine]
            if answers := {c.name: accepts(c) for c in strangers if c.posed is one}:
                findings.append(_find_strangers(mine, answers))
    return findings


def _own_cases(pack: Pack, posed: TaskInstance) -> Iterator[_Case]:
    yield _Case(posed, _SOLUTION, str(posed.solution))
    for seed in range(2, SEEDS + 1) if posed.task.generator else ():
        again = pack.pose(posed.task.id, str(seed))
        yield _Case(again, f"{_SOLUTION} for task seed {seed}", str(again.solution))
    if posed.alternative is not None:
        yield _Case(posed, "a second solution", posed.alternative)
    yield from (_Case(posed, miss.name, miss.text, miss.fails) for miss in posed.misses)


def _strangers(pack: Pack, posed: TaskInstance, tasks: Sequence[TaskInstance]) -> Iterator[_Case]:
    if pack.manifest.kind == "page":
        return
    empty = posed.scorer.empty().model_dump_json() if posed.scorer else json.dumps(_EMPTY_SCENE)
    yield _Case(posed, "an empty scene", empty)
    for other in (other for other in tasks if other is not posed):
        yield _Case(posed, f"that of {other.task.id}", str(other.solution))


def _find(case: _Case, trial: Trial) -> Finding:
    failed = {c.id: c for c in trial.checks if c.required and not c.passed}
    measured = {name: c for name, c in failed.items() if c.passed is False} or failed
    expected = f"rejected by {case.fails}" if case.fails else "accepted"
    actual = trial.cause or "; ".join(f"{c.id}: {c.actual}" for c in measured.values())
    if trial.fault == "infrastructure":
        ok = None
    elif case.fails is None:
        ok = trial.status == "accepted"
    else:
        ok = case.fails in failed and failed[case.fails].passed is False
    return Finding(case.posed.task.id, case.name, ok, expected, actual or "accepted")


def _find_strangers(task: str, accepted: dict[str, bool | None]) -> Finding:
    case = f"an empty scene and {len(accepted) - 1} other tasks' solutions"
    if wrong := [name for name, answer in accepted.items() if answer]:
        return Finding(task, case, False, "rejected", f"accepts {', '.join(wrong)}")
    if None in accepted.values():
        return Finding(task, case, None, "rejected", "the grader failed on some")
    return Finding(task, case, True, "rejected", "all rejected")
