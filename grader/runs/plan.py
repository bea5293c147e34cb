"""Every trial of a run, worked out before anything is asked or paid for."""

import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from worldseal.grader import submissions
from worldseal.grader.engine.trial import TrialRequest
from worldseal.grader.errors import UsageError
from worldseal.grader.kinds import kind_of
from worldseal.grader.runs.config import AnyLane, BuiltInLane, FolderLane, ModelLane, RunFile
from worldseal.grader.seeds import SeedSet, parse_task_seed, read_seeds
from worldseal.packs import BUILT_IN, Pack, TaskInstance, load_pack
from worldseal.sandbox.files import spelling_hint

MAX_RUN_TRIALS = 1_000_000
_NEAR_MISS_EVERY = 5


@dataclass(frozen=True)
class Planned:
    """One trial. `number` counts from 1 on its task, and `given` is None where a model is asked."""

    pack: Pack
    instance: TaskInstance
    number: int
    seed: str
    source: str
    given: bytes | Path | None = None

    @property
    def tag(self) -> str:
        """What tells it from the lane's other trials, in any later start of the run."""
        return f"{self.pack.manifest.name} {self.instance.task.id} {self.number}"

    def request(self, source: bytes | Path | None) -> TrialRequest:
        """The request to grade this submission as this trial."""
        return TrialRequest(
            self.pack, self.instance, source, self.seed, label=self.instance.task.id
        )


@dataclass
class Plan:
    """The packs, the tasks that are asked of each, and each lane's trials."""

    run: RunFile
    packs: list[Pack]
    held_out: SeedSet | None
    trials: list[list[Planned]] = field(default_factory=list)
    _instances: dict[tuple[str, str, str | None], TaskInstance] = field(default_factory=dict)

    def tasks(self, pack: Pack) -> list[str]:
        """The ids of the tasks that are asked of a pack."""
        ids = [task.id for task in pack.manifest.tasks]
        return [task for task in ids if self.run.tasks is None or task in self.run.tasks]

    def seeds_of(self, pack: Pack) -> SeedSet | None:
        """The held-out set, if it draws this pack's tasks."""
        if self.held_out is None or self.held_out.pack not in (None, pack.manifest.name):
            return None
        seeded = any(pack.is_seeded(pack.task(task)) for task in self.tasks(pack))
        return self.held_out if seeded else None

    def pose(self, pack: Pack, task: str, seed: str | None) -> TaskInstance:
        """The task for a seed, or for the run's own."""
        if seed is None and self.run.task_seed is not None:
            seed = parse_task_seed(self.run.task_seed)
        key = (pack.manifest.name, task, seed)
        if key not in self._instances:
            self._instances[key] = pack.pose(task, seed)
        return self._instances[key]

    def asked(self) -> Iterator[tuple[Pack, TaskInstance, int]]:
        """What every model is asked. All first trials come first, so a short run is a broad one."""
        for index, pack in itertools.product(range(self.run.trials), self.packs):
            held_out = self.seeds_of(pack)
            seed = held_out.seeds[index % len(held_out.seeds)] if held_out else None
            for task in self.tasks(pack):
                yield pack, self.pose(pack, task, seed), index + 1

    def page_seed(self, number: int) -> str:
        """The seed of the page's randomness in the trial of this number."""
        return str(self.run.seed + number - 1)


def make_plan(run: RunFile, home: Path) -> Plan:
    """Paths are taken from `home`. Raises UsageError or PackError."""
    packs = [_pack(home, name) for name in run.packs]
    plan = Plan(run, packs, read_seeds(_path(home, run.seeds)) if run.seeds else None)
    _check(plan)
    plan.trials = [list(_trials(plan, lane, home)) for lane in run.lanes]
    return plan


def _pack(home: Path, name: str) -> Pack:
    if name.partition(":")[0] in BUILT_IN:
        return load_pack(name)
    whole, _, split = name.rpartition(":")
    if whole and not os.path.lexists(_path(home, name)):
        return load_pack(f"{_path(home, whole)}:{split}")
    return load_pack(_path(home, name))


def _path(home: Path, given: str) -> Path:
    if given.startswith("~/") or given == "~":
        home, given = Path(os.path.expanduser("~")), given[2:]  # noqa: PTH111 - there may be none
    return home / given


def _check(plan: Plan) -> None:
    run = plan.run
    for name, count in Counter(pack.manifest.name for pack in plan.packs).items():
        if count > 1:
            raise UsageError(f"the pack {name} is named {count} times; choose its tasks with tasks")
    known = [task.id for pack in plan.packs for task in pack.manifest.tasks]
    if unknown := [task for task in run.tasks or () if task not in known]:
        raise UsageError(f"there is no task {unknown[0]}; the run has {', '.join(known)}")
    if idle := [pack.manifest.name for pack in plan.packs if not plan.tasks(pack)]:
        raise UsageError(f"tasks names no task of the pack {idle[0]}")
    if plan.held_out and not any(map(plan.seeds_of, plan.packs)):
        owner = f"were committed for the pack {plan.held_out.pack} and " * bool(plan.held_out.pack)
        raise UsageError(f"the seeds in {run.seeds} {owner}draw no task of this run")
    count = len(run.lanes) * run.trials * sum(len(plan.tasks(pack)) for pack in plan.packs)
    if count > MAX_RUN_TRIALS:
        raise UsageError(f"{count} trials are more than the limit of {MAX_RUN_TRIALS} for a run")


def _trials(plan: Plan, lane: AnyLane, home: Path) -> Iterator[Planned]:
    if isinstance(lane, FolderLane):
        yield from _in_folder(plan, lane, _path(home, lane.folder))
        return
    for turn, (pack, instance, number) in enumerate(plan.asked(), 1):
        seed = plan.page_seed(number)
        if isinstance(lane, ModelLane):
            yield Planned(pack, instance, number, seed, lane.model)
        else:
            yield Planned(
                pack,
                instance,
                number,
                seed,
                "built-in",
                _built_in_answer(lane, instance, number, turn),
            )


def _built_in_answer(lane: BuiltInLane, instance: TaskInstance, number: int, turn: int) -> bytes:
    texts = [text for text in (instance.solution, instance.alternative) if text]
    miss_is_due = lane.built_in is True and turn % _NEAR_MISS_EVERY == 2 and instance.misses
    if lane.built_in == "near-misses" or miss_is_due:
        texts = [miss.text for miss in instance.misses]
    if not texts:
        lacks = "near miss" if lane.built_in == "near-misses" else "solution"
        raise UsageError(f"the lane {lane.name} is built in, and {instance.task.id} has no {lacks}")
    return texts[(number - 1) % len(texts)].encode()


def _in_folder(plan: Plan, lane: FolderLane, folder: Path) -> Iterator[Planned]:
    """Each file is one trial: to grade one file three times would claim three observations."""
    if not folder.is_dir():
        raise UsageError(f"the lane {lane.name}: {folder} is not a folder{spelling_hint(folder)}")
    files: dict[tuple[str, str], list[submissions.Submission]] = defaultdict(list)
    kinds = {kind.suffixes: kind for kind in map(kind_of, plan.packs)}
    for suffixes, kind in kinds.items():
        found, problems = submissions.find([folder], kind)
        if problems and (found or len(kinds) == 1):
            raise UsageError("\n".join(f"the lane {lane.name}: {line}" for line in problems))
        packs = [pack for pack in plan.packs if kind_of(pack).suffixes == suffixes]
        for file in found:
            files[_place(packs, file)].append(file)
    planned = 0
    for pack in plan.packs:
        held_out = plan.seeds_of(pack)
        for task in plan.tasks(pack):
            of_task = files[pack.manifest.name, task]
            if len(pack.manifest.tasks) > 1 and len({file.below[:-2] for file in of_task}) > 1:
                raise UsageError(f"{folder} holds {task} under several names; give each a lane")
            for number, file in enumerate(of_task, 1):
                drawn = held_out and pack.is_seeded(pack.task(task))
                seed = (
                    held_out.seed_for(file.below[-1], file.source) if held_out and drawn else None
                )
                instance, planned = plan.pose(pack, task, seed), planned + 1
                yield Planned(
                    pack, instance, number, plan.page_seed(number), file.source, file.path
                )
    if not planned:
        raise UsageError(f"the lane {lane.name}: {folder} has no file for any task of this run")


def _place(packs: Sequence[Pack], file: submissions.Submission) -> tuple[str, str]:
    """The pack and the task that a file is for, as its path says."""
    named = [pack for pack in packs if pack.manifest.name in file.below[:-1]] or packs
    for part in file.below[-2:]:
        fits = [pack for pack in named if part in {task.id for task in pack.manifest.tasks}]
        if len(fits) == 1:
            return fits[0].manifest.name, part
    if len(named) == 1 and len(tasks := named[0].manifest.tasks) == 1:
        return named[0].manifest.name, tasks[0].id
    layout = "<pack>/" * (len(packs) > 1) + f"<task>/<instance>{file.path.suffix}"
    raise UsageError(f"{file.source} is for no task of this run; lay it out as {layout}")
