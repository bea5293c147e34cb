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
from worldseal.grader.results import Attempt
from worldseal.grader.trial import Bench
from worldseal.grader.verdict import Status, Verdict, overall
from worldseal.packs import Pack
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
) -> Path:
    """Write everything around the trials, and seal."""
    machine = _machine(bench)
    entries: dict[int, list[Line]] = {}
    for line in lines:
        entries.setdefault(line.entry, []).append(line)
    for number, own in entries.items():
        entry = {"name": own[0].name, "machine": machine, "rows": [_row(line) for line in own]}
        draft.add_entry(number, {"entry.json": canonical(entry)})

    board = {
        "sandbox": machine.get("sandbox"),
        "counts": Counter(line.status for line in lines),
        "rows": [
            {
                "submission": line.name,
                "entry": line.entry,
                "task": line.task,
                "status": line.status,
                "trials": Counter(trial.verdict.status for trial in line.trials),
                "scores": [(trial.verdict.score or {}).get("total") for trial in line.trials],
            }
            for line in lines
        ],
    }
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
        "verifier": verifier.identity(),
        "packs": [pack.identity()],
        "seed_commitment": None,
    }
    operator = {names[file]: text.encode() for file, text in pack.files.items()}
    operator["configuration.json"] = canonical(configuration)
    return draft.seal(header, {"board.json": canonical(board)}, operator)


def _row(line: Line) -> dict[str, Any]:
    trials = [
        {"id": one.id, "seed": one.seed, "attempts": [a.model_dump() for a in one.attempts]}
        for one in line.trials
    ]
    return {"source": line.source, "task": line.task, "status": line.status, "trials": trials}


def _machine(bench: Bench) -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    machine = {"cpu": model[1] if model else platform.processor(), "cores": os.cpu_count()}
    if bench.rig:
        machine |= bench.rig.sandbox.describe()
        return {**machine, "budget_scale": round(bench.rig.scale, 2)}
    return machine
