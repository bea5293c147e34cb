"""Made-up evidence for the tasks of the pack `simulations`, with no browser.

Each model steps a task's physics in the plane, as a page might, and takes faults as keywords.
`watch` turns it into what the tracks probe would give. Points are complex numbers.
"""

import cmath
import itertools
import math
import random

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from worldseal.sandbox.evidence import Evidence, Frame, Limits
from worldseal.sandbox.probes.tracks.evidence import Tracks
from worldseal.sandbox.recording import Body, Recording

GREY = (200, 200, 200)


class Model:
    """`pixels` is how many make one of its units, and `middle` the point in the window's middle."""

    middle = 0j

    def __init__(self, numbers, chance, **faults):
        self.time, self.chance = 0, chance
        vars(self).update(numbers)
        self.start()
        assert all(hasattr(self, name) for name in faults)
        vars(self).update(faults)

    def start(self):
        pass

    def step(self, dt):
        pass

    def lines(self):
        """The grey lines to draw, each a list of points."""
        return []

    def shapes(self):
        """The grey polygons to fill."""
        return []


class SolarSystem(Model):
    pixels, power, oval, host, backwards, wobble, moon_radius = 58, 1.5, 1, 2, None, 0, 0.12

    def bodies(self):
        found = {"sun": (0j, 0.4)}
        for i, (name, radius) in enumerate(zip(self.ids, self.radii, strict=True)):
            angle = 2 * i + math.tau * self.time / (self.year * radius**self.power)
            at = cmath.rect(radius, angle + self.wobble * math.sin(2 * self.time))
            found[name] = (
                complex(at.real, at.imag * (-1 if i == self.backwards else self.oval)),
                0.16,
            )
        moon = found[self.ids[self.host]][0] + cmath.rect(0.4, math.tau * self.time / self.month)
        return found | {"moon": (moon, self.moon_radius)}


class Pendulums(Model):
    pixels, friction, stretch, rods, shape = 90, 0, 0, True, None
    pull = staticmethod(math.sin)

    def start(self):
        self.angles, self.rates = [math.radians(self.angle)] * 3, [0] * 3

    def step(self, dt):
        for i in range(3):
            self.rates[i] -= dt * self.gravity / self.lengths[i] * self.pull(self.angles[i])
            self.rates[i] *= 1 - self.friction * dt
            self.angles[i] += dt * self.rates[i]

    def bodies(self):
        longer = 1 + self.stretch * math.sin(9 * self.time)
        angles = map(self.shape or float, self.angles)
        return {
            name: (3.4 * (i - 1) + cmath.rect(longer * self.lengths[i], angle - math.pi / 2), 0.13)
            for i, (name, angle) in enumerate(zip(self.ids, angles, strict=True))
        }

    def lines(self):
        bobs = self.bodies().values()
        return [[3.4 * (i - 1), at] for i, (at, _) in enumerate(bobs) if self.rods]


class Projectile(Model):
    drag, grip, lift, wait = 0, 1, 0, None

    def start(self):
        way = self.speed**2 * math.sin(math.radians(2 * self.angle)) / self.gravity * 2.6
        self.pixels, self.middle = min(850 / way, 28), way / 2 + 4j
        self.wait = self.chance.choice([0, 0.3, 0.9])
        self.afterwards = self.chance.choice(["stop", "again", "hop"])
        self.at, self.velocity, self.landings = 0j, None, 0

    def step(self, dt):
        if self.velocity is None:
            self.at = 1j * self.lift
            if self.time < self.wait:
                return
            self.velocity = cmath.rect(self.speed, math.radians(self.angle))
        self.velocity -= (1j * self.gravity + self.drag * self.velocity) * dt
        self.at += self.velocity * dt
        if self.at.imag < 0:
            self.at, self.landings = complex(self.at.real), self.landings + 1
            across, up = self.grip * self.velocity.real, -self.restitution * self.velocity.imag
            if self.landings % 3:
                self.velocity = complex(across, up)
            else:
                self.velocity = {"stop": 0j, "again": None, "hop": 1j * up}[self.afterwards]

    def bodies(self):
        radius = 8 / self.pixels
        return {
            "ball": (self.at, radius),
            "first-dot": (-1j, radius),
            "second-dot": (10 - 1j, radius),
        }


def collide(at, velocity, masses, reach, restitution, swap=False):
    for one, two in itertools.combinations(range(len(at)), 2):
        if (distance := abs(line := at[one] - at[two])) < reach:
            line /= distance
            relative = velocity[two] - velocity[one]
            if (closing := (relative / line).real) > 0:
                push = (1 + restitution) * (relative if swap else closing * line)
                velocity[one] += push * masses[two] / (masses[one] + masses[two])
                velocity[two] -= push * masses[one] / (masses[one] + masses[two])
            at[one] += line * (reach - distance) / 2
            at[two] -= line * (reach - distance) / 2


class Tumbler(Model):
    pixels, radius, reach, carry, down, drawn_sides, grip = 230, 0.1, 0.2, 1, -1j, None, 0
    open_wall, round_inside, hangs_s = None, False, math.inf

    def start(self):
        self.at = [complex(0.3 * i - 0.45, self.chance.uniform(0.1, 0.45)) for i in range(4)]
        self.velocity, self.sense = [0j] * 4, self.chance.choice([-1, 1])
        self.phase = self.chance.uniform(0, math.tau)

    def corner(self, index, sides):
        turns = self.sense * self.time / self.period + index / sides
        return cmath.rect(1, self.phase + math.tau * turns)

    def step(self, dt):
        if self.time > self.hangs_s:
            self.at = [0.9 * at + 0.1 * (0.3 * i - 0.45) for i, at in enumerate(self.at)]
            return
        for i in range(4):
            self.velocity[i] += self.down * self.gravity * dt
            self.at[i] += self.velocity[i] * dt
        collide(self.at, self.velocity, [1] * 4, self.reach, self.restitution)
        walls = [self.corner(i + 0.5, self.sides) for i in range(self.sides) if i != self.open_wall]
        room = math.cos(math.pi / self.sides) - self.radius
        for i in range(4):
            for normal in [self.at[i] / abs(self.at[i])] if self.round_inside else walls:
                if 0 < (depth := (self.at[i] / normal).real - room) < 0.2:
                    self.at[i] -= depth * normal
                    wall = self.carry * self.sense * 1j * math.tau / self.period * self.at[i]
                    if (relative := (self.velocity[i] - wall) / normal).real > 0:
                        push = complex(
                            (1 + self.restitution) * relative.real, self.grip * relative.imag
                        )
                        self.velocity[i] -= push * normal

    def bodies(self):
        balls = {name: (at, self.radius) for name, at in zip(self.balls, self.at, strict=True)}
        return balls | {"corner": (self.corner(0, 1), 0.04)}

    def lines(self):
        sides = self.drawn_sides or self.sides
        return [[self.corner(i, sides) for i in range(sides + 1)]]


class Collisions(Model):
    pixels, restitution, reach, room, friction, curve, swap = 84, 1, 1, 3.5 + 2j, 0, 0, False
    wraps, radii = False, (0.5,) * 5

    def start(self):
        places = [-2.5 - 1.2j, 2.5 - 1.2j, 0, 2.5 + 1.2j, -2.5 + 1.2j]
        self.at = [at + cmath.rect(0.5, self.chance.uniform(0, 7)) for at in places]
        self.velocity = None

    def step(self, dt):
        slant = (
            [self.chance.uniform(0.2, 1.37) + i * math.pi / 2 for i in range(5)]
            if not self.time
            else ()
        )
        self.velocity = self.velocity or [cmath.rect(self.speed, angle) for angle in slant]
        for i in range(5):
            self.velocity[i] *= cmath.exp(complex(-self.friction, self.curve) * dt)
            self.at[i] += self.velocity[i] * dt
            for axis, room in ((1, self.room.real), (1j, self.room.imag)):
                if abs(out := (self.at[i] / axis).real) <= room:
                    continue
                self.at[i] -= axis * (out - math.copysign(room, -out if self.wraps else out))
                if (speed := (self.velocity[i] / axis).real) * out > 0 and not self.wraps:
                    self.velocity[i] -= 2 * axis * speed
        collide(self.at, self.velocity, self.masses, self.reach, self.restitution, self.swap)

    def bodies(self):
        return {name: (self.at[i], self.radii[i]) for i, name in enumerate(self.ids)}


class Gears(Model):
    pixels, power, sense, mesh, squeeze, more_teeth, teeth_turn, tall = (
        10,
        1,
        -1,
        0.5,
        1,
        0,
        True,
        1,
    )

    def start(self):
        self.ways = [self.chance.uniform(-0.3, 0.3) for _ in range(3)]
        self.dots = [self.chance.uniform(0, 7) for _ in range(4)]
        self.middle = sum(self.teeth[:4]) / 2 - self.teeth[0] / 2

    def wheels(self, time):
        at, angle = 0j, math.tau * time / self.period
        yield at, angle
        for i, way in enumerate(self.ways):
            own, next_one = self.teeth[i : i + 2]
            at += cmath.rect((own + next_one) / 2 * (self.squeeze if i == 2 else 1), way)
            driven = self.sense * (angle - way) * (own / next_one) ** self.power
            angle = way + math.pi + math.tau * self.mesh / next_one + driven
            yield at, angle

    def bodies(self):
        return {
            self.ids[i]: (at + cmath.rect(0.28 * self.teeth[i], angle + self.dots[i]), 0.7)
            for i, (at, angle) in enumerate(self.wheels(self.time))
        }

    def shapes(self):
        outline = [(-0.32, -1.1), (-0.12, 0.9), (0.12, 0.9), (0.32, -1.1)]
        for i, (at, angle) in enumerate(self.wheels(self.time * self.teeth_turn)):
            count = self.teeth[i] + self.more_teeth
            yield [
                at
                + cmath.rect(
                    self.teeth[i] / 2 + self.tall * out, angle + math.tau * (tooth + along) / count
                )
                for tooth in range(count)
                for along, out in outline
            ]


MODELS = {
    "solar-system": SolarSystem,
    "pendulums": Pendulums,
    "projectile": Projectile,
    "tumbler": Tumbler,
    "collisions": Collisions,
    "gears": Gears,
}


def watch(model, horizon_s, steps_per_second=240, on_screen=True):
    """The evidence of a model with a fixed step: in noisy pixels, or in a world of any scale."""
    chance = model.chance
    read = [2 * pair + chance.choice([1, 2]) for pair in range(round(30 * horizon_s))]
    drawn = set(chance.sample(read, 5))
    scale = model.pixels if on_screen else chance.choice([0.01, 1, 300])
    turn = Rotation.from_euler("y", 0 if on_screen else chance.uniform(0, 7)).as_matrix()
    origin = np.array([480, 270, 0]) if on_screen else scale * np.array([3, -20, 7])
    from_world = np.column_stack([turn.T, -turn.T @ origin]) * model.pixels / scale
    to_screen = np.array([[1, 0, 0], [0, -1, 0], [0, 0, 0]]) @ from_world
    to_screen[:, 3] += (480, 270, 1)
    samples, pictures, frames = [], {}, []
    for step in read:
        while model.time + 1 / steps_per_second <= step / 60 + 1e-9:
            model.step(1 / steps_per_second)
            model.time += 1 / steps_per_second
        samples.append(model.bodies())
        if step in drawn:
            pictures[f"{step}.png"] = _picture(model)
            frames.append(
                Frame(
                    name=f"f{step}",
                    time_s=step / 60,
                    tags=("sighting",),
                    canvases=(),
                    scene=f"{step}.png",
                )
            )
    noise = np.random.default_rng(chance.randrange(2**32))
    bodies = []
    for name, (_, radius) in samples[0].items():
        at = np.array([sample[name][0] for sample in samples]) - model.middle
        points = scale * np.column_stack([at.real, at.imag, 0 * at.real])
        points[:, :2] += noise.normal(0, 0.25 * on_screen, (len(at), 2))
        bodies.append(body(name, points @ turn.T + origin, 2 * scale * radius))
    tracks = Tracks(
        space="screen" if on_screen else "world",
        to_screen={frame.name: tuple(to_screen.ravel()) for frame in frames},
        camera=None,
        seen={},
        in_view=dict.fromkeys(samples[0], 1),
        missing={},
        more_alike={},
    )
    return evidence(np.array(read) / 60, bodies, frames=frames, pictures=pictures, tracks=tracks)


def body(name, points, diameter, **others):
    fields = {
        "type": "sphere",
        "size": (diameter,) * 3,
        "teeth": 0,
        "basis": [np.eye(3).ravel().tolist()],
        "opacity": [[1]],
        "color": [[255, 255, 255]],
        "intensity": [[0]],
        "cast_shadow": False,
        "roughness": 1,
        "metalness": 0,
    }
    return Body(id=name, position=np.asarray(points).tolist(), **fields | others)


def evidence(times, bodies, **others):
    recording = Recording(phases_s=(), times_s=times.tolist(), bodies=bodies, lamps=(), labels={})
    return Evidence(limits=Limits(), recording=recording, **others)


def _picture(model):
    def pixels(points):
        at = (np.array(points) - model.middle) * model.pixels
        return np.int32(16 * np.column_stack([479.5 + at.real, 269.5 - at.imag]))

    picture = np.full((540, 960, 3), 14, np.uint8)
    for shape in model.shapes():
        cv2.fillPoly(picture, [pixels(shape)], GREY, shift=4)
    for line in model.lines():
        cv2.polylines(picture, [pixels(line)], False, GREY, 2, shift=4)
    return cv2.imencode(".png", picture)[1].tobytes()


def simulate(pack, task_id, seed, steps_per_second=240, on_screen=True, **faults):
    """The evidence of an answer for a task seed."""
    task, formulas = pack.stated[task_id].draw(str(seed))
    model = MODELS[task_id](formulas.numbers, random.Random(seed), **faults)
    return watch(model, task.shots.horizon_s, steps_per_second, on_screen)


def own_results(pack, task_id, seed, evidence):
    """The results of the task's own checks for a task seed, by their ids."""
    task, _ = pack.stated[task_id].draw(str(seed))
    return {use.id: use.check.run(evidence) for use in task.checks if use.is_tasks_own}
