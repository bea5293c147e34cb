"""`maze-layout` and `maze-goal`: the maze is the one on the map, and can be won."""

import colorsys
import math

from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Result, unmeasured
from worldseal.checks.input.base import PlayCheck, Played
from worldseal.checks.screen.text import holds_words
from worldseal.sandbox.probes.input.effects import direction, heading_to
from worldseal.sandbox.probes.input.evidence import Play, Point, Pose, Vector, turned
from worldseal.sandbox.probes.input.maze_map import MazeMap, Square, neighbours
from worldseal.sandbox.probes.input.walls import Surroundings

# Lengths are in squares.
_WALL_TOLERANCE = 0.2
_SEEN_WITHIN = 2.5
_PLAYER_RADIUS = 0.25
_AT_THE_MIDDLE = 0.25
_HUE_TOLERANCE_DEG, _LEAST_SATURATION, _LEAST_LEVEL = 35, 0.25, 10
_WALL_SHARE, _FLOOR_SHARE = 0.7, 0.5


class _MazeCheck(MazeMap, PlayCheck):
    play: str = "route"

    def _spawn(self, played: Played) -> Point | None:
        routes = played.play.named("route")
        return (routes[0].numbers["x"], routes[0].numbers["z"]) if routes else None

    def _square_at(self, place: Point, spawn: Point) -> Square:
        x, z = self.middle((0, 0), spawn)
        return round((place[0] - x) / self.cell), round((place[1] - z) / self.cell)


class MazeLayout(_MazeCheck):
    """Each side of each open square has a wall where the map has one, and none elsewhere. In the
    frames along the route, the map's walls show in their `colour` and its floor does not."""

    colour: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")

    def expected(self) -> str:
        return f"walls of the colour {self.colour} stand as the map says, and nowhere else"

    def judge(self, played: Played) -> Result:
        if (spawn := self._spawn(played)) is None or not played.surroundings:
            return unmeasured(self.expected(), "the game did not start")
        around = played.surroundings[0]
        frames = tuple(frame.scene for frame in played.frames.values())[:2]
        if faults := self._misplaced(around, spawn):
            more = f", and {len(faults) - 1} more sides are wrong" * (len(faults) > 1)
            return self.result(False, faults[0] + more, frames, wrong_sides=len(faults))
        walls, floor = self._coloured_shares(played, around, spawn)
        actual = (
            f"every wall is in its place; {walls:.0%} of the walls in the frames have that colour, "
            f"and {floor:.0%} of the floor"
        )
        passed = walls >= _WALL_SHARE and floor <= _FLOOR_SHARE
        return self.result(passed, actual, frames, walls=walls, floor=floor)

    def _misplaced(self, around: Surroundings, spawn: Point) -> list[str]:
        marks, faults = self.marks(), []
        for square in (square for square, mark in marks.items() if mark != "#"):
            for beside in (beside for beside in neighbours(square) if beside in marks):
                here, there = self.middle(square, spawn), self.middle(beside, spawn)
                met = [
                    hit.distance / self.cell
                    for hit in around.hits(here, heading_to(here, there))
                    if hit.face.top >= around.level and not hit.face.clear
                ]
                where = f"between {_name(square)} and {_name(beside)}"
                if marks[beside] == "#":
                    if not any(abs(distance - 0.5) <= _WALL_TOLERANCE for distance in met):
                        faults.append(f"no wall as high as the eye stands {where}")
                # A marker may stand on the start and on the goal.
                elif marks[square] == marks[beside] == "." and met and met[0] < 1:
                    faults.append(f"a wall stands {where}")
        return faults

    def _coloured_shares(self, played: Played, around: Surroundings, spawn: Point) -> Point:
        """Of the points at which the map puts a wall, and the floor, the shares with the colour."""
        walls, floor = list[bool](), list[bool]()
        ground = around.level - around.eye_height
        for step, frame in list(played.frames.items())[:-1]:
            pose, picture = played.play.pose_at(step), pixels.decode(played.evidence, frame.scene)
            if not (pose and frame.canvases):
                continue
            box = frame.canvases[0]
            for side in range(-60, 61, 2):
                distance = self._wall_distance(pose, side, spawn)
                points = [(floor, 0.75 * min(distance, _SEEN_WITHIN * self.cell), ground)]
                if distance < _SEEN_WITHIN * self.cell:
                    points += [
                        (walls, distance, ground + share * around.eye_height)
                        for share in (0.6, 0.9)
                    ]
                for seen, reach, height in points:
                    at = pose.project(_along(pose, side, reach, height))
                    if at and max(map(abs, at)) < 0.98:
                        x, y = (
                            box.x + (1 + at[0]) / 2 * box.width,
                            box.y + (1 - at[1]) / 2 * box.height,
                        )
                        seen.append(self._has_colour(*picture[int(y), int(x)].tolist()))
        return sum(walls) / max(1, len(walls)), sum(floor) / max(1, len(floor))

    def _wall_distance(self, pose: Pose, side: float, spawn: Point) -> float:
        marks = self.marks()
        for part in range(round(20 * _SEEN_WITHIN)):
            x, _, z = _along(pose, side, part * self.cell / 20, 0)
            if marks.get(self._square_at((x, z), spawn)) == "#":
                return part * self.cell / 20
        return math.inf

    def _has_colour(self, red: int, green: int, blue: int) -> bool:
        hue, saturation, level = colorsys.rgb_to_hsv(red, green, blue)
        wanted = colorsys.rgb_to_hsv(*bytes.fromhex(self.colour[1:]))[0]
        is_near = abs(turned(360 * wanted, 360 * hue)) <= _HUE_TOLERANCE_DEG
        return is_near and saturation >= _LEAST_SATURATION and level >= _LEAST_LEVEL


class MazeGoal(_MazeCheck):
    """A walk along the shortest route reaches the goal, and only then does the page show `says`."""

    says: str = Field(min_length=1, max_length=200, pattern=r"\w")

    def expected(self) -> str:
        return f'the shortest route leads to the goal, and only there the page says "{self.says}"'

    def judge(self, played: Played) -> Result:
        play = played.play
        if (spawn := self._spawn(played)) is None:
            return unmeasured(self.expected(), "the game did not start")
        goal, walk = self.middle(self.square("G"), spawn), play.named("route")[0]
        said = self._first_said(play)
        path = [pose for pose in play.poses if walk.first <= pose.step <= (said or play.steps)]
        offsets = [(abs(pose.eye[0] - goal[0]), abs(pose.eye[2] - goal[1])) for pose in path]
        nearest = min(map(max, offsets), default=math.inf) / self.cell
        end = _name(self._square_at(path[-1].place if path else spawn, spawn))
        last = list(played.frames.values())[-1]
        fault = None
        if said is None and nearest > _AT_THE_MIDDLE:
            fault = f"the walk got no further than {end}"
        elif said is None:
            fault = "the player reached the goal, and the page did not say so"
        elif nearest > 0.5 + _PLAYER_RADIUS:
            fault = f"the page said so too early, with the player at {end}"
        elif played.control and self._first_said(played.control) is not None:
            fault = "the page also said so when the player stood still"
        elif doubt := played.doubt([]):
            fault = f"the camera reached the goal, but {doubt}"
        seconds = ((said or 0) - walk.first) / play.steps_per_second
        actual = fault or f"it said so when the player reached the goal, after {seconds:.0f} s"
        return self.result(not fault, actual, (last.visitor or last.scene,))

    def _first_said(self, play: Play) -> int | None:
        said = (seen.step for seen in play.readings if holds_words(seen.lines, self.says))
        return next(said, None)


def _name(square: Square) -> str:
    return f"row {square[1] + 1}, column {square[0] + 1}"


def _along(pose: Pose, side: float, distance: float, height: float) -> Vector:
    dx, dz = direction(pose.heading + side)
    return pose.eye[0] + distance * dx, height, pose.eye[2] + distance * dz
