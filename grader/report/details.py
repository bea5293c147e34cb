"""What a trial's page shows beyond its verdict, read from the trial's sealed files."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import cv2

from worldseal.grader.records import DamagedTrial, TrialFiles
from worldseal.grader.report import charts
from worldseal.grader.report.boards import Shown
from worldseal.grader.report.charts import Bar, Chart
from worldseal.grader.report.pictures import Pictures
from worldseal.grader.verdict import Verdict
from worldseal.sandbox import json_document
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.flaws import Invalid
from worldseal.sandbox.probes.island.evidence import IslandEvidence
from worldseal.snapshots.layout import entry_folder

_STILLS = ("build.png", "map.png")
_PORTRAITS = ("noon", "day", "fourth")


@dataclass
class Details:
    """`urls` has the address of each picture by its sealed name. Any part may be lacking."""

    evidence: Evidence | None = None
    unreadable: str | None = None
    urls: dict[str, str] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    first: Frame | None = None
    thumbnail: str | None = None
    heat: dict[str, Any] | None = None
    light: Chart | None = None
    seasons: Chart | None = None
    timeline: tuple[Chart, list[Bar]] | None = None
    document: str | None = None
    prompt: str | None = None
    replies: list[tuple[dict[str, Any], str | None]] = field(default_factory=list)


def details_of(shown: Shown, pictures: Pictures) -> Details:
    """Read a trial's files, and put the pictures that its page needs among `pictures`."""
    snapshot, trial = shown.party.sheet.grading.files, shown.trial
    details = trial_details(trial, TrialFiles.sealed(snapshot, trial.folder), pictures)
    for attempt in getattr(trial.generation, "attempts", ()):
        name, folder = attempt.get("reply"), entry_folder(shown.row.entry)
        said = decode(snapshot.read(f"{folder}/{name}")) if name else None
        details.replies.append((attempt, said))
    return details


def trial_details(trial: Verdict, files: TrialFiles, pictures: Pictures) -> Details:
    """All that the trial's own files give."""
    details = Details()
    if data := files.document:
        details.document = decode(data)
        with contextlib.suppress(Invalid):
            details.timeline = charts.timeline(json_document.parse(data))
    try:
        if prompt := files.prompt:
            details.prompt = prompt[-1].content
        if evidence := files.evidence:
            _draw(details, trial, evidence, pictures)
    except (DamagedTrial, ValueError, LookupError, TypeError, cv2.error) as error:
        # Another release's evidence costs this page its pictures, and not the report.
        why = str(error).partition("\n")[0]
        return Details(unreadable=why, document=details.document)
    return details


def _draw(details: Details, trial: Verdict, evidence: Evidence, pictures: Pictures) -> None:
    checks = trial.checks
    survey = evidence.of(IslandEvidence).survey
    surveyed = survey.views if survey else {}
    frames = sorted(evidence.frames, key=lambda frame: (frame.name in surveyed, frame.time_s))
    marks = trial.score.marks if trial.score else []
    wanted = {
        *_STILLS,
        *(name for frame in frames for name in (frame.scene, frame.visitor)),
        *(name for check in checks for name in check.frames),
        *(name for mark in marks for name in mark.frames),
    }
    details.evidence, details.frames = evidence, frames
    details.urls = {n: pictures.sealed(evidence, n) for n in evidence.pictures if n in wanted}
    if not frames:
        if "build.png" in details.urls:
            details.thumbnail = pictures.thumbnail(evidence, "build.png")
        return

    portraits = (frame for tag in _PORTRAITS for frame in evidence.tagged(tag))
    portrait = next(portraits, frames[len(frames) // 2])
    details.thumbnail = pictures.thumbnail(evidence, portrait.scene)
    blamed = [name for check in checks if check.passed is False for name in check.frames]
    details.first = next((f for name in blamed for f in frames if f.scene == name), portrait)
    details.light = charts.light_curve(evidence, [f for f in frames if f.name not in surveyed])
    details.seasons = charts.season_curve(evidence)
    if moving := frames if evidence.recording else _pair(trial, evidence):
        url, changed = pictures.heat_map(evidence, [moving[0], *moving])
        details.heat = {"url": url, "changed": changed, "first": moving[0], "last": moving[-1]}


def _pair(trial: Verdict, evidence: Evidence) -> list[Frame]:
    """The two frames that a general check of motion cites, or else the first pair."""
    cited = [set(check.frames) for check in trial.checks_for("general")]
    pairs = [
        [evidence.frame(one.follows), one.model_copy(update={"scene": one.steady or one.scene})]
        for one in evidence.frames
        if one.follows
    ]
    pairs.sort(key=lambda pair: {frame.scene for frame in pair} not in cited)
    return pairs[0] if pairs else []
