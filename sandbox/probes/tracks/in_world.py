"""Candidates from a three.js scene: parts of one colour that touch and move as one."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from worldseal.sandbox.probes.tracks.candidates import Candidate, Surface, place
from worldseal.sandbox.probes.tracks.colours import EXACT, LOOSE, NEAR, UNKNOWN, Array
from worldseal.sandbox.probes.tracks.readings import Part, Readings
from worldseal.sandbox.probes.tracks.settings import Look
from worldseal.sandbox.probes.tracks.solids import Mesh, fit

_OPAQUE = 0.7
# Beyond the bodies that are wanted, this many groups are tried for the shape.
_SPARE_GROUPS = 24
_MAX_TRIANGLES = 60_000
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


class Piece:
    """A part, with the box around it."""

    def __init__(self, part: Part) -> None:
        self.part, self.shown = part, part.opacity > 0
        points = part.triangles.reshape(-1, 3)
        self.corners = points.min(axis=0) + _CORNERS * np.ptp(points, axis=0)
        self.opaque = bool(np.median(part.opacity[self.shown]) >= _OPAQUE)
        samples = np.flatnonzero(self.shown)
        scales = np.linalg.norm(part.matrices[samples, :, :3], axis=(1, 2))
        # It may grow in or pulse, so it is measured at the first sample of its usual size.
        usual = abs(scales / np.quantile(scales, 0.5, method="lower") - 1) < 1e-3
        self.usual = int(samples[usual.argmax()])
        self.probes = samples[np.linspace(0, len(samples) - 1, 11).astype(int)]
        self.width = float(np.linalg.norm(np.ptp(self.corners_at(self.usual), axis=0)))

    def corners_at(self, samples: int | Array) -> Array:
        """The corners of its box in the world."""
        return place(self.part.matrices[samples, None].astype(float), self.corners)

    @cached_property
    def motion(self) -> Array:
        """For each sample, the 3 by 4 matrix that carries it there from its usual one."""
        matrices = self.part.matrices.astype(float)
        turn = matrices[..., :3] @ np.linalg.pinv(matrices[self.usual, :, :3])
        shift = matrices[..., 3] - turn @ matrices[self.usual, :, 3]
        return np.concatenate([turn, shift[..., None]], axis=2)

    def carries(self, other: "Piece") -> bool:
        """Whether the other moves with it, as if fixed to it."""
        if other.part.scene != self.part.scene or not other.shown[[self.usual, *self.probes]].all():
            return False
        carried = place(self.motion[self.probes, None], other.corners_at(self.usual))
        return bool(abs(carried - other.corners_at(self.probes)).max() < 0.01 * self.width)


def find_candidates(readings: Readings, look: Look, colour: int) -> list[Candidate]:
    """All that has the look's colour, which is number `colour`, and its shape."""
    groups: list[list[Piece]] = []
    for levels in ((EXACT, NEAR), (LOOSE,), (UNKNOWN,)):
        pieces = [
            Piece(part)
            for part in readings.parts
            if part.level in levels and (part.colour == colour or part.level == UNKNOWN)
        ]
        pieces.sort(key=lambda piece: (not piece.opaque, -piece.width * piece.shown.mean()))
        joined = ([piece] for piece in pieces) if look.shape == "sphere" else _groups(pieces, look)
        groups += itertools.islice(joined, len(look.ids) + _SPARE_GROUPS)
    return [found for group in groups if (found := _candidate(group, look, readings))]


def _groups(pieces: list[Piece], look: Look) -> Iterator[list[Piece]]:
    while pieces:
        anchor, *others = pieces
        rigid = [anchor, *(piece for piece in others if anchor.carries(piece))]
        pieces = [piece for piece in others if piece not in rigid]
        # A glow must not make a body larger. A container's faces and edges belong together.
        for layer in ([True, False],) if look.sides else ([True], [False]):
            groups = _touching([piece for piece in rigid if piece.opaque in layer], anchor)
            if len(groups) > 1 and look.shape in ("gear", "polygon"):
                yield [piece for group in groups for piece in group]  # teeth or walls with gaps
            yield from groups


def _touching(pieces: Sequence[Piece], anchor: Piece) -> list[list[Piece]]:
    """The pieces in groups whose boxes meet, in the frame of the anchor."""
    if not pieces:
        return []
    axes = np.linalg.qr(anchor.part.matrices[anchor.usual, :, :3].astype(float))[0]
    corners = np.array([piece.corners_at(anchor.usual) @ axes for piece in pieces])
    low, high = corners.min(axis=1), corners.max(axis=1)
    widths = np.array([piece.width for piece in pieces])
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2)
    meet, labels = gaps <= 0.03 * np.minimum.outer(widths, widths), np.arange(len(pieces))
    while ((lowest := np.where(meet, labels, len(pieces)).min(axis=1)) < labels).any():
        labels = lowest[lowest]
    return [list(itertools.compress(pieces, labels == label)) for label in np.unique(labels)]


def _candidate(group: Sequence[Piece], look: Look, readings: Readings) -> Candidate | None:
    anchor = group[0]
    at, view = anchor.usual, readings.views.get(anchor.part.scene)
    stride = 1 + sum(len(piece.part.triangles) for piece in group) // _MAX_TRIANGLES
    placed = [
        place(piece.part.matrices[at].astype(float), piece.part.triangles[::stride])
        for piece in group
    ]
    mesh = Mesh(np.concatenate(placed), anchor.part.matrices[at, :, :3].astype(float))
    if view is None or (solid := fit(mesh, look)) is None:
        return None
    surfaces = []
    for opaque, wire in itertools.product((True, False), repeat=2):
        alike = [(piece.opaque, piece.part.wire) == (opaque, wire) for piece in group]
        if any(alike):
            triangles = np.concatenate(list(itertools.compress(placed, alike)))
            style = "wire" if wire else "convex" if look.shape == "sphere" else "filled"
            surfaces.append(Surface((triangles - solid.centre) @ solid.axes, style))
    basis, position = anchor.motion[..., :3] @ solid.axes, place(anchor.motion, solid.centre)
    return Candidate(
        frames=np.concatenate([basis, position[..., None]], axis=2),
        shown=anchor.shown,
        size=solid.size,
        surfaces=tuple(surfaces),
        view=view,
        teeth=solid.teeth,
        level=max(piece.part.level for piece in group),
        opaque=any(piece.opaque for piece in group),
        solid=solid.filled,
        full=bool(np.median(anchor.part.opacity[anchor.shown]) == 1),
        anchor=anchor.part,
    )
