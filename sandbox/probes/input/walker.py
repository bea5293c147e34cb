"""Controls a first-person camera: finds out how the page takes the mouse, and steers by that."""

import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal

from worldseal.sandbox.probes.input.effects import (
    KEY_BEARINGS,
    TAP_STEPS,
    Move,
    key_moves,
    view_change,
)
from worldseal.sandbox.probes.input.evidence import Point, Pose, turned
from worldseal.sandbox.probes.input.player import Player

# `move` is a plain move, locked or not. With `hover` it turns while the pointer is off centre.
Way = Literal["move", "left", "right", "hover"]

_WAIT_FOR_CONTROL_S = 10
_OPENING_S, _LOADING_S = 5, 3
_REST_S = 1
_SPEED_STEPS = 3  # a page may move its camera in only every second or third step
# At rest, as a share of the greatest speed. A tap's measure allows for the glide that is left.
_AT_REST = {"tap": 0.15, "look": 0.08, "walk": 0.04}
_LEANING_DEG, _RIGHTING_DEG = 2, 0.03
_TRIAL_PIXELS = 30
_SURE_DEGREES_PER_PIXEL, _LEAST_DEGREES_PER_PIXEL = 0.04, 0.005
# Many games drop a longer move, which some browsers send by mistake.
_PIXELS_PER_EVENT = 95
_MAX_PIXELS = 2000
_HOVER_PIXELS, _HOVER_PIXELS_PER_STEP = 200, 8


class NoCamera(Exception):
    """three.js has drawn no scene from a camera that can be read."""


class Walker:
    """Each gesture is a span: `key-W` and so on, `turn` and `tilt`."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.way: Way = "move"
        self.gain: Point = (0, 0)  # degrees to the right and up, for a pixel to the right and down
        self._idle: Point = (0, 0)  # how fast the camera moves and turns by itself
        self._rest_steps: dict[str, int] = {}

    @property
    def pose(self) -> Pose:
        """The camera now."""
        if (pose := self.player.pose()) is None:
            raise NoCamera
        return pose

    def begin(self) -> Pose:
        """Start the game, and wait until a key moves the player. Returns where the player stood."""
        player = self.player
        player.start()
        give_up = player.step + _WAIT_FOR_CONTROL_S * player.steps_per_second
        for attempt in range(_WAIT_FOR_CONTROL_S):
            self._await_opening()
            if player.pose():
                player.watch_scene()
                for key in KEY_BEARINGS:
                    spawn = self.pose
                    if self._moved(self.tap(key, name="try")):
                        return spawn
            if player.step > give_up:
                break
            player.wait(0.7)
            if not player.locked:
                player.start(any_button=attempt > 0)
            if attempt in (1, 2):
                with player.setting_up(), player.holding(("Enter", "Space")[attempt - 1]):
                    player.advance(TAP_STEPS)
        return self.pose

    def tap(self, key: str, steps: int = TAP_STEPS, name: str | None = None) -> list[Move]:
        """Hold a key briefly, and let the player come to rest."""
        with self._gesture(name or f"key-{key}", f"hold {key}") as numbers:
            numbers["held"] = steps
            with self.player.holding(key):
                self.player.advance(steps)
        return key_moves(self.player.spans[-1], self.player.pose_at)

    def learn_mouse(self) -> None:
        """Find how the page takes the mouse. Its keys may have worked behind a loading screen."""
        self._try_each_way()
        if not (any(self.gain) or self.player.locked):
            self.player.wait(_LOADING_S)
            self.player.start(any_button=True)
            self._await_opening()
            self._try_each_way()

    def _try_each_way(self) -> None:
        """Keep the way that turns the view most."""
        gains: dict[Way, Point] = {}
        ways: tuple[Way, ...] = ("move", "left", "right")
        for self.way in ways:
            self._look(_TRIAL_PIXELS, 0, "try")
            if self.way == "move" and not self.player.locked and self._keeps_turning():
                self.player.look(-_TRIAL_PIXELS, 0)
                self.way = "hover"
            self._look(0, _TRIAL_PIXELS, "try")
            # The way back is measured, since the first move often snaps the view to another.
            _, up = self._look(0, -_TRIAL_PIXELS, "try")
            right, _ = self._look(-_TRIAL_PIXELS, 0, "try")
            gains[self.way] = (-right / _TRIAL_PIXELS, -up / _TRIAL_PIXELS)
            if math.hypot(*gains[self.way]) >= _SURE_DEGREES_PER_PIXEL:
                break
        self.way = max(gains, key=lambda way: math.hypot(*gains[way]))
        right, up = (gain * (abs(gain) >= _LEAST_DEGREES_PER_PIXEL) for gain in gains[self.way])
        self.gain = (right, up)

    @property
    def turns_freely(self) -> bool:
        """Whether the mouse can turn the view all the way round, past the window's edge."""
        return bool(self.gain[0]) and (self.way != "move" or self.player.locked)

    def turn(self, degrees: float) -> None:
        """Turn the view about this far to the right."""
        pixels = _pixels(degrees, self.gain[0])
        right, _ = self._look(pixels, 0, "turn")
        # The trial was short, so its gain is rough.
        if self.turns_freely and abs(degrees) > 10 and 0.5 < right / degrees < 2:
            self.gain = (right / pixels, self.gain[1])

    def face(self, heading: float, within: float = 3) -> None:
        """Turn to a heading, as far as the mouse can."""
        for _ in range(3):
            off = turned(self.pose.heading, heading)
            if not self.gain[0] or abs(off) <= within:
                return
            self.turn(max(-120, min(120, off)))

    def tilt(self, degrees: float) -> None:
        """Tilt the view about this far up."""
        across, down = self.gain
        # A pitch about one of the world's axes has next to no gain at some headings.
        gain = math.copysign(max(abs(down), abs(across) / 2), down or -1)
        self._look(0, _pixels(degrees, gain) if gain else -_pixels(degrees, 0), "tilt")

    def rest(self, since: int, most_s: float = _REST_S, kind: str = "walk") -> None:
        """Wait until the camera has lost the speed that it gained since this step.

        Each look costs a round trip, so the first comes when the last of this kind came to rest.
        """
        player, begun = self.player, self.player.step
        steps = self._rest_steps.get(kind, _SPEED_STEPS)
        while player.step < begun + most_s * player.steps_per_second:
            player.advance(steps)
            steps = 2 * _SPEED_STEPS
            peak = self._speeds(since, player.step)
            limits = [
                max(_AT_REST[kind] * top, 1.3 * idle) + 1e-5
                for top, idle in zip(peak, self._idle, strict=True)
            ]
            for step in range(begun + _SPEED_STEPS, player.step + 1):
                if all(map(operator.le, self._speeds(step - _SPEED_STEPS, step), limits)):
                    self._rest_steps[kind] = step - begun
                    if not self._is_righting():
                        return

    def _is_righting(self) -> bool:
        """Whether the view has leant into a turn, and is on its way back."""
        before, now = self.player.pose_at(self.player.step - _SPEED_STEPS), self.pose
        leant = abs(now.roll)
        return bool(before and leant > _LEANING_DEG and abs(before.roll) - leant > _RIGHTING_DEG)

    def _moved(self, moves: list[Move]) -> bool:
        return any(move.distance > 3 * self._idle[0] * move.steps for move in moves)

    def _speeds(self, since: int, until: int | None = None) -> Point:
        """The most that the camera has moved along the ground, and turned, in one step."""
        poses = filter(
            None, map(self.player.pose_at, range(since, (until or self.player.step) + 1))
        )
        changes = [
            (math.dist(a.place, b.place), math.dist((*a.ahead, *a.up), (*b.ahead, *b.up)))
            for a, b in pairwise(poses)
        ]
        moves, turns = zip(*changes or [(0.0, 0.0)], strict=True)
        return max(moves), max(turns)

    def _keeps_turning(self) -> bool:
        now = self._speeds(self.player.step - _SPEED_STEPS)[1]
        return now > max(
            2 * self._idle[1], 0.7 * self._speeds(self.player.spans[-1].first)[1], 1e-5
        )

    def _await_opening(self) -> None:
        """Wait out a drop to the floor or a flight to the start. What still goes on is sway."""
        player, second = self.player, self.player.steps_per_second
        end = player.step + _OPENING_S * second
        while player.step < end:
            before = player.pose()
            player.wait(0.25)
            after = player.pose()
            if (
                not (before and after)
                or math.dist((*before.eye, *before.ahead), (*after.eye, *after.ahead)) < 1e-3
            ):
                break
        self._idle = self._speeds(player.step - (second if player.step >= end else 6))

    @contextmanager
    def _gesture(self, name: str, what: str) -> Iterator[dict[str, float]]:
        first = self.player.step
        with self.player.span(name, what) as numbers:
            yield numbers
            self.rest(first, kind="tap" if "held" in numbers else "look")

    def _look(self, dx: int, dy: int, name: str) -> Point:
        side = ("right" if dx > 0 else "left") if dx else ("down" if dy > 0 else "up")
        verb = "drag" if self.way in ("left", "right") else "move"
        player = self.player
        if self.way == "move" and not player.locked:
            x, y = player.pointer
            dx = int(max(-x, min(dx, player.width - 1 - x)))
            dy = int(max(-y, min(dy, player.height - 1 - y)))
        with self._gesture(name, f"{verb} the mouse {side}") as numbers:
            numbers.update(dx=dx, dy=dy)
            if self.way == "hover":
                self._hover(dx, dy)
            elif self.way == "move":
                self._slide(dx, dy)
            else:
                self._drag(dx, dy, self.way)
        return view_change(player.spans[-1], player.pose_at)

    def _slide(self, dx: int, dy: int) -> None:
        """A page may take its bearings from the first move of a trial or a drag."""
        fewest = 1 if self.way == "move" and any(self.gain) else 3
        parts = max(fewest, math.ceil(max(abs(dx), abs(dy)) / _PIXELS_PER_EVENT))
        for part in range(parts):
            self.player.look(*(d * (part + 1) // parts - d * part // parts for d in (dx, dy)))
            self.player.advance()

    def _drag(self, dx: int, dy: int, button: Literal["left", "right"]) -> None:
        player = self.player
        x, y = player.scene_point()
        room = (x if dx < 0 else player.width - x) if dx else (y if dy < 0 else player.height - y)
        parts = math.ceil(max(abs(dx), abs(dy), 1) / (0.9 * room))
        for part in range(parts):
            player.move(x, y)
            player.press(button)
            self._slide(*(d * (part + 1) // parts - d * part // parts for d in (dx, dy)))
            player.release(button)

    def _hover(self, dx: int, dy: int) -> None:
        player = self.player
        x, y = player.middle
        player.move(x + _HOVER_PIXELS * _sign(dx), y + _HOVER_PIXELS * _sign(dy))
        player.advance(max(1, abs(dx + dy) // _HOVER_PIXELS_PER_STEP))
        player.move(x, y)


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def _pixels(degrees: float, gain: float) -> int:
    """Where the mouse was seen to do nothing, it is given a fair move all the same."""
    pixels = round(degrees / gain) if gain else 100 * _sign(degrees)
    return max(-_MAX_PIXELS, min(_MAX_PIXELS, pixels)) or _sign(degrees * gain)
