"""A trial's verdict from its sealed files, with no sandbox."""

from dataclasses import replace

from worldseal.grader.kinds import kind_of
from worldseal.grader.records import TrialFiles
from worldseal.grader.verdict import Verdict, decide, not_run
from worldseal.packs import Pack, TaskInstance


class NeedsReplay(Exception):
    """A trial's sealed files do not decide it, so the submission has to be run again."""


def rescore(pack: Pack, trial: TrialFiles) -> Verdict:
    """A trial's verdict under the task that it names, as this pack has it.

    Raises NeedsReplay, PackError if the pack lacks the task, and DamagedTrial.
    """
    subject = trial.subject
    return rescore_as(pack, pack.pose(subject.task, subject.task_seed), trial, subject.rungs)


def rescore_as(
    pack: Pack, instance: TaskInstance, trial: TrialFiles, rungs: tuple[str, ...] | None = None
) -> Verdict:
    """The verdict on a trial's files under any task that takes the same shots.

    Whatever follows from the submission's bytes is worked out from them, and not read.
    """
    if trial.submission is None and trial.verdict.fault != "submission":
        raise NeedsReplay("the submission was never read")
    kind = kind_of(pack)
    content = kind.read(trial.submission)
    if content.flaw or content.data is None:
        return not_run(instance.task, "submission", str(content.flaw))
    evidence = kind.examine(instance, content.data, pack.manifest.limits)
    if evidence is None:
        evidence = trial.evidence
        if evidence is None or evidence.flaws:
            raise NeedsReplay("the submission was never drawn")
    return decide(instance.task, evidence, rungs)


def rescore_older_trial(
    pack: Pack, instance: TaskInstance, trial: TrialFiles, rungs: tuple[str, ...] | None
) -> Verdict:
    """Like `rescore_as`, but allows for two things that release 0.1 did and this one does not.

    It took a check's role from its id, which decides a SceneSpec's points. And it ran a page that
    was saved as UTF-16 with no byte-order mark.
    """
    task, results = instance.task, trial.verdict.checks
    if not any("role" in result.model_dump() for result in results):
        roles = {result.id: result.role for result in results}
        checks = tuple(use.model_copy(update={"role": roles.get(use.id)}) for use in task.checks)
        task = task.model_copy(update={"checks": checks})
    verdict = rescore_as(pack, replace(instance, task=task), trial, rungs)
    was_run = verdict.status == "blocked" and trial.submission and trial.subject.environment
    return decide(task, evidence, rungs) if was_run and (evidence := trial.evidence) else verdict
