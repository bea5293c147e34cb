"""Proves a pack: each solution is accepted, and each near miss fails the check meant for it.

No task may accept another's solution, its own for other numbers, or an empty scene.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.progress import BatchProgress
from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.grader.kinds import kind_of
from worldseal.grader.rescore import rescore_as
from worldseal.packs import Pack, PackError, Task, TaskInstance, load_pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

SEEDS = 5  # on which a solution is graded
PAGE_SEEDS = 3  # a page costs many times as much
DRAWN_SEEDS = 100  # for which a task's numbers are worked out
MAX_OTHER_PAGES = 8  # each takes a trial, and all pairs of many tasks would take too long

_SOLUTION = "the solution"  # no near miss can have a space in its name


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
    """`fails` is the check that must reject it. Wrong answers of one `group` make one finding."""

    instance: TaskInstance
    name: str
    text: str
    fails: str | None = None
    group: str = ""

    @property
    def drawn_as(self) -> tuple[str, str]:
        """Cases that are equal in this have the same evidence, whatever their tasks."""
        return self.text, self.instance.task.shots.model_dump_json()

    def request(self, pack: Pack) -> TrialRequest:
        label = f"{self.name} on {self.instance.task.id}"
        return TrialRequest(pack, self.instance, self.text.encode(), label=label)


def check_pack(
    name: str,
    sandbox: Kind,
    rasteriser: Rasteriser,
    progress: Callable[[str], None],
    task: str | None = None,
    jobs: int | None = None,
    *,
    store: Path | None = None,
    quick: bool = False,
) -> list[Finding]:
    """Grade the solutions and near misses of every task, or of one.

    If `quick`, there are no further task seeds and no other tasks' solutions. With a `store` the
    trials are sealed there, and evidence that it has is used again. Without one nothing is kept.
    """
    pack = load_pack(name)
    instances = _instances(pack, task)
    findings = [
        Finding(instance.task.id, _SOLUTION, False, "a solution", "the task names none")
        for instance in instances
        if instance.solution is None
    ]
    solved = [instance for instance in instances if instance.solution is not None]
    all_solved = [other for other in _instances(pack, None) if other.solution is not None]
    examples: list[_Case] = []
    wrong_answers: list[_Case] = []
    of_numbers = [_find_numbers(pack, each) for each in instances if each.task.numbers]
    for instance in solved:
        sound = all(finding.ok for finding in of_numbers if finding.task == instance.task.id)
        further = list(_further_instances(pack, instance)) if sound and not quick else []
        examples += _examples(instance, further)
        if not quick:
            others = all_solved if _asks_for_content(instance.task) else solved
            wrong_answers += _other_solutions(pack, instance, others)
            wrong_answers += _on_other_seeds(instance, further)
    seen = {case.drawn_as for case in examples}
    run = examples + list({c.drawn_as: c for c in wrong_answers if c.drawn_as not in seen}.values())

    progress(f"trials: {len(run)} under {pack.manifest.name}")
    with Grader(
        pack,
        jobs=jobs,
        sandbox=sandbox,
        rasteriser=rasteriser,
        store=store,
        fresh=store is None,
        on_event=BatchProgress(progress, len(run)),
    ) as grader:
        futures = [grader.submit_request(case.request(pack)) for case in run]
        graded = [(case, future.result()) for case, future in zip(run, futures, strict=True)]
        if store and graded:
            entries: dict[str, list[TrialResult]] = {}
            for case, result in graded:
                entries.setdefault(case.name, []).append(result)
            progress(f"sealed as {grader.seal(entries, 'pack check').snapshot}")
    results = {case.drawn_as: (case, result) for case, result in graded}

    def accepts(case: _Case) -> bool | None:
        ran_as, result = results[case.drawn_as]
        if result.fault == "infrastructure":
            return None
        verdict = (
            result.verdict if ran_as is case else rescore_as(pack, case.instance, result.files)
        )
        return verdict.status == "accepted"

    findings += of_numbers
    findings += [_find(case, result) for case, result in graded[: len(examples)]]
    groups: dict[tuple[str, str], dict[str, bool | None]] = {}
    for case in wrong_answers:
        groups.setdefault((case.instance.task.id, case.group), {})[case.name] = accepts(case)
    findings += [_find_wrong_answers(*group, answers) for group, answers in groups.items()]
    order = {instance.task.id: place for place, instance in enumerate(instances)}
    return sorted(findings, key=lambda finding: order[finding.task])


def checks_without_near_miss(pack: Pack, task: str | None = None) -> dict[str, list[str]]:
    """By task, its own checks that nothing shows can fail. A plan's checks are not its author's."""
    lacking = {
        instance.task.id: [
            use.id
            for use in instance.task.checks
            if use.is_tasks_own and use.id not in {miss.fails for miss in instance.misses}
        ]
        for instance in _instances(pack, task)
        if not instance.scorer
    }
    return {task_id: checks for task_id, checks in lacking.items() if checks}


def _instances(pack: Pack, task: str | None) -> list[TaskInstance]:
    return [pack.pose(task)] if task else [pack.pose(each.id) for each in pack.manifest.tasks]


def _find_numbers(pack: Pack, instance: TaskInstance) -> Finding:
    """A formula may have no value for some draws, and a held-out seed would find that too late."""
    task, case = instance.task.id, f"the numbers of {DRAWN_SEEDS} task seeds"
    expected = "a task from each"
    try:
        prompts = {pack.pose(task, str(seed + 1)).prompt for seed in range(DRAWN_SEEDS)}
    except PackError as error:
        return Finding(task, case, False, expected, str(error))
    if len(prompts) == 1 and instance.seed:
        return Finding(task, case, False, expected, "the prompt shows none of the drawn numbers")
    return Finding(task, case, True, expected, f"different prompts: {len(prompts)}")


def _further_instances(pack: Pack, instance: TaskInstance) -> Iterator[TaskInstance]:
    """The task on its next task seeds. One with numbers skips those that repeat a prompt."""
    task = instance.task
    wanted = (PAGE_SEEDS if task.numbers and pack.kind.runs_probes else SEEDS) - 1
    prompts = {instance.prompt}
    for seed in range(2, DRAWN_SEEDS + 1) if task.generator or task.numbers else ():
        again = pack.pose(task.id, str(seed))
        if task.generator or again.prompt not in prompts:
            prompts.add(again.prompt)
            yield again
            if not (wanted := wanted - 1):
                return


def _examples(instance: TaskInstance, further: Sequence[TaskInstance]) -> Iterator[_Case]:
    yield _Case(instance, _SOLUTION, str(instance.solution))
    for again in further:
        yield _Case(again, f"{_SOLUTION} for task seed {again.seed}", str(again.solution))
    if instance.alternative is not None:
        yield _Case(instance, "a second solution", instance.alternative)
    yield from (_Case(instance, miss.name, miss.text, miss.fails) for miss in instance.misses)


def _asks_for_content(task: Task) -> bool:
    """Whether it has numbers, inputs or bodies, and requires a check of its own.

    Checks on light and motion alone cannot tell one page's subject from another's.
    """
    is_specific = task.numbers or {"input", "tracks"} & task.shots.probe_names()
    return bool(is_specific) and any(use.required and use.is_tasks_own for use in task.checks)


def _other_solutions(
    pack: Pack, instance: TaskInstance, tasks: Sequence[TaskInstance]
) -> Iterator[_Case]:
    place = [other.task.id for other in tasks].index(instance.task.id)
    others = [*tasks[:place], *tasks[place + 1 :]]
    if (empty := kind_of(pack).empty(instance)) is not None:
        group = f"an empty scene and {len(others)} other tasks' solutions"
        yield _Case(instance, "an empty scene", empty, group=group)
    else:
        following = (*others[place:], *others[:place])
        others = [other for other in following if other.solution != instance.solution]
        others = others[:MAX_OTHER_PAGES] if _asks_for_content(instance.task) else []
        group = f"other tasks' solutions ({len(others)})"
    for other in () if instance.task.open_ended else others:
        yield _Case(instance, f"that of {other.task.id}", str(other.solution), group=group)


def _on_other_seeds(instance: TaskInstance, further: Sequence[TaskInstance]) -> Iterator[_Case]:
    """The solution, handed in for other numbers. Only the first may cost a trial of its own."""
    for place, again in enumerate(further if instance.task.numbers else ()):
        if not place or again.task.shots == instance.task.shots:
            name = f"that of task seed {instance.seed} on task seed {again.seed}"
            yield _Case(again, name, str(instance.solution), group="the solution for other numbers")


def _find(case: _Case, trial: TrialResult) -> Finding:
    failed = {c.id: c for c in trial.checks if (c.required or c.id == case.fails) and not c.passed}
    measured = {name: c for name, c in failed.items() if c.passed is False} or failed
    expected = f"rejected by {case.fails}" if case.fails else "accepted"
    cause = trial.verdict.reason and (trial.attempts[-1].error or trial.verdict.reason)
    actual = cause or "; ".join(f"{c.id}: {c.actual}" for c in measured.values())
    if trial.fault == "infrastructure":
        ok = None
    elif case.fails is None:
        ok = trial.status == "accepted"
    else:
        ok = case.fails in failed and failed[case.fails].passed is False
    return Finding(case.instance.task.id, case.name, ok, expected, actual or "accepted")


def _find_wrong_answers(task: str, case: str, accepted: dict[str, bool | None]) -> Finding:
    if wrong := [name for name, answer in accepted.items() if answer]:
        return Finding(task, case, False, "rejected", f"accepts {', '.join(wrong)}")
    if None in accepted.values():
        return Finding(task, case, None, "rejected", "the grader failed on some")
    return Finding(task, case, True, "rejected", "all rejected")
