"""`walls`: solid things stop the player."""

from itertools import pairwise

from worldseal.checks.base import Result, unmeasured
from worldseal.checks.input.base import PlayCheck, Played
from worldseal.sandbox.probes.input.effects import heading_to, key_moves, view_change
from worldseal.sandbox.probes.input.evidence import Span
from worldseal.sandbox.probes.input.walls import Crossing, Surroundings, relative

# A player who is stopped this many of its heights, or eye heights, before a wall was stopped by it.
_REACH = 1.5
_STRIDE_STEPS, _HELD_STEPS = 4, 20
_LIVE_TURN_DEG = 5


class Walls(PlayCheck):
    """The camera crosses no wall that is drawn, and one stopped it, but not for good."""

    def expected(self) -> str:
        return "walls stop the player, whichever key leads into them"

    def judge(self, played: Played) -> Result:
        play = played.play
        if crossing := _first_crossing(played):
            made = [span for span in play.spans if span.first < crossing.step]
            key = next(s.what.split()[1] for s in reversed(made) if s.what.startswith("hold"))
            x, z = (play.pose_at(crossing.step) or play.poses[0]).place
            actual = (
                f"holding {key} took the camera into the wall at x = {x:.1f}, z = {z:.1f}, "
                f"and {crossing.depth:.1f} units past its face"
            )
            frames = tuple(frame.scene for frame in played.frames.values())[-2:]
            return self.result(False, actual, frames, depth=crossing.depth)
        if not any(around.walls for around in played.surroundings):
            return unmeasured(self.expected(), "no wall stands near the player")
        if _is_stuck(played):
            return self.result(False, "the player got stuck, and no key led away from the wall")
        stops = sum(_was_stopped(played, span) for span in play.named("push"))
        if not stops:
            return unmeasured(self.expected(), "no key brought the player up against a wall")
        actual = f"the player went through no wall, and was stopped by one {stops} times"
        return self.confirmed(played, [], actual.replace(" 1 times", " once"), stops=stops)


def _first_crossing(played: Played) -> Crossing | None:
    """A wall that has gone by the next section was a door."""
    for around, later in pairwise([*played.surroundings, None]):
        if around is None:
            break
        start = played.play.pose_at(around.section.step) or played.play.poses[0]
        end = later.section.step if later else played.play.steps
        path = [pose for pose in played.play.poses if start.step <= pose.step <= end]
        for crossing in around.crossings(path):
            if later is None or crossing.face in later.section.faces:
                return crossing
    return None


def _is_stuck(played: Played) -> bool:
    """Whether keys once moved the player and at the end none did, while the mouse still worked."""
    play = played.play

    def moved(name: str) -> bool:
        taps = (span for span in play.named(name) if "held" in span.numbers)
        return any(key_moves(span, play.pose_at) for span in taps)

    if not play.named("leave") or moved("leave") or not moved("try"):
        return False
    return abs(view_change(play.named("turn")[-1], play.pose_at)[0]) > _LIVE_TURN_DEG


def _was_stopped(played: Played, push: Span) -> bool:
    """Whether the player headed for a wall just ahead, and with the key held fell well short."""
    around: Surroundings = [s for s in played.surroundings if s.section.step <= push.first][-1]
    pose_at = played.play.pose_at
    for step in range(push.first, push.last - _HELD_STEPS):
        start, end, last = pose_at(step), pose_at(step + _STRIDE_STEPS), pose_at(push.last)
        if not (start and end and last) or start.place == end.place:
            continue
        hit = next(around.hits(start.place, heading_to(start.place, end.place)), None)
        if hit and hit.distance <= _REACH * (
            around.eye_height + max(0, hit.face.top - around.level)
        ):
            before, soon, at_last = (relative(hit.face, at.place)[1] for at in (start, end, last))
            unhindered = (before - soon) / _STRIDE_STEPS * (push.last - step)
            if before - at_last <= unhindered / 2:
                return True
    return False
