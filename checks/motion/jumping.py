"""A player seen from the side under A, D and Space: its runs, its jumps and where it lands."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import Gap, MotionCheck, Positive, fact, near
from worldseal.checks.motion.held import WINDOW_S, HeldCheck, acceleration, speeds
from worldseal.checks.motion.scene import Absent, Array, Scene
from worldseal.sandbox.evidence import Model

# Within `WINDOW_S`, even the top of a jump rises and falls by more than this.
_STILL_M = 0.01
# Input and physics may each be a frame late.
_LAG_S = 2 / 60
_MIN_SAMPLES = 6


class Platform(Model):
    """The body `id`, whose top reaches from `from_x` to `to_x` at the height `top`."""

    id: str
    from_x: float
    to_x: float
    top: float


class Player:
    """A body's x, the height of its underside, and whether that has been steady for a moment."""

    def __init__(self, scene: Scene, name: str) -> None:
        self.times, reach = scene.times, scene.reach(name)
        self.x, self.half_width = scene.position(name)[:, 0], reach[:, 0]
        self.feet = scene.position(name)[:, 1] - reach[:, 1]
        since = np.searchsorted(self.times, self.times - WINDOW_S - 1e-4)
        rises = [np.ptp(self.feet[first : last + 1]) for last, first in enumerate(since)]
        self.stands = (np.array(rises) < _STILL_M) & (self.times >= self.times[0] + WINDOW_S)

    def at(self, time_s: float) -> int:
        """The last sample at or before an instant."""
        return max(0, int(np.searchsorted(self.times, time_s + 1e-4)) - 1)


class _Jumping(HeldCheck):
    def presses(self, scene: Scene, player: Player) -> list[tuple[int, int]]:
        """The sample at each press of Space, and that at the next press or else the last."""
        at = [player.at(one.from_s) for one in self.stretches(scene, "Space") if one.keys]
        return list(zip(at, [*at[1:], len(scene.times) - 1], strict=False))

    def jumps(self, scene: Scene, player: Player) -> Iterator[tuple[str, Array]]:
        """Each press by a player who stands, and the samples until it stands again.

        A flight in which Space is pressed again is left out.
        """
        found = False
        for first, last in self.presses(scene, player):
            later = np.arange(player.at(scene.times[first] + 1.5 * WINDOW_S), last + 1)
            if player.stands[first] and player.stands[later].any():
                found = True
                samples = np.arange(first, later[player.stands[later]][0] + 1)
                yield f"pressing Space at {scene.times[first]:.1f} s", samples
        if not found:
            raise Absent(f"{self.id} never went from standing to standing after a press of Space")


class Runs(HeldCheck):
    """A and D move a player along x at one speed, and nothing else does."""

    speed: Positive
    tolerance: Positive = 0.05
    still_m: Positive = 0.1

    def statement(self) -> str:
        return (
            f"Holding A moves `{self.id}` left and D right, at {self.speed:g} m/s "
            f"(±{self.tolerance:.0%}). Otherwise it keeps its x (±{self.still_m:g} m)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        x = scene.position(self.id)[:, 0]
        for stretch in self.stretches(scene, "A", "D"):
            samples = stretch.samples(scene, _LAG_S)
            if len(samples) < _MIN_SAMPLES or len(stretch.keys) > 1:
                continue
            if not stretch.keys:
                moved = np.ptp(x[samples])
                words = f"with neither A nor D {stretch}, {self.id} moved {moved:.2f} m along x"
                yield Gap(moved / self.still_m, words, stretch.middle_s)
                continue
            done, times = f"holding {stretch.keys[0]} {stretch}", scene.times[samples]
            speed = np.polyfit(times, x[samples], 1)[0]
            way = "right" if speed > 0 else "left"
            if abs(speed) < 0.01 * self.speed:
                yield fact(False, f"{done} did not move {self.id}").at(stretch.middle_s)
            elif (speed > 0) != (stretch.keys[0] == "D"):
                yield fact(False, f"{done} moved {self.id} to the {way}").at(stretch.middle_s)
            else:
                words = f"{done} moved {self.id} {way} at {{}} m/s"
                # Physics in fixed steps may gain or lose one within the stretch.
                share = self.tolerance + _LAG_S / 2 / np.ptp(times)
                yield near(abs(speed), self.speed, share, words).at(stretch.middle_s)


class JumpHeight(_Jumping):
    """Space lifts a player who stands by one height."""

    height_m: Positive
    tolerance: Positive = 0.08

    def statement(self) -> str:
        return (
            f"Space makes `{self.id}` jump at once from where it stands, by {self.height_m:g} m "
            f"(±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        player = Player(scene, self.id)
        for done, samples in self.jumps(scene, player):
            rise = player.feet[samples].max() - player.feet[samples[0]]
            gap = near(rise, self.height_m, self.tolerance, f"{done} lifted {self.id} by {{}} m")
            if rise < _STILL_M:
                gap = fact(False, f"{done} did not make {self.id} jump")
            yield gap.at(scene.times[samples[0]])


class JumpGravity(_Jumping):
    """A jump rises and falls under one gravity."""

    gravity: Positive
    tolerance: Positive = 0.08

    def statement(self) -> str:
        return (
            f"In a jump, `{self.id}` rises and falls under a gravity of {self.gravity:g} m/s² "
            f"(±{self.tolerance:.0%})."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        player, pulls = Player(scene, self.id), defaultdict[str, list[float]](list)
        for _, samples in self.jumps(scene, player):
            feet = player.feet[samples]
            rising = np.arange(len(feet)) <= feet.argmax()
            for way, side, floor in (("rose", rising, feet[0]), ("fell", ~rising, feet[-1])):
                aloft = samples[side & (feet > floor + _STILL_M)]
                if len(aloft) >= _MIN_SAMPLES:
                    times, heights = scene.times[aloft], player.feet[aloft]
                    pulls[way].append(-acceleration(times, heights, -self.gravity))
        if not pulls:
            raise Absent(f"{self.id} never left the ground")
        # A short fall on to a platform says little if the physics stutters in it.
        for way, found in pulls.items():
            words = f"after pressing Space, {self.id} {way} under a gravity of {{}} m/s²"
            yield near(float(np.median(found)), self.gravity, self.tolerance, words)


class NoAirJump(_Jumping):
    """Space does nothing in mid-air, then or later. A jump gains `min_gain` m/s or more."""

    min_gain: Positive = 2

    def statement(self) -> str:
        return f"Space does nothing while `{self.id}` is in mid-air, and is not kept for later."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        player, tried = Player(scene, self.id), False
        climb = speeds(scene.times, player.feet)
        for first, last in self.presses(scene, player):
            time_s = scene.times[first]
            # It may have only just landed or left an edge, or be about to land.
            before, after = player.at(time_s - WINDOW_S / 2), player.at(time_s + 1.5 * WINDOW_S)
            landed = np.ptp(player.feet[before : first + 1]) < _STILL_M / 5
            if landed or player.stands[before : after + 1].any():
                continue
            tried = True
            gain = climb[first : last + 1].max() - max(0, climb[first])
            done = f"pressing Space in mid-air at {time_s:.1f} s, {player.feet[first]:.1f} m up,"
            made = f"made {self.id} jump again" if gain > self.min_gain else "did nothing"
            yield Gap(max(0, gain) / self.min_gain, f"{done} {made}", time_s)
        if not tried:
            raise Absent(f"{self.id} was never in mid-air when Space was pressed")


class Lands(_Jumping):
    """A player comes to stand on each platform, stands on nothing else, and does not bounce."""

    platforms: tuple[Platform, ...] = Field(min_length=1)
    ground: float = 0
    tolerance_m: Positive = 0.1

    def statement(self) -> str:
        return (
            f"`{self.id}` lands on each platform and on the ground, and stands on top "
            f"(±{self.tolerance_m:g} m) without bouncing. It stands on nothing else."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        player, times = Player(scene, self.id), scene.times
        x, feet, slack = player.x, player.feet, self.tolerance_m + 1e-3
        held = abs(feet - self.ground) <= slack
        faults = [(feet < self.ground - slack, "sank into the ground")]
        for platform in self.platforms:
            beyond = np.maximum(platform.from_x - x, x - platform.to_x)
            # It moves on for a frame or two before it is seen to fall.
            on = (abs(feet - platform.top) <= slack) & (beyond < player.half_width + 3 * slack)
            held |= on
            under = feet < platform.top - slack
            through = under & ~np.append(True, under[:-1]) & (beyond < 0)
            came_down = np.maximum.accumulate(feet) >= platform.top
            faults.append((through & came_down, f"fell through {platform.id}"))
            stood = bool((on & player.stands).any())
            yield fact(stood, f"{self.id} {'stood' if stood else 'never stood'} on {platform.id}")
        faults.append((player.stands & ~held, "stood on nothing"))
        rises = np.diff(feet, prepend=feet[0])
        moving = np.flatnonzero(abs(rises) > _STILL_M)
        turns_up = moving[1:][(rises[moving[1:]] > 0) & (rises[moving[:-1]] < 0)]
        bounced = np.isin(np.arange(len(times)), turns_up) & (rises > 0)
        for first, _ in self.presses(scene, player):
            bounced[first : player.at(times[first] + 1.5 * WINDOW_S) + 1] = False
        for samples, words in (*faults, (bounced, "bounced")):
            if samples.any():
                at = samples.argmax()
                where = f"at x = {x[at]:.1f}, y = {feet[at] + 0:.1f}"
                yield fact(False, f"at {times[at]:.1f} s, {self.id} {words} {where}").at(times[at])


class PlatformsDrawn(MotionCheck):
    """Platforms are drawn where they are stated to be."""

    platforms: tuple[Platform, ...] = Field(min_length=1)
    tolerance_m: Positive = 0.1

    def statement(self) -> str:
        each = (
            f"`{one.id}` from x = {one.from_x:g} to {one.to_x:g} with its top at y = {one.top:g}"
            for one in self.platforms
        )
        return f"The platforms are drawn in place (±{self.tolerance_m:g} m): {'; '.join(each)}."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for one in self.platforms:
            centre, reach = scene.position(one.id), scene.reach(one.id)
            drawn = np.column_stack([(centre - reach)[:, 0], (centre + reach)[:, :2]])
            errors = abs(drawn - (one.from_x, one.to_x, one.top)).max(axis=1)
            left, right, top = drawn[errors.argmax()]
            words = f"{one.id} is drawn from x = {left:.2f} to {right:.2f}, up to y = {top:.2f}"
            yield Gap(errors.max() / self.tolerance_m, words)
