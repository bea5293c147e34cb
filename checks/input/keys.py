"""`walks` and `strafes`: the keys move the player as the view faces."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field

from worldseal.checks.base import Result
from worldseal.checks.input.base import PlayCheck, Played
from worldseal.sandbox.probes.input.effects import (
    KEY_BEARINGS,
    TAP_STEPS,
    TOLERANCE_DEG,
    Move,
    key_moves,
    view_change,
)
from worldseal.sandbox.probes.input.evidence import Span, turned

# Under this share of the longest move in as many steps, a key was blocked and the rest is sway.
_BLOCKED_SHARE = 0.15
_SLIDE_SLACK = 0.04
_SAME_HEADING_DEG = 12
_MAX_TURN_DEG = 2
_SIDES = {"W": "where it faced", "S": "straight back", "A": "its left", "D": "its right"}


@dataclass(frozen=True)
class _Tap:
    """One press of a key that moved the camera, and how many degrees off it was at best."""

    span: Span
    heading: float
    off: float


class _Keys(PlayCheck):
    """A wall can deflect a key but never aim it, so its best try at each heading counts."""

    KEYS: ClassVar[str]

    tolerance_deg: float = Field(default=TOLERANCE_DEG, gt=0, le=90)

    def judge(self, played: Played) -> Result:
        spans = played.spans(*(f"key-{key}" for key in self.KEYS))
        faults, wrong, offs = [], list[Span](), list[float]()
        for key in self.KEYS:
            own = played.spans(f"key-{key}")
            turns = sorted(
                abs(view_change(s, played.play.pose_at, played.control_at)[0]) for s in own
            )
            best = _best_at_each_heading(_taps(played, key))
            bad = [tap for tap in best if tap.off > self.tolerance_deg]
            if turns and (turn := turns[len(turns) // 2]) > _MAX_TURN_DEG:
                faults.append(f"holding {key} turned the view by {turn:.0f}°")
            elif not best:
                faults.append(f"holding {key} did not move the camera")
            elif len(bad) >= min(2, len(best) / 2):
                faults.append(
                    f"holding {key} moved the camera {max(tap.off for tap in bad):.0f}° from "
                    f"{_SIDES[key]} (wrong at {len(bad)} of {len(best)} headings)"
                )
                wrong += (tap.span for tap in bad)
            else:
                offs += (tap.off for tap in best if tap not in bad)
        if faults:
            return self.result(False, "; ".join(faults), played.cite(wrong) or played.cite(spans))
        actual = f"{' and '.join(self.KEYS)} moved the camera within {max(offs):.0f}° of that"
        return self.confirmed(played, spans, actual, off_deg=max(offs))


class Walks(_Keys):
    """W and S follow the view."""

    KEYS = "WS"

    def expected(self) -> str:
        return f"W and S move the camera ahead and back, within {self.tolerance_deg:g}°"


class Strafes(_Keys):
    """A and D step to the left and the right."""

    KEYS = "AD"

    def expected(self) -> str:
        return f"A and D move the camera left and right, within {self.tolerance_deg:g}°"


def _taps(played: Played, key: str) -> list[_Tap]:
    pose_at = played.play.pose_at
    spans = played.spans(*(f"key-{name}" for name in KEY_BEARINGS))
    moves = [(span, key_moves(span, pose_at, played.control_at)) for span in spans]

    def window(span: Span, move: Move) -> tuple[float, float]:
        return span.numbers["held"], min(move.steps, span.numbers["held"] + 1)

    distances: dict[tuple[float, float], list[float]] = {}
    for span, made in moves:
        for move in made:
            distances.setdefault(window(span, move), []).append(move.distance)
    strides = {at: _free_stride(found) for at, found in distances.items()}
    taps = []
    for span, made in moves:
        shares = [(move.off(key), move.distance / strides[window(span, move)]) for move in made]
        real = [(off, share) for off, share in shares if share >= _BLOCKED_SHARE]
        if span.name == f"key-{key}" and real and (pose := pose_at(span.first)):
            off = 0 if all(_is_slide(*move) for move in real) else min(real)[0]
            taps.append(_Tap(span, pose.heading, off))
    return taps


def _free_stride(distances: list[float]) -> float:
    """The longest move, but for a jump back to the start."""
    upper_quartile = sorted(distances)[len(distances) * 3 // 4]
    return max(distance for distance in distances if distance <= 3 * upper_quartile)


def _is_slide(off: float, share: float) -> bool:
    """Whether a move is as short as what a wall would have left of one in the right direction."""
    return share <= math.cos(math.radians(off)) + _SLIDE_SLACK


def _best_at_each_heading(taps: list[_Tap]) -> list[_Tap]:
    """The longer tap between two frames had no second try, so it is left out."""
    groups: list[list[_Tap]] = []
    for tap in (tap for tap in taps if tap.span.numbers["held"] == TAP_STEPS):
        if groups and abs(turned(groups[-1][0].heading, tap.heading)) <= _SAME_HEADING_DEG:
            groups[-1].append(tap)
        else:
            groups.append([tap])
    return [min(group, key=lambda tap: tap.off) for group in groups]
