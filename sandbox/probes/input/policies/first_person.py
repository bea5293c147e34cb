"""Tries W, A, S, D and the mouse at several headings, and then walks into walls."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from statistics import median_high

from worldseal.sandbox.probes.input.effects import (
    TOLERANCE_DEG,
    direction,
    heading_to,
)
from worldseal.sandbox.probes.input.evidence import Face, Pose
from worldseal.sandbox.probes.input.player import Player
from worldseal.sandbox.probes.input.policy import Policy, Session
from worldseal.sandbox.probes.input.walker import NoCamera, Walker
from worldseal.sandbox.probes.input.walls import REACH, Surroundings

# From the first heading. Some faults show only between the world's axes, or only facing backward.
_HEADINGS = (50, 125, 200, 280)
_HEADINGS_WITHIN_THE_WINDOW = (50, -50)
_TILTED_HEADINGS = (50, 200, -50)
_TILT_DEG, _SHOWN_TURN_DEG = 20, 15
_TRIES = 3
_SHOWN_STEPS, _SHOWN_FAST_STEPS, _SHOWN_SLOW_STEPS = 8, 3, 24
_CRAMPED = 2  # eye heights
# Each push: its key, whether it seeks a wall with more behind it, and how aslant it comes.
_PUSHES = (
    ("W", True, 0),
    ("D", True, 0),
    ("W", False, 0),
    ("S", True, 0),
    ("A", True, 0),
    ("W", True, 40),
)
_PUSH_STEPS, _STALLED_CHUNKS = 8, 4
_LEAVING_STEPS = 20  # a page may keep the speed that the wall held back
_STALLED_SHARE = 0.03  # of the best speed; some walls only slow the player down
_LONGEST_PUSH_S, _ALL_PUSHES_S = 15, 25


class FirstPerson(Policy):
    """The control covers the keys and the mouse. Walls are measured against the scene itself."""

    def play(self, session: Session) -> None:
        play = session.run(_try_everything)
        gestures = [span for span in play.spans if span.name.startswith(("key-", "turn", "tilt"))]
        pushes = [span.first for span in play.named("walls")]
        if gestures:
            session.control(play, frames=False, steps=min([gestures[-1].last, *pushes]))


def _try_everything(player: Player) -> None:
    try:
        _Tour(player).run()
    except NoCamera:
        player.frame("start", visitor=True)


def _side(face: Face) -> int:
    """Which of the four ways it faces."""
    return round(heading_to(face.start, face.end) / 90) % 4


class _Tour:
    def __init__(self, player: Player) -> None:
        self.player, self.walker = player, Walker(player)
        self.bearings: dict[str, Counter[int]] = defaultdict(Counter)  # to the nearest 90 degrees
        self.strides: list[float] = []  # how far each tap went in a step

    def run(self) -> None:
        walker = self.walker
        first = walker.begin().heading
        self.around = self._survey()
        self._try_keys()
        walker.learn_mouse()
        self._try_tilting()
        if walker.gain[0]:
            for offset in _HEADINGS if walker.turns_freely else _HEADINGS_WITHIN_THE_WINDOW:
                walker.face(first + offset, within=10)
                self._try_keys()
                if offset in _TILTED_HEADINGS:
                    self._try_tilting(turning=offset == _HEADINGS[0])
        self._show()
        with self.player.span("walls", "walk into walls"), suppress(NoCamera):
            self._try_walls()
            self._leave()

    def _survey(self, *, as_before: bool = False) -> Surroundings:
        if (section := self.player.section(as_before=as_before)) is None:
            raise NoCamera
        return Surroundings(section, self.walker.pose)

    def _try_keys(self) -> None:
        """A wall may block or deflect a key. Its opposite leads away, and then the way is clear."""
        for pair in ("WS", "AD"):
            unproven = set(pair)
            for _ in range(_TRIES):
                for key in pair:
                    if moves := self.walker.tap(key):
                        best = min(moves, key=lambda move: move.off(key))
                        self.bearings[key][round(best.bearing / 90) * 90 % 360] += 1
                        self.strides.append(best.distance / best.steps)
                        if best.off(key) <= TOLERANCE_DEG / 2:
                            unproven.discard(key)
                if not unproven:
                    break

    def _try_tilting(self, *, turning: bool = False) -> None:
        """Turning while tilted rolls a camera that turns about its own axis. All is undone."""
        self.walker.tilt(_TILT_DEG)
        if turning:
            self.walker.turn(-25)
            self.walker.turn(25)
        self.walker.tilt(-_TILT_DEG)

    def _show(self) -> None:
        """One gesture of each kind between two frames, facing where there is most to see."""
        walker, frame = self.walker, self.player.frame
        walker.face(max(range(5, 360, 10), key=self._openness), within=10)
        ahead = next(self.around.hits(walker.pose.place, walker.pose.heading), None)
        if ahead and ahead.distance < _CRAMPED * self.around.eye_height and walker.gain[1]:
            walker.tilt(-2 * _SHOWN_TURN_DEG)  # bare walls may fill the view; the floor has edges
        frame("start", visitor=True)
        # Away from the window's edge, in case the pointer is not locked.
        is_left = self.player.pointer[0] <= self.player.middle[0]
        walker.turn(_SHOWN_TURN_DEG if is_left == (walker.gain[0] >= 0) else -_SHOWN_TURN_DEG)
        frame("turned")
        walker.tilt(-_SHOWN_TURN_DEG)
        frame("tilted")
        unit = self.around.eye_height
        steps, way = _SHOWN_STEPS, _SHOWN_STEPS * median_high(self.strides or [0]) / unit
        if not 0.1 <= way <= 0.5:
            steps = _SHOWN_SLOW_STEPS if way < 0.1 else _SHOWN_FAST_STEPS
        for name, keys in (("walked", "WS"), ("stepped", "DA")):
            for key in keys:
                before = walker.pose
                walker.tap(key, steps)
                if math.dist(before.place, walker.pose.place) > 0.02 * unit:
                    break
            frame(name)
        walker.tilt(_SHOWN_TURN_DEG)

    def _openness(self, heading: float) -> float:
        """Depth shows motion, but so far only as there is still a wall to see."""
        far, total = 6 * self.around.eye_height, 0.0
        for side in (-30, -15, 0, 15, 30):
            hit = next(self.around.hits(self.walker.pose.place, heading + side), None)
            total += math.sqrt(min(hit.distance, far) if hit else far / 6)
        return total

    def _try_walls(self) -> None:
        player, walker = self.player, self.walker
        if abs(walker.pose.pitch) > 3 and walker.gain[1]:
            walker.tilt(-walker.pose.pitch)  # some games fly where they look
        if not self.around.walls:  # they may have been moving into place
            player.watch_scene()
            self.around = self._survey()
        end, tried = player.step + _ALL_PUSHES_S * player.steps_per_second, set[Face]()
        for key, inner, slant in _PUSHES:
            if not self.around.is_level_with(walker.pose):
                self.around = self._survey()
            if not self.around.walls or player.step > end:
                return
            if not self.bearings[key]:
                continue
            bearing = self.bearings[key].most_common(1)[0][0]
            if target := self._target(tried, inner=inner):
                tried.add(target[1])
                walker.face(target[0] + slant - bearing, within=5)
            self._push(key, walker.pose.heading + bearing)
            if crossed := {crossing.face for crossing in self.around.crossings(self._path())}:
                self.around = self._survey(as_before=True)  # it may have been a door that opened
                if crossed & set(self.around.section.faces):
                    player.frame("through")
                    return

    def _leave(self) -> None:
        """Some games never let go of a player at a wall. The mouse shows that this one goes on."""
        self.walker.turn(_SHOWN_TURN_DEG)
        any(self.walker.tap(key, _LEAVING_STEPS, "leave") for key in "SWAD")

    def _path(self) -> list[Pose]:
        start = self.player.pose_at(self.around.section.step)
        return [pose for pose in self.player.poses() if start and pose.step >= start.step]

    def _target(self, tried: set[Face], *, inner: bool) -> tuple[float, Face] | None:
        """A wall that is near, new and met head on. Often only the outer ones hold, or only
        those that face one way."""
        around, costs, sides = self.around, {}, set(map(_side, tried))
        for heading in range(0, 360, 5):
            hits = around.hits(self.walker.pose.place, heading)
            hit = next(hits, None)
            if hit and hit.face in around.walls and hit.slant < 50:
                is_inner = any(beyond.face in around.walls for beyond in hits)
                costs[heading, hit.face] = (
                    hit.distance / around.eye_height
                    + hit.slant / 5
                    + 4 * (hit.from_corner < 0.2 * around.eye_height)
                    + 4 * (hit.face in tried)
                    + 8 * (_side(hit.face) in sides)
                    + REACH / 2 * (is_inner != inner)
                )
        return min(costs, key=lambda target: costs[target], default=None)

    def _push(self, key: str, heading: float) -> None:
        """Hold a key until the player has stopped for a while, or is through."""
        player, walker = self.player, self.walker
        first, start = player.step, walker.pose.place
        end = first + _LONGEST_PUSH_S * player.steps_per_second
        best = _PUSH_STEPS * median_high(self.strides)
        way, farthest, stalled = None, 0.0, 0
        with player.span("push", f"hold {key} towards a wall"):
            while stalled < _STALLED_CHUNKS and player.step < end:
                player.key_down(key)  # again and again, as a keyboard repeats it
                player.advance(_PUSH_STEPS)
                x, z = walker.pose.place
                # A key may lead elsewhere than it should, but a slow slide is not where it leads.
                if way is None:
                    if math.dist(start, (x, z)) > best / 3:
                        heading = heading_to(start, (x, z))
                    if not any(self.around.hits(start, heading)):
                        break
                    way = direction(heading)
                gone = (x - start[0]) * way[0] + (z - start[1]) * way[1]
                best = max(best, gone - farthest)
                stalled = stalled + 1 if gone - farthest <= _STALLED_SHARE * best else 0
                farthest = max(farthest, gone)
                path = [pose for pose in self._path() if pose.step >= player.step - 5 * _PUSH_STEPS]
                if any(
                    crossing.step <= player.step - 20 for crossing in self.around.crossings(path)
                ):
                    break
            player.key_up(key)
        walker.rest(first)
