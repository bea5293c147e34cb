"""That a page shows the bodies that its task states: `bodies-found`."""

from collections.abc import Iterator

from pydantic import Field

from worldseal.checks.motion.base import Gap, MotionCheck, Positive, fact
from worldseal.checks.motion.fitting import shown
from worldseal.checks.motion.scene import Absent, Scene


class BodiesFound(MotionCheck):
    """Each body was found by its looks and seen in the frames. `exact` allows no look-alikes."""

    NEEDS = ("recording", "tracks")

    min_in_view: float = Field(default=0.8, gt=0, le=1)
    max_gone_s: Positive = 0.5
    exact: bool = True

    def statement(self) -> str:
        alone = ", and nothing else looks just like it" if self.exact else ""
        return (
            "Each body is drawn with its colour and shape, is in view for at least "
            f"{self.min_in_view:.0%} of the time, and does not vanish for good{alone}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        if (tracks := scene.tracks) is None:
            raise Absent("no bodies were looked for")
        # Sorted, as the keys of sealed evidence are, so that a recheck says the same.
        for why in sorted(set(tracks.missing.values())):
            names = sorted(name for name, reason in tracks.missing.items() if reason == why)
            yield fact(False, f"{', '.join(names)}: {why}")
        for name, share in sorted(tracks.in_view.items()):
            words = f"{name} is in view for {share:.0%} of the time"
            yield Gap(self.min_in_view / max(share, 1e-6), words)
        for body in scene.recording.bodies:
            last = scene.times[shown(scene, body.id)].max(initial=0)
            if scene.times[-1] - last > self.max_gone_s:
                yield fact(False, f"{body.id} vanishes for good at {last:.1f} s").at(last)
        for name, count in sorted(tracks.more_alike.items()) if self.exact else ():
            yield fact(
                False, f"besides {name}, {count} more of the same colour and size can be seen"
            )
