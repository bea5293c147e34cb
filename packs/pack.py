"""A loaded pack, and the instance of a task that a task seed gives."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import Template
from typing import TYPE_CHECKING, Any

from blake3 import blake3
from pydantic import ValidationError

from worldseal.packs.formulas import Formulas
from worldseal.packs.generators import Draw, Miss, find_generator
from worldseal.packs.kinds import KINDS, Kind
from worldseal.packs.model import Manifest, NearMiss, Task, explain
from worldseal.packs.numbers import has_draws
from worldseal.packs.sources import MAX_FILE_BYTES, PackError
from worldseal.packs.stated import StatedTask

if TYPE_CHECKING:  # the formats of plans are slow to import, and only a pack of plans needs them
    from worldseal.checks.plans.scorer import Scorer
    from worldseal.packs.suites import PlanTask

DEFAULT_TASK_SEED = "1"


@dataclass(frozen=True)
class TaskInstance:
    """A task for one task seed: all its checks, its prompt, its solutions and its near misses.

    `seed` is None if no seed changes the task. Only a plan's task has a `scorer`.
    """

    task: Task
    seed: str | None
    messages: tuple[dict[str, str], ...]
    solution: str | None
    alternative: str | None
    misses: tuple[Miss, ...]
    scorer: "Scorer[Any] | None" = None

    @property
    def prompt(self) -> str:
        """The messages as one text."""
        return "\n\n".join(message["content"] for message in self.messages)


@dataclass(frozen=True)
class Pack:
    """A manifest, and the text of each file that it names. With a `split`, it has fewer tasks.

    `rules_of` is the digest of a whole pack, if these files are only the part of it that decides.
    A task with numbers is in the manifest as the default task seed gives it, and in `stated`.
    """

    manifest: Manifest
    files: dict[str, str]
    plans: Mapping[str, "PlanTask"] = field(default_factory=dict, repr=False)
    split: str | None = None
    rules_of: str | None = None
    stated: Mapping[str, StatedTask] = field(default_factory=dict, repr=False)

    @property
    def kind(self) -> Kind:
        """The kind of submission that it takes."""
        return KINDS[self.manifest.kind]

    @cached_property
    def digest(self) -> str:
        """A hash of its files' text, whatever encoding and line ends they were saved with."""
        text = json.dumps(self.files, sort_keys=True)
        return self.rules_of or blake3(text.encode()).hexdigest()

    def identity(self) -> dict[str, str]:
        """Its name, version and digest."""
        return {"name": self.manifest.name, "version": self.manifest.version, "digest": self.digest}

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.manifest.tasks}

    def task(self, task_id: str) -> Task:
        """The task with this id."""
        if task_id not in (tasks := self._tasks):
            name = ":".join(filter(None, [self.manifest.name, self.split]))
            raise PackError(f"the pack {name} has no task {task_id}; it has {', '.join(tasks)}")
        return tasks[task_id]

    def only(self, split: str) -> "Pack":
        """The same pack, with the tasks of one split."""
        tasks = tuple(task for task in self.manifest.tasks if split in task.splits)
        if not tasks:
            known = sorted({name for task in self.manifest.tasks for name in task.splits})
            raise PackError(
                f"the pack {self.manifest.name} has no split {split}; "
                f"it has {', '.join(known) or 'none'}"
            )
        manifest = self.manifest.model_copy(update={"tasks": tasks})
        return replace(self, manifest=manifest, split=split)

    def is_seeded(self, task: Task) -> bool:
        """Whether a task seed changes this task."""
        return task.generator is not None or has_draws(task.numbers) or task.id in self.plans

    def pose(self, task_id: str, seed: str | None = None) -> TaskInstance:
        """The task for a task seed, which is a whole number in decimal."""
        task, seed = self.task(task_id), seed or DEFAULT_TASK_SEED
        if plan := self.plans.get(task_id):
            examples = (plan.solution, plan.alternative, plan.misses)
            return TaskInstance(task, seed, plan.messages(seed), *examples, plan.scorer)
        if task.generator is None:
            return self._pose_written(task, seed)
        try:
            generator = find_generator(task.generator)
        except LookupError as error:
            raise PackError(f"the task {task_id}: {error}") from error
        drawn = generator(Draw(task_id, seed))
        try:
            whole = Task(**{**dict(task), "checks": task.checks + drawn.checks})
        except ValidationError as error:
            raise PackError(f"the generator {task.generator}: {explain(error)}") from error
        whole = whole.scored_by(self.kind.scoring)
        messages = _as_messages(Template(self.files[task.prompt]).safe_substitute(drawn.values))
        return TaskInstance(whole, seed, messages, drawn.solution, drawn.alternative, drawn.misses)

    def _pose_written(self, task: Task, seed: str) -> TaskInstance:
        """A task whose prompt and solutions are files, with its numbers filled into them."""
        formulas: Formulas | None = None
        if task.numbers:
            drawn, formulas = self.stated[task.id].draw(seed)
            shots = drawn.shots.model_copy(update={"libraries": task.shots.libraries})
            task = drawn.model_copy(update={"shots": shots})

        def fill(text: str, where: str, *, is_code: bool = True) -> str:
            key = f"{where} of the task {task.id}, task seed {seed}"
            return formulas.fill_text(text, key, is_code=is_code) if formulas else text

        prompt = fill(self.files[task.prompt], task.prompt, is_code=False)
        solution, alternative = (
            fill(self.files[file], file) if file else None
            for file in (task.solution, task.alternative)
        )
        misses = tuple(
            Miss(m.name, m.fails, fill(self.near_miss(task, m), f"the near miss {m.name}"))
            for m in task.near_misses
        )
        return TaskInstance(
            task.scored_by(self.kind.scoring),
            seed if self.is_seeded(task) else None,
            _as_messages(prompt),
            solution,
            alternative,
            misses,
        )

    def near_miss(self, task: Task, miss: NearMiss) -> str:
        """The text of a near miss, before any formula is filled."""
        text = self.files[str(task.solution)]
        for old, new in miss.edits:
            if old not in text:
                raise PackError(
                    f"the near miss {miss.name} edits {old!r}, which its solution lacks"
                )
            if len(text) + text.count(old) * (len(new) - len(old)) > MAX_FILE_BYTES:
                limit = f"the limit of {MAX_FILE_BYTES >> 20} MB"
                raise PackError(f"the near miss {miss.name} grows larger than {limit}")
            text = text.replace(old, new)
        return text


def _as_messages(prompt: str) -> tuple[dict[str, str], ...]:
    return ({"role": "user", "content": prompt},)
