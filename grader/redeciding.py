"""A trial's verdict from its sealed files, with no sandbox."""

import json
from collections.abc import Mapping

from worldseal.grader import documents, submissions
from worldseal.grader.submissions import DOCUMENT, PAGE, form_of
from worldseal.grader.verdict import Verdict, decide, not_run
from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox.evidence import Evidence


class NeedsReplay(Exception):
    """A trial's sealed files do not decide it, so the submission has to be run again."""


def submission_of(files: Mapping[str, bytes]) -> bytes | None:
    """The graded bytes among a trial's files; None if they were too many, or never read."""
    names = (form.sealed_as for form in (PAGE, DOCUMENT) if form.sealed_as in files)
    return next((files[name] for name in names), None)


def decide_again(pack: Pack, files: Mapping[str, bytes]) -> Verdict:
    """A trial's verdict from its sealed files, by their bare names, with no browser.

    Raises NeedsReplay where they cannot decide it, PackError if the pack lacks its task, and
    ValueError or LookupError if they are damaged.
    """
    subject = json.loads(files["trial.json"])
    posed = pack.pose(subject["task"], subject.get("task_seed"))
    return decide_from(pack, posed, files, subject.get("rungs"))


def decide_from(
    pack: Pack,
    posed: TaskInstance,
    files: Mapping[str, bytes],
    rungs: tuple[str, ...] | None = None,
) -> Verdict:
    """The verdict on a trial's files under any task that takes the same shots.

    Whatever follows from the submission's bytes is worked out from them, and not read.
    """
    data = submission_of(files)
    if data is None and json.loads(files["verdict.json"])["fault"] != "submission":
        raise NeedsReplay("the submission was never read")
    content = submissions.read(data, form_of(pack.manifest.kind))
    if content.flaw or content.data is None:
        return not_run(posed.task, "submission", str(content.flaw))
    evidence = documents.examine(pack, posed, content.data)
    if evidence is None:
        sealed = json.loads(files["evidence.json"]) if "evidence.json" in files else None
        if sealed is None or sealed.get("flaws"):
            raise NeedsReplay("the submission was never drawn")
        pictures = {name: files[name] for name in files if name.endswith(".png")}
        evidence = Evidence(**sealed, pictures=pictures)
    return decide(posed.task, evidence, rungs)
