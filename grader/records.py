"""The sealed files around the trials: the header, the board, the operator's part and entries."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from worldseal.grader import verifier
from worldseal.grader.board import board_of, scope_of
from worldseal.grader.results import Attempt, Generation, Lane, Row, Trial
from worldseal.grader.seeds import SeedSet
from worldseal.grader.statistics import Scope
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
    generation: Generation | None = None


@dataclass(frozen=True)
class Line:
    """One submission's trials on one task, in the entry of that number, with its `files`."""

    entry: int
    name: str
    source: str
    task: str
    trials: Sequence[Done]
    task_seed: str | None = None
    lane: Lane | None = None
    pack: str | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        """The submission's status."""
        return overall([trial.verdict for trial in self.trials])


def seal(
    draft: Draft,
    lines: Sequence[Line],
    pack: Pack | Sequence[Pack],
    bench: Bench,
    settings: Mapping[str, Any],
    parent: str | None = None,
    seeds: SeedSet | None = None,
    scopes: Sequence[Scope] = (),
) -> Path:
    """Write everything around the trials, and seal. A run's `settings` have `run` and `status`."""
    machine = bench.describe()
    entries: dict[int, list[Line]] = {}
    for line in lines:
        entries.setdefault(line.entry, []).append(line)
    for number, own in entries.items():
        entry = {"name": own[0].name, "machine": machine, "rows": [_row(line) for line in own]}
        if lane := own[0].lane:
            entry["lane"] = lane.model_dump(mode="json")
        files = {name: data for line in own for name, data in line.files.items()}
        draft.add_entry(number, {**files, "entry.json": canonical(entry)})

    packs = [pack] if isinstance(pack, Pack) else pack
    scopes = scopes or [scope_of(one, settings, seeds is not None) for one in packs]
    operator: dict[str, bytes] = {}
    stated = [_add_pack(one, operator) for one in packs]
    named = [{"name": one.manifest.name, **its} for one, its in zip(packs, stated, strict=True)]
    configuration = {
        **settings,
        "scopes": [scope.model_dump() for scope in scopes],
        "sealed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": machine,
        "environment": bench.environment.model_dump() if bench.environment else None,
        **stated[0],
        **({"packs": named} if len(packs) > 1 else {}),
    }
    header = {
        "kind": "grading",
        "parent": parent,
        "partial": any(
            (t.verdict.score or {}).get("partial") for line in lines for t in line.trials
        ),
        "verifier": verifier.describe(),
        "packs": [one.identity() for one in packs],
        "seed_commitment": seeds.commitment if seeds else None,
        **({"run": {"status": settings["status"]}} if "run" in settings else {}),
    }
    operator["configuration.json"] = canonical(configuration)
    if seeds:
        operator["seeds.json"] = seeds.data
    board = board_of([_as_read(line, machine.get("sandbox")) for line in lines], scopes)
    return draft.seal(header, {"board.json": canonical(board)}, operator)


def _add_pack(pack: Pack, operator: dict[str, bytes]) -> dict[str, Any]:
    """Put a pack's files into the operator's part, and return what the configuration says of it."""
    names = {
        file: f"pack-{number}-{re.sub(r'[^A-Za-z0-9._-]', '_', file)[-80:]}"
        for number, file in enumerate(pack.files, len(operator))
    }
    operator |= {names[file]: text.encode() for file, text in pack.files.items()}
    return {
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


def _as_read(line: Line, sandbox: str | None) -> Row:
    """The row that a reader of the snapshot will see."""
    trials = [
        Trial(
            **dict(one.verdict),
            id=one.id,
            seed=one.seed,
            folder=f"entries/{line.entry}/trials/{one.id}",
            attempts=one.attempts,
            generation=one.generation,
        )
        for one in line.trials
    ]
    return Row(
        submission=line.name,
        entry=line.entry,
        lane=line.lane,
        pack=line.pack,
        source=line.source,
        task=line.task,
        task_seed=line.task_seed,
        status=line.status,
        sandbox=sandbox,
        trials=tuple(trials),
    )


def _row(line: Line) -> dict[str, Any]:
    trials = [
        {
            "id": one.id,
            "seed": one.seed,
            "attempts": [attempt.model_dump() for attempt in one.attempts],
            **({"generation": one.generation.model_dump(mode="json")} if one.generation else {}),
        }
        for one in line.trials
    ]
    return {
        **({"pack": line.pack} if line.pack else {}),
        "source": line.source,
        "task": line.task,
        "task_seed": line.task_seed,
        "status": line.status,
        "trials": trials,
    }
