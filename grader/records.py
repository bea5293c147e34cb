"""The sealed files around the trials: the header, the board, the operator's part and entries."""

import os
import platform
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from worldseal.grader import verifier
from worldseal.grader.results import Attempt, Row
from worldseal.grader.seeds import SeedSet
from worldseal.grader.trial import Bench
from worldseal.grader.verdict import Status, Verdict, overall
from worldseal.packs import Pack
from worldseal.sandbox.scenespec import pages
from worldseal.snapshots import Draft, canonical


@dataclass(frozen=True)
class Done:
    """A trial that is in the draft."""

    id: str
    seed: str
    verdict: Verdict
    attempts: tuple[Attempt, ...]


@dataclass(frozen=True)
class Line:
    """One submission's trials on one task, in the entry of that number."""

    entry: int
    name: str
    source: str
    task: str
    trials: Sequence[Done]
    task_seed: str | None = None

    @property
    def status(self) -> Status:
        """The submission's status."""
        return overall([trial.verdict for trial in self.trials])


def seal(
    draft: Draft,
    lines: Sequence[Line],
    pack: Pack,
    bench: Bench,
    settings: Mapping[str, Any],
    parent: str | None = None,
    seeds: SeedSet | None = None,
) -> Path:
    """Write everything around the trials, and seal."""
    machine = _machine(bench)
    entries: dict[int, list[Line]] = {}
    for line in lines:
        entries.setdefault(line.entry, []).append(line)
    for number, own in entries.items():
        entry = {"name": own[0].name, "machine": machine, "rows": [_row(line) for line in own]}
        draft.add_entry(number, {"entry.json": canonical(entry)})

    names = {
        file: f"pack-{number}-{re.sub(r'[^A-Za-z0-9._-]', '_', file)[-80:]}"
        for number, file in enumerate(pack.files)
    }
    configuration = {
        **settings,
        "sealed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": machine,
        "environment": bench.environment.model_dump() if bench.environment else None,
        "limits": pack.manifest.limits.model_dump(),
        "split": pack.split,
        "runtime": pages.identity() if pack.manifest.kind == "scenespec" else None,
        "pack_files": names,
        "tasks": [
            {
                "id": task.id,
                "shots": task.shots.model_dump(),
                "checks": {use.id: use.check.model_dump(mode="json") for use in task.checks},
            }
            for task in pack.manifest.tasks
        ],
    }
    header = {
        "kind": "grading",
        "parent": parent,
        "partial": any(
            (t.verdict.score or {}).get("partial") for line in lines for t in line.trials
        ),
        "verifier": verifier.describe(),
        "packs": [pack.identity()],
        "seed_commitment": seeds.commitment if seeds else None,
    }
    operator = {names[file]: text.encode() for file, text in pack.files.items()}
    operator["configuration.json"] = canonical(configuration)
    if seeds:
        operator["seeds.json"] = seeds.data
    board = _board(lines, machine.get("sandbox"))
    return draft.seal(header, {"board.json": canonical(board)}, operator)


def board_of(rows: Sequence[Row]) -> dict[str, Any]:
    """The result table that these rows of a whole grading are sealed with."""
    lines = [
        Line(
            int(row.trials[0].folder.split("/")[1]),
            row.submission,
            row.source,
            row.task,
            [Done(trial.id, trial.seed, trial, trial.attempts) for trial in row.trials],
        )
        for row in rows
    ]
    return _board(lines, rows[0].sandbox if rows else None)


def _board(lines: Sequence[Line], sandbox: str | None) -> dict[str, Any]:
    rows = []
    for line in sorted(lines, key=lambda line: line.entry):
        verdicts = [trial.verdict for trial in line.trials]
        rows.append(
            {
                "submission": line.name,
                "entry": line.entry,
                "task": line.task,
                "status": line.status,
                "trials": Counter(verdict.status for verdict in verdicts),
                "valid": sum(bool(verdict.is_valid) for verdict in verdicts),
                "false_successes": sum(verdict.is_false_success for verdict in verdicts),
                "violations": Counter(one.violation for one in verdicts if one.violation),
                "scores": [(verdict.score or {}).get("total") for verdict in verdicts],
            }
        )
    return {"sandbox": sandbox, "counts": Counter(line.status for line in lines), "rows": rows}


def _row(line: Line) -> dict[str, Any]:
    trials = [
        {"id": one.id, "seed": one.seed, "attempts": [a.model_dump() for a in one.attempts]}
        for one in line.trials
    ]
    return {
        "source": line.source,
        "task": line.task,
        "task_seed": line.task_seed,
        "status": line.status,
        "trials": trials,
    }


def _machine(bench: Bench) -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    machine = {"cpu": model[1] if model else platform.processor(), "cores": os.cpu_count()}
    if bench.rig:
        machine |= bench.rig.sandbox.describe()
        return {**machine, "budget_scale": round(bench.rig.scale, 2)}
    return machine
