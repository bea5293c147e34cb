"""Scoring only some rungs of a rubric (`--test`), and keeping the rest from a snapshot (`--keep`).

A rung is a function of the evidence, and one configuration gives one evidence. So a kept rung is
scored again rather than copied: the trial is then the very one that a whole grading seals.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from worldseal.grader import verifier
from worldseal.grader.audit import open_snapshot
from worldseal.grader.engine.grader import Grader
from worldseal.grader.errors import UsageError
from worldseal.grader.kinds import kind_of
from worldseal.grader.records import TrialFiles
from worldseal.grader.results import Grading
from worldseal.grader.submissions import Submission
from worldseal.packs import Task
from worldseal.snapshots import digest

Subject = tuple[str, Task, Submission]


@dataclass(frozen=True)
class Subset:
    """`tested` is None for all. `kept` has the rungs in `parent`, by name, task and seed."""

    tested: tuple[str, ...] | None = None
    parent: str | None = None
    kept: dict[tuple[str, str, str], set[str]] = field(default_factory=dict)

    def rungs(self, name: str, task: Task, seed: str) -> tuple[str, ...] | None:
        """The rungs of one trial, in the rubric's order; None if that is all of them."""
        if self.tested is None or task.rubric is None:
            return None
        wanted = {*self.tested, *self.kept.get((name, task.id, seed), ())}
        chosen = tuple(rung for rung in task.rubric.ids if rung in wanted)
        return None if chosen == task.rubric.ids else chosen


def choose(
    grader: Grader,
    subjects: Sequence[Subject],
    seeds: Sequence[str],
    test: str | Iterable[str] | None,
    keep: str | Path | None,
) -> Subset:
    """Check the two options. Raises UsageError, naming what is unknown or differs."""
    if test is None:
        if keep is not None:
            raise UsageError("--keep supplies the rungs that --test leaves out, so give --test too")
        return Subset()
    rubrics = [task.rubric for _, task, _ in subjects if task.rubric]
    known = {rung.lower(): rung for rubric in rubrics for rung in rubric.ids}
    if not known:
        raise UsageError(
            f"the pack {grader.pack.manifest.name} has no rungs for --test to choose from"
        )
    asked = [rung.strip() for rung in (test.split(",") if isinstance(test, str) else test)]
    asked = list(filter(None, asked)) or [""]
    if unknown := [rung for rung in asked if rung.lower() not in known]:
        raise UsageError(f"there is no rung {unknown[0]!r}; there are {', '.join(known.values())}")
    tested = tuple(dict.fromkeys(known[rung.lower()] for rung in asked))
    if keep is None:
        return Subset(tested)
    earlier = open_snapshot(keep, store=grader.store)
    return Subset(tested, earlier.snapshot, _kept(earlier, grader, subjects, seeds))


def _kept(
    earlier: Grading, grader: Grader, subjects: Sequence[Subject], seeds: Sequence[str]
) -> dict[tuple[str, str, str], set[str]]:
    def refuse(why: str) -> UsageError:
        return UsageError(f"cannot keep rungs from {earlier.snapshot[:12]}: {why}")

    if earlier.header.get("verifier") != verifier.describe():
        raise refuse("another version of the verifier made it")
    if earlier.header.get("packs") != [grader.pack.identity()]:
        raise refuse("it was graded under another pack, or another version of this one")
    sealed = {}
    for trial in (trial for row in earlier.results for trial in row.trials):
        subject = TrialFiles.sealed(earlier.files, trial.folder).subject
        sealed[subject.submission, subject.task, subject.seed] = trial, subject
    kept = {}
    for name, task, submission in subjects:
        content = kind_of(grader.pack).read(submission.path)
        for seed in seeds if content.data and not content.flaw else ():
            key = (digest(content.data or b""), task.id, seed)
            if key not in sealed:
                raise refuse(f"it has no trial of {name}, as that file is now, with seed {seed}")
            trial, subject = sealed[key]
            if subject.environment is None:
                raise refuse(f"its trial of {name} with seed {seed} was not run")
            grader.executor.prove(threading.Event())
            now, then = dict(grader.executor.environment or {}), dict(subject.environment)
            if other := [part for part in now if now[part] != then[part]]:
                raise refuse(f"it was drawn with another {', '.join(other)}")
            kept[name, task.id, seed] = set(trial.score.parts if trial.score else ())
    return kept
