"""A page's bodies: their tracks drawn over its frames, and how they moved in time."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from worldseal.checks import pixels
from worldseal.checks.motion.scene import Array, Scene, length
from worldseal.grader.report.charts import Axis, Chart, FromAbove
from worldseal.grader.report.pictures import Pictures
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.input.evidence import InputEvidence
from worldseal.sandbox.probes.tracks.evidence import HELD_KEYS, Tracks

_WIDTH = 960
_TRAIL_S = 1.0
_DIMMED = 0.7
_FAR_PX = 20_000
_MAX_LABELS = 12
_MAX_POINTS = 400
_TURNING = ("gear", "polygon")
_AXES = {
    "world": ("Place along x", "Height (y)", "Place along z"),
    "screen": ("Pixels from the left", "Pixels from the bottom"),
}
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


@dataclass
class TrackViews:
    """`urls` has the frames with tracks on them, by their names and those of their pictures.

    `colours` are by the bodies' ids, and `charts` by their titles. `paths` are seen from `above`.
    """

    tracks: Tracks
    colours: dict[str, str] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    urls: dict[str, str] = field(default_factory=dict)
    charts: dict[str, Chart] = field(default_factory=dict)
    above: FromAbove | None = None
    paths: dict[str, tuple[str, tuple[float, float]]] = field(default_factory=dict)


def track_views(evidence: Evidence, tracks: Tracks, pictures: Pictures) -> TrackViews:
    """Where no body was found, it has only the reasons in `tracks`."""
    views = TrackViews(tracks)
    if evidence.recording is None or not evidence.recording.bodies:
        return views
    scene = Scene(evidence, evidence.recording)
    bodies = evidence.recording.bodies
    views.colours = {body.id: f"#{bytes(map(int, body.color[0])).hex()}" for body in bodies}
    frames = (frame for frame in evidence.frames if frame.name in tracks.to_screen)
    views.frames = sorted(frames, key=lambda frame: frame.time_s)
    for frame in views.frames:
        drawn = _overlay(scene, frame, np.reshape(tracks.to_screen[frame.name], (3, 4)))
        views.urls[frame.scene] = views.urls[frame.name] = pictures.drawn(drawn)
    _add_charts(views, scene)
    return views


def speeds(scene: Scene, name: str) -> Array:
    """A body's speed at each sample."""
    steps = length(np.diff(scene.position(name), axis=0)) / np.diff(scene.times)
    return np.append(steps[:1] if len(steps) else [0], steps)


def _overlay(scene: Scene, frame: Frame, to_screen: Array) -> pixels.Picture:
    """The frame, dimmed, with each whole track thin and its last second bold."""
    picture = pixels.decode(scene.evidence, frame.scene)
    zoom = _WIDTH / max(picture.shape[:2])
    drawn = np.asarray(cv2.resize(picture, None, fx=zoom, fy=zoom) * _DIMMED, np.uint8)
    now = int(np.abs(scene.times - frame.time_s).argmin())
    recent = (scene.times >= frame.time_s - _TRAIL_S) & (np.arange(len(scene.times)) <= now)

    def project(points: Array) -> tuple[Array, Array]:
        a, b, w = np.einsum("ij,nj->in", to_screen, np.column_stack([points, np.ones(len(points))]))
        places = np.column_stack([a, b]) * zoom / np.maximum(w, 1e-9)[:, None]
        return places.clip(-_FAR_PX, _FAR_PX).round().astype(np.int32), w > 0

    def stroke(places: Array, shown: Array, colour: tuple[int, ...], width: int) -> None:
        pieces = np.stack([places[:-1], places[1:]], axis=1)[shown[:-1] & shown[1:]]
        cv2.polylines(drawn, list(pieces), False, colour, width, cv2.LINE_AA)

    bodies = scene.recording.bodies
    for body in bodies:
        colour = tuple(int(60 + 0.76 * level) for level in body.color[0])
        centres, in_front = project(scene.position(body.id))
        shown = in_front & (scene.track(body.id, "opacity")[:, 0] > 0)
        stroke(centres, shown, colour, 1)
        moving = centres
        if body.type in _TURNING:
            moving, _ = project(scene.position(body.id) + scene.edges(body.id)[:, 0] / 2)
        stroke(moving, shown & recent, _BLACK, 6)
        stroke(moving, shown & recent, colour, 3)
        if shown[now]:
            x, y = centres[now].tolist()
            cv2.line(drawn, (x, y), moving[now].tolist(), _WHITE, 1, cv2.LINE_AA)
            cv2.circle(drawn, (x, y), 5, _WHITE, 2, cv2.LINE_AA)
            for ink, width in ((_BLACK, 4), (_WHITE, 1)) if len(bodies) <= _MAX_LABELS else ():
                font = cv2.FONT_HERSHEY_SIMPLEX
                cv2.putText(drawn, body.id, (x + 10, y - 10), font, 0.8, ink, width, cv2.LINE_AA)
    return drawn


def _add_charts(views: TrackViews, scene: Scene) -> None:
    """The two coordinates that change most and the wheels' turns, or a driver's speed and path."""
    every = math.ceil(len(scene.times) / _MAX_POINTS)
    positions = {name: scene.position(name) for name in views.colours}
    travel = np.max([np.ptp(track, axis=0) for track in positions.values()], axis=0)
    extent = max(max(body.size) for body in scene.recording.bodies)
    titles = _AXES[views.tracks.space]
    series = {
        titles[axis]: {name: track[:, axis] for name, track in positions.items()}
        for axis in sorted(np.argsort(-travel[: len(titles)])[:2])
        if travel[axis] > 0.05 * extent
    }
    is_played = HELD_KEYS in scene.evidence.of(InputEvidence).plays
    if views.tracks.space == "world" and is_played and travel[::2].min() > 0.05 * travel.max():
        ground = {name: track[::every, ::2].tolist() for name, track in positions.items()}
        views.above = above = FromAbove.around([p for path in ground.values() for p in path], 0.1)
        views.paths = {name: (above.line(p), above.place(*p[0])) for name, p in ground.items()}
        series = {"Speed": {name: speeds(scene, name) for name in positions}}
    turning = (body.id for body in scene.recording.bodies if body.type in _TURNING)
    if turns := {name: _degrees_turned(scene, name) for name in turning}:
        series["Degrees turned"] = turns
    across = Axis(0, float(scene.times[-1]))
    for title, values in series.items():
        low, high = (float(end(list(values.values()))) for end in (np.min, np.max))
        up = Axis(low - 0.05 * (high - low), high + 0.05 * (high - low))
        chart = Chart(across.ticks("{:g} s".format), up.ticks("{:g}".format, upright=True))
        for name, track in values.items():
            chart.add_line(name, across, up, scene.times[::every], track[::every])
        views.charts[title] = chart


def _degrees_turned(scene: Scene, name: str) -> Array:
    """How far a body has turned about its own axis since the start."""
    axes = scene.track(name, "basis").reshape(-1, 3, 3)
    along, across = (axes[:, 0] * axes[0, :2, None]).sum(axis=2)
    degrees: Array = np.degrees(np.unwrap(np.arctan2(across, along)))
    return degrees
