"""A car on flat ground under W, A, S and D: its speed, its steering and the camera behind it."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from worldseal.checks.motion.base import Gap, Positive, fact, near
from worldseal.checks.motion.held import HeldCheck, Stretch, acceleration, speeds
from worldseal.checks.motion.scene import Absent, Array, Scene, length

# A key has its full effect after this long.
_SETTLE_S = 0.2
_MIN_SAMPLES = 6
_CRAWL = 0.8  # m/s
_CHORD_M = 0.5
_MIN_PATH_M = 2


class Car:
    """A body that starts facing -z, seen from above. Angles grow towards its left."""

    def __init__(self, scene: Scene, name: str) -> None:
        edges = scene.edges(name)
        along = _from_above(edges[:, length(edges[0]).argmax()])
        self.place = _from_above(scene.position(name))
        self.heading = np.unwrap(np.angle(along if along[0].real >= 0 else -along))
        moves = np.diff(self.place, prepend=self.place[0])
        self.path = abs(moves).cumsum()
        self.ahead = (abs(moves) * np.sign((moves * np.exp(-1j * self.heading)).real)).cumsum()
        self.speed = speeds(scene.times, self.ahead)

    def course(self, samples: Array) -> tuple[Array, Array]:
        """Even distances along its path, and the direction of the path at each."""
        path, place = self.path[samples], self.place[samples]
        marks = np.linspace(path[0], path[-1], 1 + min(2000, int(np.ptp(path) / _CHORD_M)))
        chords = np.diff(np.interp(marks, path, place))
        return (marks[1:] + marks[:-1]) / 2, np.unwrap(np.angle(chords))


def _from_above(vectors: Array) -> Array:
    """As complex numbers, with -z along the real axis and -x along the imaginary one."""
    flat: Array = -vectors[:, 2] - 1j * vectors[:, 0]
    return flat


class Pedal(HeldCheck):
    """W speeds a car up to `top_speed`; S, or no `key`, slows it until it stands."""

    key: Literal["W", "S"] | None = None
    rate: Positive
    top_speed: Positive | None = None
    tolerance: Positive = 0.1
    top_speed_tolerance: Positive = 0.05
    still_m: Positive = 0.1

    def statement(self) -> str:
        rate = f"{self.rate:g} m/s each second (±{self.tolerance:.0%})"
        if self.key != "W":
            return f"{self._doing.capitalize()} slows `{self.id}` by {rate}, until it stands still."
        top = self.top_speed and f", up to {self.top_speed:g} m/s (±{self.top_speed_tolerance:.0%})"
        return f"Holding W speeds `{self.id}` up by {rate}{top or ''}."

    @property
    def _doing(self) -> str:
        return f"holding {self.key}" if self.key else "letting go of W and S"

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        car, keys = Car(scene, self.id), (self.key,) if self.key else ()
        measure = self._speeding_up if self.key == "W" else self._slowing
        gaps = [
            gap.at(stretch.middle_s)
            for stretch in self.stretches(scene, "W", "S")
            if stretch.keys == keys and len(stretch.samples(scene, _SETTLE_S)) >= _MIN_SAMPLES
            for gap in measure(scene, car, stretch)
        ]
        if not gaps:
            raise Absent(f"{self.id} was not moving forwards when it was to slow down")
        yield from gaps

    def _speeding_up(self, scene: Scene, car: Car, stretch: Stretch) -> Iterator[Gap]:
        samples, top = stretch.samples(scene, _SETTLE_S), self.top_speed or np.inf
        done = f"holding W {stretch}"
        if np.ptp(car.ahead[samples]) < _MIN_PATH_M / 4:
            yield fact(False, f"{done} did not move {self.id}")
            return
        most = min(top, np.quantile(car.speed[samples], 0.9))
        rising = samples[np.maximum.accumulate(car.speed[samples]) < 0.9 * most]
        if len(rising) >= _MIN_SAMPLES:
            rate = acceleration(scene.times[rising], car.ahead[rising], self.rate)
            words = f"{done} sped {self.id} up by {{}} m/s each second"
            yield near(rate, self.rate, self.tolerance, words)
        elif car.speed[stretch.samples(scene)[0]] < 0.5 * most:
            yield fact(False, f"{done} took {self.id} to {most:.1f} m/s at once")
        flat_out = stretch.samples(scene, _SETTLE_S + top / self.rate / (1 - self.tolerance))
        if len(flat_out) >= _MIN_SAMPLES:
            speed = np.polyfit(scene.times[flat_out], car.ahead[flat_out], 1)[0]
            words = f"{done} kept {self.id} at {{}} m/s"
            yield near(speed, top, self.top_speed_tolerance, words)

    def _slowing(self, scene: Scene, car: Car, stretch: Stretch) -> Iterator[Gap]:
        whole, samples = stretch.samples(scene), stretch.samples(scene, _SETTLE_S)
        start, done = car.speed[whole[0]], f"{self._doing} {stretch}"
        if start < _CRAWL + 2 * _SETTLE_S * self.rate:
            return
        # A speed is that of the tenth of a second before, in which the car may have stopped.
        moving = np.minimum.accumulate(car.speed[samples]) > _CRAWL + 0.05 * self.rate
        if moving.sum() < _MIN_SAMPLES:
            yield fact(False, f"{done} stopped {self.id} at once, from {start:.1f} m/s")
            return
        rate = -acceleration(scene.times[samples[moving]], car.ahead[samples[moving]], -self.rate)
        words = f"{done} slowed {self.id} by {{}} m/s each second"
        yield near(rate, self.rate, self.tolerance, words)
        back = car.ahead[whole].max() - car.ahead[whole[-1]]
        yield Gap(back / self.still_m, f"{done} moved {self.id} {back:.2f} m backwards")


class Steers(HeldCheck):
    """A and D turn a car along a circle of one radius, and else it goes straight."""

    radius_m: Positive
    tolerance: Positive = 0.1
    straight_degrees: Positive = 2
    slip_degrees: Positive = 15

    def statement(self) -> str:
        return (
            f"At any speed, holding A turns `{self.id}` left and D right, along a circle of radius "
            f"{self.radius_m:g} m (±{self.tolerance:.0%}). Otherwise it goes straight "
            f"(±{self.straight_degrees:g}°). It points the way it moves (±{self.slip_degrees:g}°)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        car, turns = Car(scene, self.id), 0
        for stretch in self.stretches(scene, "A", "D"):
            samples = stretch.samples(scene, _SETTLE_S)
            if len(stretch.keys) > 1 or not len(samples) or np.ptp(car.path[samples]) < _MIN_PATH_M:
                continue
            marks, course = car.course(samples)
            heading = np.interp(marks, car.path[samples], car.heading[samples])
            slip = np.degrees(abs(np.angle(np.exp(1j * (course - heading)))).max())
            words = f"{stretch}, {self.id} moved up to {slip:.0f}° from the way that it pointed"
            yield Gap(slip / self.slip_degrees, words, stretch.middle_s)
            # Its body may lean or drift, which shifts the path or the heading but not both.
            if stretch.keys:
                turns += 1
                bends = (np.polyfit(marks, angles, 1)[0] for angles in (course, heading))
                ways = (self._turn(stretch, bend, car.speed[samples].mean()) for bend in bends)
                yield min(ways, key=lambda gap: gap.excess).at(stretch.middle_s)
            else:
                veer = np.degrees(min(np.ptp(course), np.ptp(heading)))
                words = f"with neither A nor D {stretch}, {self.id} turned by {veer:.1f}°"
                yield Gap(veer / self.straight_degrees, words, stretch.middle_s)
        if not turns:
            raise Absent(f"{self.id} was not moving while A or D was held")

    def _turn(self, stretch: Stretch, bend: float, speed: float) -> Gap:
        done = f"holding {stretch.keys[0]} {stretch}, at {speed:.0f} m/s,"
        if abs(bend) * self.radius_m < 0.02:
            return fact(False, f"{done} did not turn {self.id}")
        if (bend > 0) != (stretch.keys[0] == "A"):
            return fact(False, f"{done} turned {self.id} to its {'left' if bend > 0 else 'right'}")
        words = f"{done} turned {self.id} with a radius of {{}} m"
        return near(1 / abs(bend), self.radius_m, self.tolerance, words)


class StandsStill(HeldCheck):
    """Until W is first held, a car neither moves nor turns, whatever other keys are."""

    tolerance_m: Positive = 0.1
    tolerance_degrees: Positive = 2

    def statement(self) -> str:
        return (
            f"Until W moves it, `{self.id}` stays where it is (±{self.tolerance_m:g} m), and A and "
            f"D do not turn it (±{self.tolerance_degrees:g}°)."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        car = Car(scene, self.id)
        if car.path[-1] < _MIN_PATH_M:
            raise Absent(f"{self.id} never moved at all")
        for stretch in self.stretches(scene, "W", "A", "S", "D"):
            if "W" in stretch.keys:
                break
            if len(samples := stretch.samples(scene)):
                done = f"holding {' and '.join(stretch.keys) or 'no key'} {stretch}, before any W,"
                moved = abs(car.place[samples] - car.place[samples[0]]).max()
                turned = np.degrees(np.ptp(car.heading[samples]))
                words = f"{done} moved {self.id} by {moved:.2f} m"
                yield Gap(moved / self.tolerance_m, words, stretch.middle_s)
                words = f"{done} turned {self.id} on the spot by {turned:.0f}°"
                yield Gap(turned / self.tolerance_degrees, words, stretch.middle_s)
        yield fact(True, f"{self.id} waited for W")


class CameraFollows(HeldCheck):
    """The camera stays above and behind a car, and has it in view."""

    distance_m: tuple[Positive, Positive]
    behind_degrees: Positive = 45
    from_s: Positive = 1

    def statement(self) -> str:
        return (
            f"From {self.from_s:g} s on, the camera is above `{self.id}`, {self.distance_m[0]:g} "
            f"to {self.distance_m[1]:g} m from it and within {self.behind_degrees:g}° of straight "
            "behind it, and has it in view."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        car, during = Car(scene, self.id), scene.during(self.from_s, None)
        if not (scene.tracks and scene.tracks.camera):
            raise Absent("the page has no three.js camera")
        if car.path[-1] < _MIN_PATH_M:
            raise Absent(f"{self.id} never moved at all")
        times = scene.times[during]
        arms = (np.array(scene.tracks.camera.position) - scene.position(self.id))[during]
        apart = length(arms).clip(min=1e-6)
        aside = np.degrees(abs(np.angle(-_from_above(arms) * np.exp(-1j * car.heading[during]))))
        for excess, values, words in (
            (apart / self.distance_m[1], apart, "{:.1f} m from"),
            (self.distance_m[0] / apart, apart, "only {:.1f} m from"),
            (aside / self.behind_degrees, aside, "{:.0f}° from straight behind"),
            (np.where(arms[:, 1] > 0, 0, np.inf), -arms[:, 1], "{:.1f} m below"),
        ):
            at = excess.argmax()
            where = words.format(values[at])
            said = f"at {times[at]:.1f} s the camera was {where} {self.id}"
            yield Gap(excess[at], said, times[at])
        share = scene.tracks.in_view[self.id]
        yield fact(share >= during.mean(), f"{self.id} was in view for {share:.0%} of the time")
