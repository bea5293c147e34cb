"""Proves a pack: each solution is accepted, and each near miss fails the check meant for it.

In a pack of specs or plans, no task may accept another's solution or an empty scene either.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from worldseal.grader.engine.batch import ProgressLines
from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.grader.kinds import kind_of
from worldseal.grader.rescore import rescore_as
from worldseal.packs import Pack, TaskInstance, load_pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

SEEDS = 5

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
    """`fails` is the check that must reject it."""

    instance: TaskInstance
    name: str
    text: str
    fails: str | None = None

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
) -> list[Finding]:
    """Grade the solutions and near misses of every task, or of one. Nothing is kept."""
    pack = load_pack(name)
    task_ids = [task] if task else [stated.id for stated in pack.manifest.tasks]
    instances = [pack.pose(task_id) for task_id in task_ids]
    findings = [
        Finding(instance.task.id, _SOLUTION, False, "a solution", "the task names none")
        for instance in instances
        if instance.solution is None
    ]
    solved = [instance for instance in instances if instance.solution is not None]
    examples = [case for instance in solved for case in _examples(pack, instance)]
    wrong_answers = [case for instance in solved for case in _wrong_answers(pack, instance, solved)]
    seen = {case.drawn_as for case in examples}
    run = examples + list({c.drawn_as: c for c in wrong_answers if c.drawn_as not in seen}.values())

    progress(f"trials: {len(run)} under {pack.manifest.name}")
    on_event = ProgressLines(progress, len(run))
    with Grader(
        pack, jobs=jobs, sandbox=sandbox, rasteriser=rasteriser, fresh=True, on_event=on_event
    ) as grader:
        futures = [grader.submit_request(case.request(pack)) for case in run]
        graded = [(case, future.result()) for case, future in zip(run, futures, strict=True)]
    results = {case.drawn_as: result for case, result in graded}

    def accepts(case: _Case) -> bool | None:
        if (result := results[case.drawn_as]).fault == "infrastructure":
            return None
        return rescore_as(pack, case.instance, result.files).status == "accepted"

    of_examples = [_find(case, result) for case, result in graded[: len(examples)]]
    for instance in solved:
        findings += [finding for finding in of_examples if finding.task == instance.task.id]
        if answers := {c.name: accepts(c) for c in wrong_answers if c.instance is instance}:
            findings.append(_find_wrong_answers(instance.task.id, answers))
    return findings


def _examples(pack: Pack, instance: TaskInstance) -> Iterator[_Case]:
    yield _Case(instance, _SOLUTION, str(instance.solution))
    for seed in range(2, SEEDS + 1) if instance.task.generator else ():
        again = pack.pose(instance.task.id, str(seed))
        yield _Case(again, f"{_SOLUTION} for task seed {seed}", str(again.solution))
    if instance.alternative is not None:
        yield _Case(instance, "a second solution", instance.alternative)
    yield from (_Case(instance, miss.name, miss.text, miss.fails) for miss in instance.misses)


def _wrong_answers(
    pack: Pack, instance: TaskInstance, tasks: Sequence[TaskInstance]
) -> Iterator[_Case]:
    if (empty := kind_of(pack).empty(instance)) is None:
        return
    yield _Case(instance, "an empty scene", empty)
    for other in (other for other in tasks if other is not instance):
        yield _Case(instance, f"that of {other.task.id}", str(other.solution))


def _find(case: _Case, trial: TrialResult) -> Finding:
    failed = {c.id: c for c in trial.checks if c.required and not c.passed}
    measured = {name: c for name, c in failed.items() if c.passed is False} or failed
    expected = f"rejected by {case.fails}" if case.fails else "accepted"
    cause = trial.verdict.reason and (trial.attempts[-1].error or trial.verdict.reason)
    actual = cause or "; ".join(f"{c.id}: {c.actual}" for c in measured.values())
    if trial.fault == "infrastructure":
        ok = None
    elif case.fails is None:
        ok = trial.status == "accepted"
    else:
        ok = any(c.id == case.fails and c.passed is False for c in trial.checks)
    return Finding(case.instance.task.id, case.name, ok, expected, actual or "accepted")


def _find_wrong_answers(task: str, accepted: dict[str, bool | None]) -> Finding:
    case = f"an empty scene and {len(accepted) - 1} other tasks' solutions"
    if wrong := [name for name, answer in accepted.items() if answer]:
        return Finding(task, case, False, "rejected", f"accepts {', '.join(wrong)}")
    if None in accepted.values():
        return Finding(task, case, None, "rejected", "the grader failed on some")
    return Finding(task, case, True, "rejected", "all rejected")
