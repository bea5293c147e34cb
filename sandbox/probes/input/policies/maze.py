"""Walks a maze's shortest route by its map, and reads the screen on the way."""

import math
from contextlib import suppress

from worldseal.sandbox.probes.input.effects import KEY_BEARINGS, direction, heading_to
from worldseal.sandbox.probes.input.evidence import Point, turned
from worldseal.sandbox.probes.input.maze_map import MazeMap
from worldseal.sandbox.probes.input.player import Player
from worldseal.sandbox.probes.input.policy import Policy, Session
from worldseal.sandbox.probes.input.walker import NoCamera, Walker

_NEAR = 0.12  # of a square
_TRIES = 8
_FRAMES = 4
_LONGEST_S = 180
_AT_GOAL_S = (0.25, 0.25, 0.5, 0.5)


class Maze(MazeMap, Policy):
    """Its span `route` has the `x` and `z` at which the player first stood."""

    def play(self, session: Session) -> None:
        session.control(session.run(self._walk), frames=False)

    def _walk(self, player: Player) -> None:
        player.advance()
        player.read()
        with suppress(NoCamera):
            walker = Walker(player)
            spawn = walker.begin().place
            player.section()
            walker.learn_mouse()
            with player.span("route", "walk the shortest route") as numbers:
                numbers.update(x=spawn[0], z=spawn[1])
                self._follow(_Legs(walker, self.cell), spawn)
        for seconds in _AT_GOAL_S:
            player.wait(seconds)
            player.read()
        player.frame("end", visitor=True)

    def _follow(self, legs: "_Legs", spawn: Point) -> None:
        route = self.route()
        # It stops at each corner, and once more just before the goal.
        stops = [
            square
            for before, square, after in zip(route, route[1:], route[2:], strict=False)
            if (before[0] != after[0] and before[1] != after[1]) or after == route[-1]
        ] + route[-1:]
        every = math.ceil(len(stops) / _FRAMES)
        for index, square in enumerate(stops):
            place = self.middle(square, spawn)
            legs.walker.face(heading_to(legs.walker.pose.place, place))
            if index % every == 0:
                legs.walker.player.frame(f"leg-{index + 1}")
            if index == 0:  # frames this close together show that the camera is the one on screen
                legs.walker.tap("W")
                legs.walker.player.frame("walked")
                legs.walker.turn(15)
                legs.walker.player.frame("turned")
            if not legs.go_to(place):
                return


class _Legs:
    """Walks with whichever key leads the right way, so a wrong key fails only its own check."""

    def __init__(self, walker: Walker, cell: float) -> None:
        self.walker, self._cell = walker, cell
        self._keys = list(KEY_BEARINGS)
        self._glide_steps = 0.0  # how long the player goes on, at full speed, once a key is let go

    def go_to(self, place: Point) -> bool:
        """Whether the player got there."""
        walker, player = self.walker, self.walker.player
        for _ in range(_TRIES):
            left = math.dist(walker.pose.place, place)
            if left <= _NEAR * self._cell or player.step > _LONGEST_S * player.steps_per_second:
                break
            walker.face(heading_to(walker.pose.place, place))
            if not any(self._hold(key, place) for key in list(self._keys)):
                break
        return math.dist(walker.pose.place, place) <= 2 * _NEAR * self._cell

    def _hold(self, key: str, place: Point) -> bool:
        """Hold a key for as long as it leads towards a place. Returns whether it did at all."""
        walker, player = self.walker, self.walker.player
        first, start = player.step, walker.pose.place
        heading = heading_to(start, place)
        dx, dz = direction(heading)
        led, steps, speed, at = False, 4, 0.0, start
        with player.span("walk", f"hold {key}"):
            while player.step <= _LONGEST_S * player.steps_per_second:
                player.key_down(key)
                player.advance(steps)
                player.read()
                before, at = at, walker.pose.place
                speed = math.dist(before, at) / steps
                if speed < 1e-4 * self._cell or abs(turned(heading, heading_to(before, at))) > 60:
                    break
                led = True
                left = ((place[0] - at[0]) * dx + (place[1] - at[1]) * dz) / speed
                steps = min(10, round((left - self._glide_steps) / 2))
                if steps < 1:
                    break
            player.key_up(key)
            walker.rest(first, most_s=3)
            player.read()
        if led:
            self._keys.sort(key=lambda other: other != key)
            if speed > 1e-3 * self._cell:
                self._glide_steps = min(90, math.dist(at, walker.pose.place) / speed)
        return led
