"""What was done to a page: each gesture on a time line, with its frames and the camera's path."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

import numpy as np

from worldseal.checks import pixels
from worldseal.checks.base import CheckResult
from worldseal.checks.motion.scene import Scene
from worldseal.grader.report.charts import Axis, Chart, FromAbove
from worldseal.grader.report.track_views import speeds
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.input.evidence import (
    FrameInput,
    InputEvidence,
    Play,
    Pose,
    Span,
    turned,
)
from worldseal.sandbox.probes.tracks.evidence import HELD_KEYS

Point = tuple[float, float]

_MAX_GESTURES = 200
_MAX_POINTS = 1000
_MAX_WALLS = 3000
_MAX_OTHERS = 4  # gestures between one and a frame that is still shown beside it
_LEAST_DEGREES = 0.5
_DIRECTIONS = ("forwards", "to the right", "backwards", "to the left")


@dataclass(frozen=True)
class Still:
    """A frame beside a gesture, with so many `others` between. `pointer` is in percents."""

    title: str
    frame: Frame
    others: int
    pointer: Sequence[Point] = ()


@dataclass(frozen=True)
class Stride:
    """One gesture on the map, in percents. Headings are degrees clockwise from the map's top."""

    start: Point
    end: Point
    line: str
    faced: float
    faces: float
    went: float | None


@dataclass
class Gesture:
    """`x` and `width` place it on the time line. `failed` are the checks that point at it."""

    number: int
    span: Span
    when: str
    x: float
    width: float
    effect: str
    stills: list[Still]
    stride: Stride | None = None
    failed: list[str] = field(default_factory=list)


@dataclass
class PathView:
    """The camera's whole path from above, and the walls around it, as SVG in percents."""

    scale: FromAbove
    line: str
    walls: str
    start: Point


@dataclass
class PlayView:
    """One run with input. `rows` are its gestures by what they do; `frames` the frames' places."""

    name: str
    axis: Chart
    gestures: list[Gesture]
    frames: list[float]
    path: PathView | None

    @property
    def rows(self) -> dict[str, list[Gesture]]:
        """The rows of the time line."""
        rows: dict[str, list[Gesture]] = {}
        for gesture in self.gestures:
            rows.setdefault(gesture.span.what, []).append(gesture)
        return rows

    @property
    def first(self) -> Gesture:
        """The gesture to show first: one that failed, or else one right between two frames."""

        def distance(gesture: Gesture) -> tuple[int, ...]:
            others = sum(still.others for still in gesture.stills)
            return not gesture.failed, gesture.span.name == "start", len(gesture.stills) < 2, others

        return min(self.gestures, key=distance)


def play_views(evidence: Evidence, checks: Sequence[CheckResult]) -> list[PlayView]:
    """Each run with input, those that a failed check points at first. Controls are in theirs."""
    plays = evidence.of(InputEvidence).plays
    failed = [check for check in checks if check.passed is False and check.role != "general"]
    views = []
    for name, play in plays.items():
        if play.spans and not play.control_of:
            controls = [other for other in plays.values() if other.control_of == name]
            views.append(_play_view(name, play, controls, evidence, failed))
    return sorted(views, key=lambda view: not view.first.failed)


def _play_view(
    name: str, play: Play, controls: list[Play], evidence: Evidence, failed: list[CheckResult]
) -> PlayView:
    frames = _by_step(evidence, play)
    untouched = {step: f for control in controls for step, f in _by_step(evidence, control).items()}
    rate = play.steps_per_second
    across = Axis(0, max(play.steps, *(span.last for span in play.spans)) / rate)
    path, spans = _path(play), play.spans[:_MAX_GESTURES]
    # Neither a span that holds others, such as a whole route, nor parking the pointer is a gesture
    # that a check can point at. Keys that are held together do not hold each other.
    parts = [span for span in spans if not (play.poses and _holds_others(span, spans))]
    parts = [span for span in parts if span.name != "move"] or parts
    gestures = [
        Gesture(
            number,
            span,
            when=" to ".join(f"{step / rate:.2f}" for step in sorted({span.first, span.last}))
            + " s",
            x=across.x(span.first / rate),
            width=across.x((span.last - span.first) / rate),
            effect=span.missing or _effect(play, span) or _effect_on_player(evidence, play, span),
            stills=list(_stills(evidence, play, span, parts, frames, untouched)),
            stride=_stride(play, span, path.scale) if path else None,
        )
        for number, span in enumerate(spans, 1)
    ]
    single = [gesture for gesture in gestures if gesture.span in parts]
    for check in failed:
        held = name == HELD_KEYS
        for gesture in _held_then(check, single, rate) if held else _blamed(check, single, frames):
            gesture.failed.append(check.id)
    axis = Chart(across.ticks(lambda time_s: f"{time_s:g} s"))
    return PlayView(name, axis, gestures, [across.x(step / rate) for step in frames], path)


def _holds_others(span: Span, spans: Sequence[Span]) -> bool:
    return any(
        other is not span and span.first <= other.first < other.last <= span.last
        for other in spans[spans.index(span) :]
    )


def _by_step(evidence: Evidence, play: Play) -> dict[int, Frame]:
    """A play's frames. One that has none of its own was made in the run that took the others."""
    if play.frames:
        return {f.of(FrameInput).step or 0: f for f in map(evidence.frame, play.frames)}
    others = (f for f in evidence.frames if f.of(FrameInput).play is None and not play.poses)
    return {round(frame.time_s * play.steps_per_second): frame for frame in others}


def _blamed(check: CheckResult, gestures: list[Gesture], frames: dict[int, Frame]) -> list[Gesture]:
    """The last gesture between the frames that a check cites, or else those that it names."""
    cited = [step for step, f in frames.items() if {f.name, f.scene, f.visitor} & {*check.frames}]
    made = [gesture for gesture in gestures if gesture.span.name != "start"]
    named = [g for g in made if g.span.name == check.id or g.span.what in check.actual]
    if not cited:
        return named
    since = min(cited) if len(cited) > 1 else 0
    between = [g for g in made if since <= g.span.last and g.span.first < max(cited)]
    return ([gesture for gesture in between if gesture in named] or between)[-1:]


def _held_then(check: CheckResult, gestures: list[Gesture], rate: int) -> list[Gesture]:
    """The keys that were down at the instant at which a check failed, if it names one."""
    if (time_s := check.measured.get("at_s")) is None:
        return []
    return [g for g in gestures if g.span.first - 1 <= time_s * rate < g.span.last]


def _stills(
    evidence: Evidence,
    play: Play,
    span: Span,
    parts: list[Span],
    frames: dict[int, Frame],
    control: dict[int, Frame],
) -> Iterator[Still]:
    def others(first: int, last: int) -> int:
        return sum(part is not span and first <= part.first < last for part in parts)

    before = max((step for step in frames if step <= span.first), default=None)
    after = min((step for step in frames if step >= span.last and step != before), default=None)
    if before is not None and (count := others(before, span.first)) <= _MAX_OTHERS:
        pointer = [] if count else _pointer(evidence, play, span, frames[before])
        yield Still("Before", frames[before], count, pointer)
    if after is not None and (count := others(span.last, after)) <= _MAX_OTHERS:
        yield Still("After", frames[after], count)
        if after in control:
            yield Still("With no input", control[after], 0)


def _pointer(evidence: Evidence, play: Play, span: Span, frame: Frame) -> list[Point]:
    """Where a button went down in this gesture, and where the mouse then went until it came up."""
    height, width = pixels.decode(evidence, frame.scene).shape[:2]
    events = (event for event in play.events if span.first <= event.step <= span.last)
    pressed = dropwhile(lambda event: event.kind != "press", events)
    return [
        (round(100 * event.x / width, 1), round(100 * event.y / height, 1))
        for event in takewhile(lambda event: event.kind != "release", pressed)
        if event.x is not None and event.y is not None
    ]


def _effect(play: Play, span: Span) -> str:
    """What the camera did meanwhile, in words."""
    before, after = play.pose_at(span.first), play.pose_at(span.last)
    if play.lost_at is not None and play.lost_at <= span.last:
        return "The camera\N{RIGHT SINGLE QUOTATION MARK}s place or direction was not a number."
    if before is None or after is None:
        return ""
    changes = []
    if (went := _bearing(before, after)) is not None:
        off = turned(before.heading, went)
        way = _DIRECTIONS[round(off / 90) % 4]
        distance = math.dist(before.place, after.place)
        changes.append(f"moved {distance:.3g} {way} ({abs(off):.0f}° from where it faced)")
    if abs(rise := after.eye[1] - before.eye[1]) > 1e-3:
        changes.append(f"{'rose' if rise > 0 else 'sank'} {abs(rise):.3g}")
    for verb, angle, ways in (
        ("turned", turned(before.heading, after.heading), ("left", "right")),
        ("tilted", after.pitch - before.pitch, ("down", "up")),
        ("rolled", after.roll - before.roll, ("left", "right")),
    ):
        if abs(angle) >= _LEAST_DEGREES:
            changes.append(f"{verb} {abs(angle):.0f}° {ways[angle > 0]}")
    if abs(zoom := after.scale[1] / (before.scale[1] or 1) - 1) > 0.01:
        changes.append(f"zoomed {'in' if zoom > 0 else 'out'} by {abs(zoom):.0%}")
    return f"The camera {', '.join(changes) or 'stayed as it was'}."


def _effect_on_player(evidence: Evidence, play: Play, span: Span) -> str:
    """Where keys were held while bodies were followed: what the body that travels most did."""
    if play.frames or evidence.recording is None or not evidence.recording.bodies:
        return ""
    scene = Scene(evidence, evidence.recording)
    name = max(evidence.recording.bodies, key=lambda body: np.ptp(body.position, axis=0).max()).id
    times = np.array([span.first, span.last]) / play.steps_per_second
    start, end = np.transpose([np.interp(times, scene.times, x) for x in scene.position(name).T])
    before, after = np.interp(times, scene.times, speeds(scene, name))
    moved = f"{name} moved {math.dist(start, end):.2f}"
    return f"Meanwhile {moved}, and its speed went from {before:.1f} to {after:.1f} a second."


def _bearing(before: Pose, after: Pose) -> float | None:
    """Which way the camera went over the ground, as a heading; None if it did not."""
    (x0, z0), (x1, z1) = before.place, after.place
    return (
        math.degrees(math.atan2(x1 - x0, z0 - z1)) if math.dist((x0, z0), (x1, z1)) > 1e-3 else None
    )


def _path(play: Play) -> PathView | None:
    if len(play.poses) < 2:
        return None
    places = [pose.place for pose in play.poses]
    faces = [face for section in play.sections[:1] for face in section.faces]
    reach = max(math.dist(places[0], place) for place in places)
    near = sorted(faces, key=lambda face: _gap(places[0], face.start, face.end))[:_MAX_WALLS]
    # A short walk is shown with room for the nearest wall, so that it has a scale.
    room = max(reach / 4, *(_gap(places[0], face.start, face.end) for face in near[:1]), 0)
    corners = [(places[0][0] + side, places[0][1] + side) for side in (-room, room)]
    scale = FromAbove.around(places + corners, margin=0.2)
    walls = "".join(f"M{scale.line([face.start, face.end])}" for face in near)
    every = math.ceil(len(places) / _MAX_POINTS)
    return PathView(
        scale, scale.line([*places[::every], places[-1]]), walls, scale.place(*places[0])
    )


def _gap(point: Point, start: Point, end: Point) -> float:
    """The distance from a point to a wall."""
    wall, offset = complex(*end) - complex(*start), complex(*point) - complex(*start)
    along = min(1, max(0, (offset / wall).real)) if wall else 0
    return abs(offset - along * wall)


def _stride(play: Play, span: Span, scale: FromAbove) -> Stride | None:
    before, after = play.pose_at(span.first), play.pose_at(span.last)
    if before is None or after is None:
        return None
    places = [pose.place for pose in play.poses if before.step <= pose.step <= after.step]
    line = scale.line([*places[:: math.ceil(len(places) / 100)], after.place])
    ends = scale.place(*before.place), scale.place(*after.place)
    return Stride(*ends, line, before.heading, after.heading, _bearing(before, after))
