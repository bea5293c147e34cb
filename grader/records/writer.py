"""Writing a grading: trials as they finish, then the entries, the board and the header."""

import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from worldseal.grader import verifier
from worldseal.grader.records import model
from worldseal.grader.records.board import board_of, scope_of
from worldseal.grader.records.model import Entry, EntryRow, EntryTrial, Settings
from worldseal.grader.records.trial_files import TrialFiles
from worldseal.grader.results import Attempt, Generation, Lane, Row, Trial
from worldseal.grader.seeds import SeedSet
from worldseal.grader.statistics import Scope
from worldseal.grader.verdict import Verdict, overall
from worldseal.packs import Pack
from worldseal.packs.rules import rule_files
from worldseal.sandbox.evidence import Environment
from worldseal.snapshots import Draft, digest, layout


@dataclass(frozen=True, slots=True)
class RowKey:
    """Trials with equal keys make one row. `pack` is named only where a grading has several."""

    entry: int
    name: str
    source: str
    task: str
    task_seed: str | None = None
    pack: str | None = None


class _Written(NamedTuple):
    """All that is remembered of a trial. `listing` is its EntryTrial, as JSON to save memory."""

    order: int
    row: RowKey
    seed: str
    listing: str
    summary: Trial


class GradingWriter:
    """A grading in the making. Leaving the `with` block discards whatever was not sealed.

    Files go to disk as they are added, from any thread and in any order. Raises StoreError.
    """

    def __init__(self, store: Path) -> None:
        self._draft = Draft(store)
        self._lock = threading.Lock()
        self._written: list[_Written] = []
        self._summaries: dict[str, Trial] = {}
        self._lanes: dict[int, Lane] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draft.close()

    def add_trial(
        self,
        row: RowKey,
        trial: TrialFiles,
        attempts: Sequence[Attempt],
        generation: Generation | None = None,
        *,
        order: int | None = None,
    ) -> str:
        """Write a trial and return its id. Rows and trials are listed by `order`, or as added."""
        seed, verdict = trial.subject.seed, trial.verdict
        trial_id = self._draft.add_trial(row.entry, trial.files)
        listing = EntryTrial(
            id=trial_id, seed=seed, attempts=tuple(attempts), generation=generation
        ).model_dump_json()
        with self._lock:
            order = len(self._written) if order is None else order
            summary = self._summary(verdict, generation)
            self._written.append(_Written(order, row, seed, listing, summary))
        return trial_id

    def add_entry_files(self, entry: int, files: Mapping[str, bytes]) -> None:
        """Write files, such as a model's raw replies, beside the `entry.json` of an entry."""
        self._draft.add_files(entry, files)

    def set_lane(self, entry: int, lane: Lane) -> None:
        """Say where an entry's submissions came from."""
        self._lanes[entry] = lane

    def seal(
        self,
        packs: Sequence[Pack],
        settings: Settings,
        machine: dict[str, Any],
        environment: Environment | None,
        *,
        parent: str | None = None,
        seeds: SeedSet | None = None,
        scopes: Sequence[Scope] = (),
        runtimes: Mapping[str, dict[str, Any] | None] | None = None,
    ) -> Path:
        """Write everything around the trials, and return the snapshot's folder.

        `scopes` are what the statistics are over, by default each pack under these settings.
        `runtimes` identifies, by a pack's name, the code that draws its submissions.
        """
        trials = sorted(self._written, key=lambda trial: trial.order)
        scopes = scopes or [scope_of(pack, settings, seeds is not None) for pack in packs]
        seeds_of_rows: set[tuple[str, ...]] = set()
        rows = self._write_entries(trials, machine, seeds_of_rows)
        is_run = settings.run is not None

        operator: dict[str, bytes] = {}
        used = [_add_pack(pack, runtimes or {}, operator) for pack in packs]
        operator["configuration.json"] = model.Configuration(
            **settings.as_json(),
            **{name: getattr(used[0], name) for name in model.ConfiguredPack.model_fields},
            packs=used if len(used) > 1 else None,
            seeds=list(dict.fromkeys(trial.seed for trial in trials)),
            seeds_vary=True if len(seeds_of_rows) > 1 and not is_run else None,
            task_seeds=list(dict.fromkeys(t.row.task_seed for t in trials if t.row.task_seed)),
            scopes=list(scopes),
            sealed_at=datetime.now(UTC).isoformat(timespec="seconds"),
            machine=machine,
            environment=environment,
        ).as_bytes()
        if seeds:
            operator["seeds.json"] = seeds.data
        asked = {scope.pack: scope.tasks for scope in scopes}
        rules = [_rules_of(pack, asked.get(pack.manifest.name, ()), rows) for pack in packs]
        operator["rules.json"] = model.Rules(packs=rules).as_bytes()
        header = model.Header(
            format=1,
            kind="grading",
            parent=parent,
            rules=digest(operator["rules.json"]),
            entries=len({row.entry for row in rows}),
            partial=any(t.summary.score and t.summary.score.partial for t in trials),
            verifier=model.DescribedVerifier(**verifier.describe()),
            packs=[model.PackIdentity(**pack.identity()) for pack in packs],
            seed_commitment=seeds.commitment if seeds else None,
            run=model.RunStatus(status=settings.status or "completed") if is_run else None,
        )
        board = board_of(rows, scopes).as_bytes()
        return self._draft.seal(header.as_json(), {"board.json": board}, operator)

    def _summary(self, verdict: Verdict, generation: Generation | None) -> Trial:
        """What the board needs of a trial. Trials that ended alike share one object."""
        wording = {"expected": "", "actual": "", "measured": {}, "frames": ()}
        fields = verdict.model_dump(mode="json", exclude={"errors"})
        fields["reason"] = verdict.reason if verdict.is_unsupported else None
        fields["checks"] = [check | wording for check in fields["checks"]]
        if (key := json.dumps(fields)) not in self._summaries:
            self._summaries[key] = Trial(**fields, id="", seed="", folder="", attempts=())
        if generation is None:
            return self._summaries[key]
        spent = Generation(cost_usd=generation.cost_usd, latency_s=generation.latency_s)
        return self._summaries[key].model_copy(update={"generation": spent})

    def _write_entries(
        self,
        trials: Sequence[_Written],
        machine: dict[str, Any],
        seeds_of_rows: set[tuple[str, ...]],
    ) -> list[Row]:
        """Write each `entry.json`, note each row's page seeds, and return the rows in summary."""
        entries: dict[int, dict[RowKey, list[_Written]]] = defaultdict(dict)
        for trial in trials:
            entries[trial.row.entry].setdefault(trial.row, []).append(trial)
        rows = []
        for number in sorted(entries):
            lane, listed = self._lanes.get(number), []
            distinct: dict[tuple[object, ...], Row] = {}
            planned: Counter[tuple[str | None, str, str | None, tuple[str, ...]]] = Counter()
            for key, written in entries.pop(number).items():
                page_seeds = tuple(trial.seed for trial in written)
                seeds_of_rows.add(page_seeds)
                planned[key.pack, key.task, key.task_seed, page_seeds] += 1
                summaries = tuple(trial.summary for trial in written)
                row = EntryRow(
                    source=key.source,
                    pack=key.pack,
                    task=key.task,
                    task_seed=key.task_seed,
                    status=overall(summaries),
                    trials=[EntryTrial(**json.loads(trial.listing)) for trial in written],
                )
                listed.append(row)
                # The board ignores a row's source, so rows that ended alike share one object.
                alike = (key.name, key.pack, key.task, key.task_seed, *map(id, summaries))
                if alike not in distinct:
                    distinct[alike] = Row(
                        **(dict(row) | {"trials": summaries}),
                        submission=key.name,
                        entry=number,
                        lane=lane,
                        sandbox=machine.get("sandbox"),
                    )
                rows.append(distinct[alike])
            entry = Entry(
                name=rows[-1].submission,
                lane=lane,
                machine=machine,
                rows=listed,
                planned=[
                    model.PlannedRows(
                        pack=pack, task=task, task_seed=task_seed, seeds=seeds, rows=count
                    )
                    for (pack, task, task_seed, seeds), count in planned.items()
                ],
            )
            self._draft.add_entry(number, {layout.ENTRY: entry.as_bytes()})
        return rows


def _rules_of(pack: Pack, asked: Iterable[str], rows: Iterable[Row]) -> model.PackRules:
    """Parties get these, so they hold no task that was not asked for, as of a hidden split."""
    graded = (row.task for row in rows if row.pack in (None, pack.manifest.name))
    return model.PackRules(**pack.identity(), files=rule_files(pack, {*asked, *graded}))


def _add_pack(
    pack: Pack, runtimes: Mapping[str, dict[str, Any] | None], operator: dict[str, bytes]
) -> model.NamedPack:
    """Put a pack's files into the operator's part, and return what the configuration says of it."""
    names = {
        file: f"pack-{number}-{re.sub(r'[^A-Za-z0-9._-]', '_', file)[-80:]}"
        for number, file in enumerate(pack.files, len(operator))
    }
    operator |= {names[file]: text.encode() for file, text in pack.files.items()}
    return model.NamedPack(
        name=pack.manifest.name,
        limits=pack.manifest.limits,
        split=pack.split,
        runtime=runtimes.get(pack.manifest.name),
        pack_files=names,
        tasks=[
            model.ConfiguredTask(
                id=task.id,
                shots=task.shots,
                checks={use.id: use.check.model_dump(mode="json") for use in task.checks},
            )
            for task in pack.manifest.tasks
        ],
    )
