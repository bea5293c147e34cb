"""Candidates from the pixels of a canvas: shapes of one colour, linked from sample to sample."""

import itertools
import math
import statistics
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from worldseal.sandbox.probes.tracks.blobs import Blob, find_blobs
from worldseal.sandbox.probes.tracks.candidates import Candidate, Surface
from worldseal.sandbox.probes.tracks.colours import EXACT, LOOSE, NEAR, Array
from worldseal.sandbox.probes.tracks.confirming import Sighting
from worldseal.sandbox.probes.tracks.readings import Readings, View
from worldseal.sandbox.probes.tracks.settings import Look

_SPARE_BLOBS = 3
_TRIAL_SAMPLES = 9
# A shape that is this much larger or smaller is another thing.
_GROWTH = 1.5
_MIN_BRIGHT = 0.1
_MIN_WOBBLE = 0.003
_MIN_RIM_LEVELS = 4  # a pixel

Trail = dict[int, Blob]  # by sample


def screen_view(samples: int, height: int) -> View:
    """The view of a world whose units are pixels, with y up."""
    flip = np.array([[1.0, 0, 0, 0], [0, -1, 0, height], [0, 0, 0, 1]])
    return View(np.zeros((samples, 3, 4)), np.broadcast_to(flip, (samples, 3, 4)))


def find_candidates(
    readings: Readings, look: Look, colour: int, view: View, sightings: Sequence[Sighting]
) -> list[Candidate]:
    """All that has the look's colour, which is number `colour`, and its shape.

    The exact colour is followed where that serves, as it leaves out glows and fading trails.
    """
    most = len(look.ids) + _SPARE_BLOBS

    def runs_of(sample: int, level: int) -> Array:
        runs = readings.runs[sample]
        own = (runs[:, 3] >= 4 * colour + level) & (runs[:, 3] <= 4 * colour + EXACT)
        return runs[own, :3].astype(int)

    def blobs(sample: int, level: int) -> list[Blob]:
        found = find_blobs(runs_of(sample, level), look, most)
        if level != LOOSE or look.shape != "sphere":
            return found
        # A shaded ball has its full colour somewhere, and the copies that trail it do not.
        bright = runs_of(sample, NEAR)
        return [blob for blob in found if _share_of(blob, bright) >= _MIN_BRIGHT] or found

    def sharpness(level: int) -> float:
        largest = {one.sample: blob for one in sightings for blob in blobs(one.sample, level)[:1]}
        return _rim(largest, sightings, level)[0]

    samples = range(len(readings.steps))
    trial = samples[:: max(1, len(samples) // _TRIAL_SAMPLES)]
    found = {level: [blobs(at, level) for at in trial] for level in (EXACT, NEAR, LOOSE)}
    candidates: list[Candidate] = []
    covered: list[list[Blob]] = [[] for _ in trial]
    # A trail or a glow blurs a shaded ball at one level, and seldom at both.
    wanted = len(look.ids)
    steadier = _wobble(found[NEAR], wanted) + _MIN_WOBBLE < _wobble(found[LOOSE], wanted)
    if look.shape == "sphere" and not (steadier or any(found[EXACT])):
        steadier = sharpness(NEAR) > 1.5 * sharpness(LOOSE)  # a glow keeps its size, but lags
    for level in (EXACT, NEAR, LOOSE) if steadier else (EXACT, LOOSE):
        # A far smaller core is no body, but the brightest part of one.
        least, lists = 0 if level == LOOSE else 0.35, found[level]
        new = [
            [blob for blob in own if _is_new(blob, earlier, looser, least)]
            for own, earlier, looser in zip(lists, covered, found[LOOSE], strict=True)
        ]
        if sum(map(bool, new)) <= len(trial) * (0.5 if any(covered) else 0):
            continue
        covered = [earlier + own for earlier, own in zip(covered, new, strict=True)]
        for trail in _link([blobs(at, level) for at in samples], readings.steps, 4 * most):
            tried = [(trail[at], own) for at, own in zip(trial, new, strict=True) if at in trail]
            if 2 * sum(blob in own for blob, own in tried) > len(tried):
                blurred = look.shape == "sphere" and level != EXACT
                fitted = _to_rim(trail, sightings, level) if blurred else trail
                candidates.append(_candidate(fitted, look, view, level))
    return candidates


def _wobble(samples: Sequence[Sequence[Blob]], wanted: int) -> float:
    """How much the largest blobs vary in size from sample to sample, as a share."""
    lengths = np.zeros((len(samples), wanted))
    for row, blobs in zip(lengths, samples, strict=True):
        row[: len(blobs)] = [blob.length for blob in blobs[:wanted]]
    usual = np.median(lengths, axis=0).clip(min=1)
    return float(abs(lengths / usual - 1).clip(max=0.2).mean())


def _share_of(disc: Blob, runs: Array) -> float:
    """The share of a disc that these runs cover."""
    radius = disc.length / 2
    reach = np.sqrt((radius**2 - (runs[:, 0] + 0.5 - disc.y) ** 2).clip(min=0))
    ends = runs[:, 1:].clip(disc.x - reach[:, None], disc.x + reach[:, None])
    return float(np.diff(ends).sum()) / (math.pi * radius**2)


def _is_new(blob: Blob, earlier: Sequence[Blob], looser: Sequence[Blob], least: float) -> bool:
    def meets(other: Blob) -> bool:
        return math.dist((blob.x, blob.y), (other.x, other.y)) < max(blob.length, other.length) / 2

    core = any(meets(other) and blob.length < least * other.length for other in looser)
    return not core and not any(map(meets, earlier))


def _link(samples: Sequence[Sequence[Blob]], steps: Array, most: int) -> list[Trail]:
    """Each blob joins the trail of its size that was heading nearest to it, or starts one."""
    trails: list[Trail] = []
    for at, blobs in enumerate(samples):
        left = dict(enumerate(blobs))
        for cost, index, number in sorted(
            (_cost(trail, at, blob, steps), index, number)
            for index, blob in left.items()
            for number, trail in enumerate(trails)
        ):
            if cost < math.inf and index in left and at not in trails[number]:
                trails[number][at] = left.pop(index)
        trails += [{at: blob} for blob in left.values()]
        if len(trails) > most:
            trails = sorted(trails, key=lambda trail: -len(trail) - 10 * (at in trail))[:most]
    return _mended(trails)


def _mended(trails: Sequence[Trail]) -> list[Trail]:
    """Trails of one size that take turns are one: a stray blob began the second."""
    mended: list[tuple[float, Trail]] = []
    for trail in sorted(trails, key=len, reverse=True):
        length = float(np.median([blob.length for blob in trail.values()]))
        for usual, longer in mended:
            if abs(length / usual - 1) < 0.1 and 5 * len(trail.keys() & longer) < len(trail):
                for at, blob in trail.items():
                    longer[at] = min(longer.get(at, blob), blob, key=partial(_misfit, usual))
                break
        else:
            mended.append((length, trail))
    return [dict(sorted(trail.items())) for _, trail in mended]


def _misfit(usual: float, blob: Blob) -> float:
    return abs(blob.length - usual)


def _cost(trail: Trail, at: int, blob: Blob, steps: Array) -> float:
    backwards = reversed(trail)
    latest = next(backwards)
    before = next(backwards, latest)
    last, earlier = trail[latest], trail[before]
    if not 1 / _GROWTH < blob.length / last.length < _GROWTH:
        return math.inf
    ahead = min(3, int(steps[at] - steps[latest]) / max(1, int(steps[latest] - steps[before])))
    x, y = last.x + ahead * (last.x - earlier.x), last.y + ahead * (last.y - earlier.y)
    # Of two trails that fit, the established one goes on.
    doubt = last.length * (1 / len(trail) + 0.1 * min(10, at - latest - 1))
    # At a bounce, a copy in a ball's tail may lie nearer to where it was heading than it does.
    usual = statistics.median(one.length for one in itertools.islice(reversed(trail.values()), 15))
    return math.dist((blob.x, blob.y), (x, y)) + 6 * _misfit(usual, blob) + doubt


def _to_rim(trail: Trail, sightings: Sequence[Sighting], level: int) -> Trail:
    """A disc's trail, moved and resized to its rim.

    A glow makes the pixels of its colour reach too far, and shading leaves out its dark side.
    """
    sharpness, shift, radius = _rim(trail, sightings, level)
    if sharpness < _MIN_RIM_LEVELS:
        return trail
    x, y, width = shift.real, shift.imag, 2 * radius
    return {at: Blob(blob.x + x, blob.y + y, width, width) for at, blob in trail.items()}


def _rim(trail: Trail, sightings: Sequence[Sighting], level: int) -> tuple[float, complex, float]:
    """The sharpest circle that the frames show about a disc: its sharpness, shift and radius."""
    edges = [_edges(one.picture, trail[one.sample]) for one in sightings if one.sample in trail]
    if not edges:
        return 0, 0, 0
    radius = float(np.median([blob.length for blob in trail.values()])) / 2
    coarse = max(0.5, radius / 10)
    least, most = (0.9, 1.8) if level == NEAR else (0.4, 1.4)
    _, shift, rough = _sharpest(edges, 0, np.arange(least * radius, most * radius, coarse))
    radii = rough + np.arange(-5, 6) * max(0.5, coarse / 4)
    return _sharpest(edges, shift, radii[radii >= least * radius])  # or a highlight would win


def _edges(picture: Array, blob: Blob) -> Array:
    """The square about a blob, as levels a pixel, without the gentle slopes of shade and glow."""
    side = 2 * math.ceil(1.5 * blob.length) + 9
    square = cv2.getRectSubPix(
        picture, (side, side), (blob.x - 0.5, blob.y - 0.5), None, cv2.CV_32F
    )
    slopes = np.hypot(*np.gradient(square, axis=(0, 1))).max(axis=2)
    return cv2.morphologyEx(slopes, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))


def _sharpest(edges: Sequence[Array], near: complex, radii: Array) -> tuple[float, complex, float]:
    """Of circles about the middle of each square: how sharp the best is, and which it is."""
    pace, offsets = radii[1] - radii[0], np.arange(-4, 5)
    shifts = near + pace * (offsets + 1j * offsets[:, None]).ravel()
    spokes = shifts[:, None, None] + radii[:, None] * np.exp(1j * math.tau * np.arange(24) / 24)
    reach = np.ones((2 * int(pace / 2 + 0.25) + 1,) * 2, np.uint8)  # no edge lies between two radii
    each = []
    for square in edges:
        at = spokes.reshape(len(shifts), -1) + len(square) // 2 * (1 + 1j)
        columns, rows = at.real.astype(np.float32), at.imag.astype(np.float32)
        steps = cv2.remap(cv2.dilate(square, reach), columns, rows, cv2.INTER_LINEAR)
        # The geometric mean, as a rim is sharp all round and a highlight's edge in one place.
        each.append(np.expm1(np.log1p(steps).reshape(spokes.shape).mean(axis=2)))
    sharpness = np.mean(each, axis=0)
    shift, ring = np.unravel_index(sharpness.argmax(), sharpness.shape)
    return float(sharpness.max()), complex(shifts[shift]), float(radii[ring])


def _candidate(trail: Trail, look: Look, view: View, level: int) -> Candidate:
    rows = np.array([[b.x, b.y, b.length, b.breadth, b.angle, b.repeats] for b in trail.values()])
    x, y, _, _, angle, _ = rows.T
    length, breadth, _, repeats = np.quantile(rows[:, 2:], 0.5, axis=0, method="lower")
    if level == EXACT and not look.sides:  # the pixels on its edge are blended
        length, breadth = length + 0.8, breadth + 0.8
    angle = -np.unwrap(angle, period=math.tau / repeats)
    if look.shape == "rod":
        angle, length, breadth = angle - math.pi / 2, breadth, length
    shown = np.zeros(len(view.to_screen), bool)
    shown[list(trail)] = True
    frames = np.zeros((len(shown), 3, 4))
    frames[shown, 0, 0] = frames[shown, 1, 1] = np.cos(angle)
    frames[shown, 1, 0], frames[shown, 0, 1], frames[:, 2, 2] = np.sin(angle), -np.sin(angle), 1
    frames[shown, 0, 3], frames[shown, 1, 3] = x, view.to_screen[0, 1, 3] - y

    is_round = look.shape in ("sphere", "gear")
    corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    if sides := look.sides or 32 * is_round:
        corners = np.exp(1j * math.tau * np.arange(sides) / sides)
    points = np.column_stack([corners.real * length, corners.imag * breadth, 0 * corners.real]) / 2
    following = np.roll(points, -1, axis=0)
    edges = np.stack([points, following, following], axis=1)
    return Candidate(
        frames=frames,
        shown=shown,
        size=np.array([length, breadth, length if look.shape == "sphere" else 0]),
        surfaces=(Surface(edges, "convex"), Surface(edges, "wire"))[: 1 + (look.shape != "sphere")],
        view=view,
        full=level == EXACT,
        teeth=int(repeats) if look.shape in ("gear", "polygon") else 0,
    )
