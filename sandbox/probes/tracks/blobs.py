"""The shapes that one sample's runs of pixels make. Points are in window pixels, with y down."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from worldseal.sandbox.probes.tracks.colours import Array
from worldseal.sandbox.probes.tracks.outlines import fit_gear, fit_polygon
from worldseal.sandbox.probes.tracks.settings import Look

_MIN_RADIUS = 2.2
# Where it is joined to something else, a smaller disc cannot be told from a thick line.
_MIN_JOINED_RADIUS = 4.2
# Shorter runs belong to lines and writing, or are the very caps of a disc.
_MIN_RUN = 4
_SECTORS = 24
_MAX_CUTS = 8


@dataclass(frozen=True)
class Blob:
    """A shape `length` long towards `angle`, which is known only up to a turn over `repeats`."""

    x: float
    y: float
    length: float
    breadth: float
    angle: float = 0
    repeats: int = 1


def find_blobs(runs: Array, look: Look, most: int) -> list[Blob]:
    """The largest shapes of this look. A run is a row, a first column and the one past its last."""
    runs = _joined(runs)
    if look.shape == "sphere":
        clusters = _clusters(runs[runs[:, 2] - runs[:, 1] >= _MIN_RUN])
        clusters.sort(key=lambda cluster: -int((cluster[:, 2] - cluster[:, 1]).sum()))
        found = [disc for cluster in clusters[: 2 * most] for disc in _discs(cluster, most)]
    else:
        found = list(_shapes(runs, look, most)) if len(runs) else []
    return sorted(found, key=lambda blob: -blob.length)[:most]


def _joined(runs: Array) -> Array:
    """Runs that meet end to end, as those of several shades do, made one."""
    meets = (runs[1:, 0] == runs[:-1, 0]) & (runs[1:, 1] == runs[:-1, 2])
    if not meets.any():
        return runs
    return np.column_stack([runs[np.append(True, ~meets), :2], runs[np.append(~meets, True), 2]])


def _clusters(runs: Array, cuts: int = 0) -> list[Array]:
    """Runs in groups that empty rows or columns keep apart, less those too low to be a disc."""
    if len(runs) < 2 * _MIN_RADIUS - 1:
        return []
    across = cuts % 2
    runs = runs[np.argsort(runs[:, across], kind="stable")]
    ends = np.maximum.accumulate(runs[:, 2] if across else runs[:, 0] + 1)
    gaps = np.flatnonzero(runs[1:, across] > ends[:-1]) + 1
    if cuts == _MAX_CUTS or (cuts and not len(gaps)):
        return [runs]
    return [cluster for part in np.split(runs, gaps) for cluster in _clusters(part, cuts + 1)]


def _paint(runs: Array) -> tuple[Array, Array]:
    """A mask with an empty border, and where in the window the centre of its first pixel is."""
    top, left = runs[:, 0].min() - 2, runs[:, 1].min() - 2
    height, width = runs[:, 0].max() - top + 3, runs[:, 2].max() - left + 2
    runs = runs[np.lexsort((runs[:, 1], runs[:, 0]))]
    edges = ((runs[:, :1] - top) * width + runs[:, 1:3] - left).ravel()
    lengths = np.diff(edges, prepend=0, append=height * width)
    mask = np.repeat((np.arange(len(lengths)) % 2).astype(np.uint8), lengths)
    return mask.reshape(height, width), np.array([left, top]) + 0.5


def _discs(runs: Array, most: int) -> list[Blob]:
    """The discs in a cluster, which may touch, overlap, be partly covered or trail a line."""
    lengths = runs[:, 2] - runs[:, 1]
    area = lengths.sum()
    x, y = lengths @ (runs[:, 1] + runs[:, 2]) / 2 / area, lengths @ (runs[:, 0] + 0.5) / area
    radius = math.sqrt(area / math.pi)
    if abs(np.hypot(runs[:, 1:3] - x, runs[:, :1] + 0.5 - y) - radius).max() < 0.8:
        return [Blob(x, y, 2 * radius, 2 * radius)] if radius >= _MIN_RADIUS else []

    painted, origin = _paint(runs)
    mask = _without_holes(painted)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    depth[depth < cv2.dilate(depth, np.ones((5, 5), np.uint8))] = 0
    found: list[Blob] = []
    for _ in range(most):
        _, deepest, _, peak = cv2.minMaxLoc(depth)
        if deepest < _MIN_RADIUS:
            break
        circle = _circle_at(mask, np.array(peak, float), deepest)
        centre, radius = circle or (np.array(peak, float), deepest)
        inside = np.zeros_like(mask)
        cv2.circle(inside, (round(centre[0]), round(centre[1])), round(radius), 1, -1)
        x, y = centre + origin
        new = all(math.dist((x, y), (blob.x, blob.y)) > 0.2 * blob.length for blob in found)
        if circle and new and cv2.mean(painted, inside)[0] > 0.5:
            found.append(Blob(x, y, 2 * radius, 2 * radius))
        cv2.circle(depth, peak, round(0.6 * deepest) + 1, 0, -1)
        depth[depth < 0.3 * deepest] = 0
    return found


def _without_holes(mask: Array) -> Array:
    """Highlights and writing are filled in, but not a ring's middle nor the gaps in a heap."""
    contours, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    filled = mask.copy()
    for hole, (*_, parent) in zip(contours, family[0], strict=True):
        if parent < 0 or cv2.contourArea(hole) > 0.5 * cv2.contourArea(contours[parent]):
            continue
        if _roundness(contours[parent]) > 0.85 or _roundness(hole) > 0.55:
            cv2.drawContours(filled, [hole], 0, 1, -1)
    return filled


def _roundness(contour: Array) -> float:
    """The share of the circle around it that it fills."""
    return cv2.contourArea(contour) / (math.pi * cv2.minEnclosingCircle(contour)[1] ** 2)


def _circle_at(mask: Array, peak: Array, depth: float) -> tuple[Array, float] | None:
    """The circle that the edge around a deep point follows, if it does for a good part."""
    corner = (peak - 3 * depth - 3).clip(min=0).astype(int)
    left, top, right, bottom = *corner, *(peak + 3 * depth + 4).astype(int)
    near = mask[top:bottom, left:right]
    contours, _ = cv2.findContours(near, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edge = (np.concatenate(contours)[:, 0] + corner).astype(np.float32)
    own = min(contours, key=lambda one: abs(cv2.pointPolygonTest(one, tuple(peak - corner), True)))
    sides = cv2.minAreaRect(own)[1]
    if cv2.contourArea(own) > 0.94 * sides[0] * sides[1]:
        return None
    # The circle around it fits a disc that is partly covered, and the one within it any other.
    around, reach = cv2.minEnclosingCircle(own)
    guesses = [(np.array(around) + corner, reach, 0.55), (peak, depth, 0.4)]
    fits = []
    for centre, radius, least in guesses[: 1 + (depth >= _MIN_JOINED_RADIUS)]:
        for slack in (1.5, 1.0):
            on = edge[abs(np.hypot(*(edge - centre).T) - radius + 0.5) < slack] - centre
            if len(on) < 6:
                break
            terms = np.column_stack([2 * on, np.ones(len(on))])
            *shift, rest = np.linalg.lstsq(terms, (on**2).sum(axis=1))[0]
            centre, radius = centre + shift, math.sqrt(max(0, rest + np.dot(shift, shift))) + 0.5
        else:
            if 0.8 * depth < radius < 2.5 * depth and _goes_round(on - shift, radius, least):
                fits.append((len(on), centre, radius))
    return max(fits, key=lambda fit: fit[0])[1:] if fits else None


def _goes_round(arms: Array, radius: float, least: float) -> bool:
    """Whether points lie along that share of a circle, and not just on two sides of a band."""
    met = np.zeros(min(_SECTORS, int(3 * radius)), bool)
    met[(np.arctan2(*arms.T) * len(met) // math.tau).astype(int)] = True
    longest = np.diff(np.flatnonzero(~np.tile(met, 2))).max(initial=1) - 1
    return bool(met.mean() >= 0.7 or (met.mean() >= least and longest >= 0.36 * len(met)))


def _shapes(runs: Array, look: Look, most: int) -> Iterator[Blob]:
    mask, origin = _paint(runs)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    spans = [max(cv2.boundingRect(contour)[2:]) for contour in contours]
    order = [i for i in np.argsort(spans, kind="stable")[::-1] if spans[i] > 2 * _MIN_RADIUS]
    groups = [[contours[i]] for i in order[:most]]
    # Balls that are drawn over a wall cut it into pieces.
    pieces = [contours[i] for i in order if spans[i] > 0.15 * max(spans)]
    if look.sides and len(pieces) > 1 and (whole := _shape(mask, pieces, look, origin)):
        yield whole
    else:
        yield from filter(None, (_shape(mask, group, look, origin) for group in groups))


def _shape(mask: Array, contours: list[Array], look: Look, origin: Array) -> Blob | None:
    if look.shape in ("gear", "polygon"):
        own = np.zeros_like(mask)
        cv2.drawContours(own, contours, -1, 1, -1)
        outline = fit_polygon(own & mask, look.sides) if look.sides else fit_gear(own)
        if outline is None:
            return None
        width = 2 * outline.radius - outline.wall / math.cos(math.pi / outline.teeth)
        x, y = outline.centre + origin
        return Blob(x, y, width, width, outline.angle, outline.teeth)
    centre, (along, across), degrees = cv2.minAreaRect(contours[0])
    if along < across:
        along, across, degrees = across, along, degrees + 90
    boxy = cv2.contourArea(cv2.convexHull(contours[0])) > 0.86 * along * across > 0
    if {"box": not boxy, "rod": along < 3 * (across + 1)}.get(look.shape):
        return None
    x, y = centre + origin
    return Blob(x, y, along + 1, across + 1, math.radians(degrees), 4 - 2 * (along > 1.15 * across))
