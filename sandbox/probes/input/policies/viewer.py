"""Tries the usual gestures of a 3D viewer, each there and back, until one orbits and one pans.

The control is a second run with every gesture the opposite way. Both are touched alike, so what a
page does by itself, or stops doing at a touch, is the same in both and drops out.
"""

import math
from dataclasses import dataclass, field

from pydantic import Field, TypeAdapter

from worldseal.sandbox.evidence import Box
from worldseal.sandbox.probes.input.evidence import Button, Point
from worldseal.sandbox.probes.input.player import Player
from worldseal.sandbox.probes.input.policy import Policy, Session
from worldseal.sandbox.probes.viewer.evidence import (
    Gesture,
    Kind,
    Response,
    Strokes,
    ViewerEvidence,
)
from worldseal.sandbox.probes.viewer.motion import Reading, Readings, Thing, moved_model

_THINGS = TypeAdapter(list[Thing])
_PLACES = TypeAdapter(list[list[float] | None])
_CANVAS: TypeAdapter[Box | None] = TypeAdapter(Box | None)

_OPPOSITE = "opposite"
_DRAG_PIXELS = 150
_NOTCH = 120
# A stroke is three beats of input, and then the time for damping to die away.
_BEATS = 3
_STROKE_S = 1.0
_BEAT_S = {"drag": 0.05, "wheel": 0.05, "keys": 1 / 6}
# Places for the pointer as shares of the canvas, the best first.
_MIDDLE = [(x, y) for y in (0.5, 0.62, 0.38, 0.75, 0.25, 0.88, 0.12) for x in (0.5, 0.3, 0.7)]
_ASIDE = [(x, y) for y in (0.15, 0.85, 0.5) for x in (0.75, 0.25)]
# No further gestures are tried once the camera has gone both ways by this much.
_TURN_DEG, _SHIFT = 5, 0.01


@dataclass(frozen=True)
class _Way:
    """One way to move the view. `keys` are those for right and left, or one to hold in a drag."""

    name: str
    what: str
    kind: Kind
    button: Button = "left"
    keys: tuple[str, ...] = ()
    aside: bool = False


_WAYS = (
    _Way("drag", "dragging", "drag"),
    _Way("wheel", "turning the wheel", "wheel"),
    _Way("right-drag", "dragging with the right button", "drag", "right"),
    _Way("shift-drag", "dragging with Shift", "drag", keys=("Shift",)),
    _Way("middle-drag", "dragging with the middle button", "drag", "middle"),
    _Way("ctrl-drag", "dragging with Ctrl", "drag", keys=("Control",)),
    _Way("arrows", "holding an arrow key", "keys", keys=("ArrowRight", "ArrowLeft")),
    _Way("letters", "holding D or A", "keys", keys=("KeyD", "KeyA")),
    # What lies in the middle may take a drag for itself.
    _Way("drag-aside", "dragging away from the middle", "drag", aside=True),
)


class Viewer(Policy):
    """`from_s` is when the first gesture comes; an opening flight must be over by then."""

    from_s: float = Field(default=5, ge=0, le=60)

    def probe_names(self) -> frozenset[str]:
        return frozenset({"viewer"})

    def play(self, session: Session) -> None:
        played = _Visit(self.from_s)
        session.run(played)
        if not played.tried:
            return
        opposite = _Visit(self.from_s, mirrors=played)
        session.run(opposite, _OPPOSITE)
        gestures = (
            Gesture(
                what=way.what,
                kind=way.kind,
                frames=(f"{session.name}-{way.name}", f"{session.name}-{_OPPOSITE}-{way.name}"),
                perspective=ours.parts[0][0].pose.perspective,
                world=Response(played=ours.strokes(), opposite=theirs.strokes()),
                model=moved_model(ours, theirs),
            )
            for way, ours, theirs in zip(_WAYS, played.tried, opposite.tried, strict=False)
        )
        session.add(ViewerEvidence(gestures=tuple(gestures)))


@dataclass
class _Visit:
    """One run. If it `mirrors` another, it makes that one's gestures the opposite way."""

    from_s: float
    mirrors: "_Visit | None" = None
    tried: list[Readings] = field(default_factory=list)
    spots: list[Point] = field(default_factory=list)

    def __call__(self, player: Player) -> None:
        self.tried, self.spots = [], []
        player.wait(self.from_s)
        canvas = _CANVAS.validate_python(player.call("viewer.canvas"))
        if not (canvas and canvas.width and canvas.height and player.pose()):
            return
        if player.call("viewer.hits", [_free_spot(player, canvas, _MIDDLE)]) != ["canvas"]:
            player.start(middle=False)
        things = _THINGS.validate_python(player.call("viewer.choose"))
        for index, way in enumerate(_WAYS):
            if self._is_done():
                break
            places = _ASIDE if way.aside else _MIDDLE
            spot = self.mirrors.spots[index] if self.mirrors else _free_spot(player, canvas, places)
            self.spots.append(spot)
            player.move(*spot)
            rest = [_read(player)]
            player.wait(_STROKE_S)
            rest.append(_read(player))
            sign = -1 if self.mirrors else 1
            there = _stroke(player, way, sign)
            player.frame(way.name)
            self.tried.append(Readings(things, (rest, there, _stroke(player, way, -sign))))

    def _is_done(self) -> bool:
        if self.mirrors:
            return len(self.tried) == len(self.mirrors.tried)
        drags = [r.strokes() for w, r in zip(_WAYS, self.tried, strict=False) if w.kind != "wheel"]
        return any(map(_orbited, drags)) and any(map(_panned, drags))


def _reversed_turn_deg(strokes: Strokes) -> float:
    return math.dist(strokes.there.turn, strokes.back.turn) / 2


def _orbited(strokes: Strokes) -> bool:
    there, back = strokes.there, strokes.back
    undone = sum(a * b for a, b in zip(there.turn, back.turn, strict=True)) < 0
    around = not _panned(strokes) and math.dist(there.slide, back.slide) > _SHIFT
    return undone and around and _reversed_turn_deg(strokes) >= _TURN_DEG


def _panned(strokes: Strokes) -> bool:
    low, high = sorted((strokes.there.shift, strokes.back.shift))
    return low <= -_SHIFT and high >= _SHIFT and _reversed_turn_deg(strokes) < 1


def _free_spot(player: Player, canvas: Box, shares: list[Point]) -> Point:
    """The first of these places from which a drag either way meets the fewest panels."""
    spots = [
        (canvas.x + round(x * canvas.width), canvas.y + round(y * canvas.height)) for x, y in shares
    ]
    along = [step * _DRAG_PIXELS // 3 for step in (0, -3, -2, -1, 1, 2, 3)]
    hits = player.call("viewer.hits", [(x + dx, y) for x, y in spots for dx in along])
    rows = [hits[at : at + len(along)] for at in range(0, len(hits), len(along))]
    blocked = [(row[0] == "panel", row.count("panel")) for row in rows]
    return spots[blocked.index(min(blocked))]


def _read(player: Player) -> Reading:
    pose = player.pose()
    assert pose is not None
    return Reading(pose, _PLACES.validate_python(player.call("viewer.places")))


def _stroke(player: Player, way: _Way, sign: int) -> list[Reading]:
    """Make a gesture to the right or inwards, or with -1 the opposite, reading on the way."""
    readings, spot = [_read(player)], player.pointer
    end = player.step + round(_STROKE_S * player.steps_per_second)
    sides = ("in", "out") if way.kind == "wheel" else ("right", "left")
    held = (way.keys[sign < 0],) if way.kind == "keys" else way.keys
    with player.span(way.name, f"{way.what} ({sides[sign < 0]})"):
        with player.holding(*held):
            if way.kind == "drag":
                player.press(way.button)
            for _ in range(_BEATS):
                if way.kind == "drag":
                    # Some pages take the first move for the drag's start.
                    player.look(sign * 5, 0)
                    player.look(sign * (_DRAG_PIXELS // _BEATS - 5), 0)
                elif way.kind == "wheel":
                    player.wheel(-sign * _NOTCH)
                else:
                    player.key_down(held[0])  # a held key repeats
                player.wait(_BEAT_S[way.kind])
                readings.append(_read(player))
            if way.kind == "drag":
                player.release(way.button)
        # A view that follows the pointer with no button down comes back with it.
        player.move(*spot)
        player.advance(end - player.step)
    return [*readings, _read(player)]
