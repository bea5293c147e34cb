"""What a trial's page shows beyond its verdict, read from the trial's sealed files."""

import contextlib
import itertools
from dataclasses import dataclass, field
from typing import Any

import cv2

from worldseal.checks.plans.scorer import Scorer
from worldseal.grader.records import DamagedTrial, TrialFiles
from worldseal.grader.records.model import Message
from worldseal.grader.report import charts
from worldseal.grader.report.boards import Shown
from worldseal.grader.report.charts import Bar, Chart, FromAbove
from worldseal.grader.report.input_views import PlayView, play_views
from worldseal.grader.report.lost_points import LostPoints, lost_points
from worldseal.grader.report.pictures import Pictures
from worldseal.grader.report.plan_views import SceneView, reference_build, scene_views
from worldseal.grader.report.track_views import TrackViews, track_views
from worldseal.grader.verdict import Verdict
from worldseal.packs import TaskInstance
from worldseal.sandbox import json_document
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.flaws import Invalid, conform
from worldseal.sandbox.probes.input.evidence import FrameInput
from worldseal.sandbox.probes.island.evidence import IslandEvidence
from worldseal.sandbox.probes.tracks.evidence import TrackEvidence
from worldseal.snapshots.layout import entry_folder

_STILLS = ("build.png", "map.png")
_PORTRAITS = ("noon", "day", "fourth")
_PLAN_REQUEST = "\n\nRequest: "  # in a plan's prompt, it follows the scene as JSON


@dataclass
class Details:
    """`urls` has the address of each picture by its sealed name. Any part may be lacking.

    `request` is the heart of the `messages`, which are all that was asked.
    """

    evidence: Evidence | None = None
    unreadable: str | None = None
    source: str | None = None
    request: str | None = None
    messages: list[Message] = field(default_factory=list)
    urls: dict[str, str] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    first: Frame | None = None
    thumbnail: str | None = None
    animation: str | None = None
    heat: dict[str, Any] | None = None
    light: Chart | None = None
    seasons: Chart | None = None
    timeline: tuple[Chart, list[Bar]] | None = None
    lost: LostPoints | None = None
    scenes: tuple[FromAbove, list[SceneView]] | None = None
    reference_build: str | None = None
    plays: list[PlayView] = field(default_factory=list)
    tracks: TrackViews | None = None
    replies: list[tuple[dict[str, Any], str | None]] = field(default_factory=list)


def details_of(shown: Shown, pictures: Pictures, reveal_seeds: bool) -> Details:
    """Read a trial's files, and put the pictures that its page needs among `pictures`."""
    sheet, trial = shown.party.sheet, shown.trial
    snapshot, instance = sheet.grading.files, sheet.instance(shown.row.task)
    is_secret = sheet.held_out and not reveal_seeds and shown.row.task_seed is not None
    files = TrialFiles.sealed(snapshot, trial.folder)
    details = trial_details(trial, files, pictures, instance, shows_answer=not is_secret)
    if is_secret:
        details.request, details.messages = None, []
    for attempt in getattr(trial.generation, "attempts", ()):
        name, folder = attempt.get("reply"), entry_folder(shown.row.entry)
        said = decode(snapshot.read(f"{folder}/{name}")) if name else None
        details.replies.append((attempt, said))
    return details


def trial_details(
    trial: Verdict,
    files: TrialFiles,
    pictures: Pictures,
    instance: TaskInstance | None,
    *,
    shows_answer: bool,
) -> Details:
    """All that the trial's files give, and its task if that is at hand, on any task seed.

    Only with `shows_answer` is a plan's reference drawn.
    """
    data = files.submission
    details = Details(source=None if data is None else decode(data))
    try:
        _add_prompt(details, files, instance)
        if evidence := files.evidence:
            _draw(details, trial, evidence, pictures)
            if data and evidence.flaws is not None:
                scorer = instance.scorer if instance else None
                _draw_document(details, trial, data, scorer, pictures, shows_answer)
    except (DamagedTrial, ArithmeticError, ValueError, LookupError, TypeError, cv2.error) as error:
        # Another release's evidence costs this page its pictures, and not the report.
        why = str(error).partition("\n")[0]
        return Details(None, why, details.source, details.request, details.messages)
    return details


def _add_prompt(details: Details, files: TrialFiles, instance: TaskInstance | None) -> None:
    """A trial seals its prompt only where a task seed drew it. Any other is in the pack."""
    if sealed := files.prompt:
        details.messages = sealed
    elif instance and instance.seed is None:
        details.messages = [Message(**message) for message in instance.messages]
    if details.messages:
        details.request = details.messages[-1].content.rpartition(_PLAN_REQUEST)[2].strip()


def _draw_document(
    details: Details,
    trial: Verdict,
    data: bytes,
    scorer: Scorer[Any] | None,
    pictures: Pictures,
    shows_answer: bool,
) -> None:
    with contextlib.suppress(Invalid):
        document = json_document.parse(data)
        details.timeline = charts.timeline(document)
        if scorer is None:
            return
        reference = reference_build(scorer)
        if reference and shows_answer:
            details.reference_build = pictures.png(reference)
        is_misplaced = any(check.id == "placement" and not check.passed for check in trial.checks)
        if reference is None or is_misplaced:
            details.scenes = scene_views(scorer, conform(scorer.model, document), shows_answer)


def _draw(details: Details, trial: Verdict, evidence: Evidence, pictures: Pictures) -> None:
    checks = trial.checks
    survey = evidence.of(IslandEvidence).survey
    surveyed = survey.views if survey else {}
    # Time runs through each of these: the page left alone, each run with input, and the survey.
    untouched, played = list[Frame](), dict[str, list[Frame]]()
    in_time = sorted(evidence.frames, key=lambda frame: frame.time_s)
    for frame in (frame for frame in in_time if frame.name not in surveyed):
        play = frame.of(FrameInput).play
        (played.setdefault(play, []) if play else untouched).append(frame)
    frames = [*untouched, *itertools.chain(*played.values())]
    frames += [frame for frame in in_time if frame.name in surveyed]
    marks = trial.score.marks if trial.score else []
    wanted = {
        *_STILLS,
        *(name for frame in frames for name in (frame.scene, frame.visitor)),
        *(name for check in checks for name in check.frames),
        *(name for mark in marks for name in mark.frames),
    }
    details.evidence, details.frames = evidence, frames
    details.urls = {n: pictures.sealed(evidence, n) for n in evidence.pictures if n in wanted}
    # A check cites a picture, or a frame by its name.
    details.urls |= {frame.name: details.urls[frame.scene] for frame in frames}
    if trial.score and trial.score.has_rungs:
        details.lost = lost_points(trial.score, evidence, pictures)
    details.plays = play_views(evidence, checks)
    if tracks := evidence.of(TrackEvidence).tracks:
        details.tracks = track_views(evidence, tracks, pictures)
    if not frames:
        if "build.png" in details.urls:
            details.thumbnail = pictures.thumbnail(evidence, "build.png")
        return

    portraits = (frame for tag in _PORTRAITS for frame in evidence.tagged(tag))
    portrait = next(portraits, frames[len(frames) // 2])
    details.thumbnail = pictures.thumbnail(evidence, portrait.scene)
    blamed = [name for check in checks if check.passed is False for name in check.frames]
    details.first = next(
        (f for name in blamed for f in frames if name in (f.scene, f.name)), portrait
    )
    runs = [played.get(view.name, []) for view in details.plays]
    if len(longest := max([*runs, untouched], key=len)) > 1:
        details.animation = pictures.animation(evidence, longest)
    details.light = charts.light_curve(evidence, untouched)
    details.seasons = charts.season_curve(evidence)
    if moving := untouched if evidence.recording else _pair(trial, evidence):
        url, changed = pictures.heat_map(evidence, [moving[0], *moving])
        details.heat = {"url": url, "changed": changed, "first": moving[0], "last": moving[-1]}


def _pair(trial: Verdict, evidence: Evidence) -> list[Frame]:
    """The two frames that a general check of motion cites, or else the first pair."""
    cited = [set(check.frames) for check in trial.checks_for("general")]
    pairs = [
        [evidence.frame(late.follows), late.model_copy(update={"scene": late.steady or late.scene})]
        for late in evidence.frames
        if late.follows
    ]
    pairs.sort(key=lambda pair: {frame.scene for frame in pair} not in cited)
    return pairs[0] if pairs else []
