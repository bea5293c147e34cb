"""Proves a pack: each solution is accepted, and each near miss fails the check meant for it."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from worldseal.grader.pipeline import grade
from worldseal.grader.results import Trial
from worldseal.packs import load_pack
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

_SOLUTION = "the solution"  # no near miss can have a space in its name


@dataclass(frozen=True)
class Finding:
    """`ok` is None where our own failure left the question open."""

    task: str
    case: str
    ok: bool | None
    expected: str
    actual: str


def check_pack(
    name: str, sandbox: Kind, rasteriser: Rasteriser, progress: Callable[[str], None]
) -> list[Finding]:
    """Grade every task's solution and near misses. Nothing is kept."""
    pack = load_pack(name)
    tasks = pack.manifest.tasks
    findings = [
        Finding(task.id, _SOLUTION, False, "a solution", "the task names none")
        for task in tasks
        if task.solution is None
    ]
    for task in (task for task in tasks if task.solution):
        cases = {_SOLUTION: pack.files[str(task.solution)]}
        cases |= {miss.name: pack.near_miss(task, miss) for miss in task.near_misses}
        fails = {miss.name: miss.fails for miss in task.near_misses}
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{number}-{case}.html") for number, case in enumerate(cases)]
            for file, text in zip(files, cases.values(), strict=True):
                file.write_text(text, encoding="utf-8")
            grading = grade(
                files,
                pack=name,
                task=task.id,
                sandbox=sandbox,
                rasteriser=rasteriser,
                store=Path(folder, "store"),
                progress=progress,
            )
        if any(row.status == "cancelled" for row in grading.results):
            raise KeyboardInterrupt
        for case, row in zip(cases, grading.results, strict=True):
            findings.append(_find(task.id, case, fails.get(case), row.trials[0]))
    return findings


def _find(task: str, case: str, must_fail: str | None, trial: Trial) -> Finding:
    failed = {c.id: c for c in trial.checks if c.required and not c.passed}
    expected = f"rejected by {must_fail}" if must_fail else "accepted"
    actual = trial.cause or "; ".join(f"{c.id}: {c.actual}" for c in failed.values()) or "accepted"
    if trial.fault == "infrastructure":
        return Finding(task, case, None, expected, actual)
    if must_fail is None:
        return Finding(task, case, trial.status == "accepted", expected, actual)
    caught = must_fail in failed and failed[must_fail].passed is False
    return Finding(task, case, caught, expected, actual)
