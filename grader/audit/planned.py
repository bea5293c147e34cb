"""Holds a grading's trials to what it says was planned: each planned trial exactly once.

Every statement of the plan that is disclosed is used. The first release sealed fewer of them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from worldseal.grader.audit.commitment import revealed_seeds
from worldseal.grader.audit.differences import Mismatch
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_board, read_configuration, read_entry, read_header
from worldseal.grader.records.model import Configuration, Entry, EntryRow, Header
from worldseal.grader.seeds import SeedSet, parse_seeds
from worldseal.snapshots import Snapshot, SnapshotError, layout

_SHOWN = 12
_MAX_RUN_TRIALS = 100_000  # of one task: far more than a run may ask for

# What is wrong, what is sealed, and what was planned.
_Fault = tuple[str, str, str]


def off_plan(snapshot: Snapshot) -> list[Mismatch]:
    """Each way in which the disclosed entries depart from the plan. Raises SnapshotError."""
    header, configuration = read_header(snapshot), read_configuration(snapshot)
    entries = {number: read_entry(snapshot, number) for number in snapshot.entry_numbers}
    withheld = [int(part.split("/")[1]) for part in snapshot.withheld if "/" in part]
    numbers = sorted([*entries, *withheld])
    found = _at(layout.HEADER, None, _parties(header, numbers, entries))
    found += _at(layout.BOARD, None, _board(snapshot, numbers))
    run = None
    if configuration:
        run = _Run(snapshot, header, configuration, entries) if configuration.run else None
        found += _at(layout.CONFIGURATION, None, _settings(header, configuration, entries, numbers))
        found += _at(layout.CONFIGURATION, None, run.lanes(len(numbers)) if run else ())
    for number, entry in entries.items():
        faults = [*_repeats(entry), *_own_plan(header, entry)]
        if run:
            faults += run.trials(number, entry)
        elif configuration and not configuration.seeds_vary:
            faults += _page_seeds(entry, configuration.seeds)
        elif not header.run and entry.planned is None:
            # Then `grade` sealed it, which gives every row the same seeds.
            every = {t.seed: None for e in entries.values() for r in e.rows for t in r.trials}
            faults += _page_seeds(entry, list(every))
        found += _at(f"{layout.entry_folder(number)}/{layout.ENTRY}", entry.name, faults)
    return found


def plan_is_disclosed(snapshot: Snapshot) -> bool:
    """Whether it says what was planned. A party's copy from the first release does not."""
    return "operator" not in snapshot.withheld or read_header(snapshot).entries is not None


def describe(mismatch: Mismatch) -> str:
    """One departure from the plan, as a sentence."""
    return (
        f"its trials are not those that were planned: in {mismatch.path}, {mismatch.what}: "
        f"sealed {mismatch.sealed}, planned {mismatch.recomputed}"
    )


def _at(path: str, name: str | None, faults: Iterable[_Fault]) -> list[Mismatch]:
    return [Mismatch(path, name, *fault) for fault in faults]


def _parties(header: Header, numbers: list[int], entries: Mapping[int, Entry]) -> Iterator[_Fault]:
    if header.entries not in (None, len(numbers)):
        yield "the number of entries", str(len(numbers)), str(header.entries)
    elif numbers != list(range(len(numbers))):
        yield "the entries' numbers", _listed(numbers), f"0 to {len(numbers) - 1}"
    for name, count in Counter(entry.name for entry in entries.values()).items():
        if count > 1:
            yield f"entries named {name}", str(count), "1"


def _board(snapshot: Snapshot, numbers: list[int]) -> Iterator[_Fault]:
    if (board := read_board(snapshot)) is None:
        return
    if (with_rows := sorted({row.entry for row in board.rows})) != numbers:
        yield "the entries with rows", _listed(with_rows), _listed(numbers)


def _settings(
    header: Header, configuration: Configuration, entries: Mapping[int, Entry], numbers: list[int]
) -> Iterator[_Fault]:
    """The configuration lists each seed that some trial is on, and no other."""
    status = (configuration.status or "completed") if configuration.run else None
    if (stated := header.run.status if header.run else None) != status:
        yield "the run's status", stated or "no run", status or "no run"
    rows = [row for entry in entries.values() for row in entry.rows]
    for key, used in (
        ("seeds", {trial.seed for row in rows for trial in row.trials}),
        ("task_seeds", {row.task_seed for row in rows if row.task_seed}),
    ):
        listed = getattr(configuration, key)
        lacking = len(entries) == len(numbers) and set(listed) - used
        if key in configuration.model_fields_set and (lacking or used - set(listed)):
            yield f"the trials' {key}", _listed(sorted(used, key=_by_value)), _listed(listed)


def _repeats(entry: Entry) -> Iterator[_Fault]:
    rows = Counter((row.source, row.pack, row.task, row.task_seed) for row in entry.rows)
    for (source, _, task, task_seed), count in rows.items():
        if count > 1:
            yield f"rows for {source or 'one source'} on {_task(task, task_seed)}", str(count), "1"
    for row in entry.rows:
        for seed, count in Counter(trial.seed for trial in row.trials).items():
            if count > 1:
                yield (
                    f"trials of {_task(row.task, row.task_seed)} with seed {seed}",
                    str(count),
                    "1",
                )


def _own_plan(header: Header, entry: Entry) -> Iterator[_Fault]:
    if entry.planned is None:
        if header.entries is not None:
            yield "planned", "absent", "the entry's planned rows"
        return
    planned: Counter[tuple[str | None, str, str | None, tuple[str, ...]]] = Counter()
    for rows in entry.planned:
        planned[rows.pack, rows.task, rows.task_seed, rows.seeds] += rows.rows
    sealed = Counter((row.pack, row.task, row.task_seed, _seeds(row)) for row in entry.rows)
    for key in dict.fromkeys([*planned, *sealed]):
        if sealed[key] != planned[key]:
            what = f"rows on {_task(key[1], key[2])} with the seeds {_listed(key[3])}"
            yield what, str(sealed[key]), str(planned[key])


def _page_seeds(entry: Entry, seeds: list[str]) -> Iterator[_Fault]:
    for row in entry.rows:
        if list(_seeds(row)) != seeds:
            what = f"the seeds of {_task(row.task, row.task_seed)}"
            yield what, _listed(_seeds(row)), _listed(seeds)


class _Run:
    """What a run's file asks of each lane."""

    def __init__(
        self,
        snapshot: Snapshot,
        header: Header,
        configuration: Configuration,
        entries: Mapping[int, Entry],
    ) -> None:
        run: Mapping[str, Any] = configuration.run or {}
        try:
            self._first_seed, self._trials = int(run["seed"]), int(run["trials"])
            self._lanes = [(lane["name"], "folder" in lane) for lane in run["lanes"]]
            data = revealed_seeds(snapshot)
            self._held_out: SeedSet | None = parse_seeds(data) if data else None
        except (LookupError, TypeError, ValueError, UsageError) as error:
            raise SnapshotError(f"{layout.CONFIGURATION} does not describe a run") from error
        if self._trials > _MAX_RUN_TRIALS:
            raise SnapshotError(f"{layout.CONFIGURATION} plans more trials than a run can have")
        self._first_pack = header.packs[0].name
        self._tasks = [(scope.pack, task) for scope in configuration.scopes for task in scope.tasks]
        if header.parent:  # a regrade's pack may have tasks that the run's did not
            ran = {self._task_of(row) for entry in entries.values() for row in entry.rows}
            self._tasks = [task for task in self._tasks if task in ran]

    def lanes(self, entries: int) -> Iterator[_Fault]:
        """There is one entry for each lane."""
        if entries != len(self._lanes):
            yield "the number of lanes", str(entries), str(len(self._lanes))

    def trials(self, number: int, entry: Entry) -> Iterator[_Fault]:
        """A lane's trials of a task are numbered, and the number gives both seeds."""
        name, is_folder = self._lanes[number] if number < len(self._lanes) else ("no lane", False)
        if name != entry.name:
            yield "name", entry.name, str(name)
        by_task: dict[tuple[str, str], list[tuple[str, str | None]]] = defaultdict(list)
        for row in entry.rows:
            by_task[self._task_of(row)] += [(trial.seed, row.task_seed) for trial in row.trials]
        for pack, task in dict.fromkeys([*self._tasks, *by_task]):
            trials = sorted(by_task[pack, task], key=lambda trial: _by_value(trial[0]))
            count = len(trials) if is_folder else self._trials * ((pack, task) in self._tasks)
            planned = [str(self._first_seed + index) for index in range(count)]
            if (seeds := [seed for seed, _ in trials]) != planned:
                yield f"the seeds of task {task}", _listed(seeds), _listed(planned)
            elif not is_folder and self._held_out and self._held_out.pack in (None, pack):
                drawn = self._held_out.seeds
                for index, (seed, task_seed) in enumerate(trials):
                    if task_seed not in (None, its_turn := drawn[index % len(drawn)]):
                        yield f"the task seed of {task}, seed {seed}", str(task_seed), its_turn

    def _task_of(self, row: EntryRow) -> tuple[str, str]:
        return row.pack or self._first_pack, row.task


def _seeds(row: EntryRow) -> tuple[str, ...]:
    return tuple(trial.seed for trial in row.trials)


def _by_value(seed: str) -> tuple[int, str]:
    return len(seed), seed


def _task(task: str, task_seed: str | None) -> str:
    return f"task {task}" + (f", task seed {task_seed}" if task_seed else "")


def _listed(values: Iterable[object]) -> str:
    texts = list(map(str, values))
    more = f" and {len(texts) - _SHOWN} more" * (len(texts) > _SHOWN)
    return ", ".join(texts[:_SHOWN]) + more or "none"
