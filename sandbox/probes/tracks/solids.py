"""Whether some triangles in space have a stated shape, and the box that then is theirs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from worldseal.sandbox.probes.tracks.colours import Array
from worldseal.sandbox.probes.tracks.outlines import Outline, draw_triangles, fit_gear, fit_polygon
from worldseal.sandbox.probes.tracks.settings import Look


@dataclass(frozen=True)
class Solid:
    """A box in the world, whose `axes` are columns. A ring, a line or a sheet is not `filled`."""

    centre: Array
    axes: Array
    size: Array
    teeth: int = 0
    filled: bool = True


class Mesh:
    """Triangles in the world. `basis` is that of the node which they chiefly come from."""

    def __init__(self, triangles: Array, basis: Array) -> None:
        self.triangles, self.points = triangles, triangles.reshape(-1, 3)
        sides = triangles[:, 1:] - triangles[:, :1]
        self.normals = np.cross(sides[:, 0], sides[:, 1]) / 2
        self.areas = np.linalg.norm(self.normals, axis=1)
        weights = self.areas if self.areas.any() else np.linalg.norm(sides[:, 0], axis=1) + 1e-30
        self.centroid = np.average(triangles.mean(axis=1), axis=0, weights=weights)
        arms = triangles - self.centroid
        arms = np.concatenate([arms, arms.sum(axis=1, keepdims=True)], axis=1)
        spread = np.einsum("t,tki,tkj->ij", weights, arms, arms)
        # A geometry may have been turned within its node, so the world's axes are tried too, and
        # its principal ones, and those of its largest face.
        face = triangles[self.areas.argmax()]
        edges = sorted(face - np.roll(face, 1, axis=0), key=lambda edge: float(edge @ edge))
        frames = basis, np.eye(3), np.linalg.eigh(spread)[1], np.column_stack(edges)
        self.boxes = [self._box(np.linalg.qr(axes)[0]) for axes in frames]

    def tightest(self) -> Solid:
        """The smallest of its boxes. The node's own is kept unless another is clearly smaller."""
        pad = 0.01 * self.boxes[0].size.max()
        volumes = [np.prod(box.size + pad) * 1.03**i for i, box in enumerate(self.boxes)]
        return self.boxes[int(np.argmin(volumes))]

    def ways_to_look(self) -> Iterator[Solid]:
        """Its boxes, turned so that each direction is z once, thinnest first."""
        turned = [
            Solid(box.centre, np.roll(box.axes, turn, axis=1), np.roll(box.size, turn))
            for box in self.boxes
            for turn in range(3)
        ]
        seen: list[Array] = []
        for box in sorted(turned, key=lambda box: round(box.size[2] / box.size.max(), 2)):
            x, _, z = box.axes.T
            if all(abs(z @ earlier) < 0.9999 for earlier in seen) and box.size[:2].all():
                seen.append(z)
                z = z * np.sign(z[abs(z).argmax()])
                yield Solid(box.centre, np.column_stack([x, np.cross(z, x), z]), box.size)

    def silhouette(self, box: Solid, side: int, keep: Array | None = None) -> tuple[Array, float]:
        """A square mask of it as seen along the box's z, and the pixels to a unit."""
        scale = (side - 9) / box.size[:2].max()
        triangles = self.triangles if keep is None else self.triangles[keep]
        mask = np.zeros((side, side), np.uint8)
        draw_triangles(mask, (triangles - box.centre) @ box.axes[:, :2] * scale + side // 2)
        return mask, scale

    def _box(self, axes: Array) -> Solid:
        along = self.points @ axes
        low, high = along.min(axis=0), along.max(axis=0)
        return Solid(axes @ (low + high) / 2, axes, high - low)


def fit(mesh: Mesh, look: Look) -> Solid | None:
    """The mesh as a body of this look, if it has that shape."""
    box = mesh.tightest()
    if not box.size.any():
        return None
    if look.shape == "sphere":
        return _ball(mesh, box) or _disc(mesh)
    if look.shape == "gear":
        return _regular(mesh, fit_gear, walls=False)
    if look.sides:
        return _regular(mesh, partial(fit_polygon, sides=look.sides), walls=True)
    if look.shape == "rod":
        order = np.argsort(box.size)[[1, 2, 0]]
        size = box.size[order]
        return Solid(box.centre, box.axes[:, order], size) if size[1] > 3 * size[0] else None
    if look.shape == "box" and not _is_boxy(mesh, box):
        return None
    face = np.prod(np.sort(box.size)[1:])
    filled = box.size.min() > 0.02 * box.size.max() and mesh.areas.sum() > 1.2 * face
    return Solid(box.centre, box.axes, box.size, filled=bool(filled))


def _ball(mesh: Mesh, box: Solid) -> Solid | None:
    faces = mesh.areas > 0
    if not faces.any() or box.size.min() < 0.75 * box.size.max():
        return None
    arms = mesh.triangles[faces] - mesh.centroid
    radius = np.quantile(np.linalg.norm(arms, axis=2), 0.9)
    depths = abs((arms[:, 0] * mesh.normals[faces]).sum(axis=1)) / mesh.areas[faces]
    # An icosahedron's faces lie at 0.79 of its radius, and a cube's at 0.58.
    if np.average(depths > 0.75 * radius, weights=mesh.areas[faces]) < 0.8:
        return None
    return Solid(mesh.centroid, np.eye(3), np.full(3, 2 * radius))


def _disc(mesh: Mesh) -> Solid | None:
    """A disc, a puck or a flattened ball."""
    for box in mesh.ways_to_look():
        flat = ((mesh.points - box.centre) @ box.axes[:, :2] / box.size.max()).astype(np.float32)
        centre, radius = cv2.minEnclosingCircle(flat)
        area, width = math.pi * radius**2, 2 * radius * box.size.max()
        # A cube, seen along its diagonal, fills 0.83 of its circle.
        if box.size[2] > 1.5 * width or cv2.contourArea(cv2.convexHull(flat)) < 0.86 * area:
            continue
        mask, scale = mesh.silhouette(box, 73)
        if mask[36, 36] and mask.sum() > 0.7 * math.pi * (width * scale / 2) ** 2:
            middle = box.centre + box.axes[:, :2] @ centre * box.size.max()
            return Solid(middle, box.axes, np.full(3, width))
    return None


def _is_boxy(mesh: Mesh, box: Solid) -> bool:
    """Whether it reaches nearly to the corners of its box, as a ball or a cylinder does not."""
    sides = box.size > 1e-4 * box.size.max()
    shares = (mesh.points - box.centre) @ box.axes[:, sides] / (box.size[sides] / 2)
    corners = np.indices([2] * sides.sum()).reshape(sides.sum(), -1) * 2 - 1
    return bool(sides.sum() > 1 and (shares @ corners).max(axis=0).min() > 0.85 * sides.sum())


def _regular(mesh: Mesh, fit_mask: Callable[[Array], Outline | None], walls: bool) -> Solid | None:
    """A gear or a prism, along whichever direction shows it as one."""
    side = 601
    for box in mesh.ways_to_look():
        if box.size[:2].min() < 0.8 * box.size[:2].max():
            continue
        # Without its ends, a prism shows both faces of its walls.
        facing = abs(mesh.normals @ box.axes[:, 2])
        upright = facing <= 0.5 * mesh.areas
        if not (upright | (facing > 0.9 * mesh.areas)).any():
            continue  # a cube, seen along its diagonal, is no hexagon
        keep = upright if walls and upright.any() else None
        mask, scale = mesh.silhouette(box, side, keep)
        if outline := fit_mask(mask):
            cos, sin = math.cos(outline.angle), math.sin(outline.angle)
            axes = box.axes @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
            centre = box.centre + box.axes[:, :2] @ (outline.centre - side // 2) / scale
            # A painted edge reaches half a pixel beyond the true one, on either side of a wall.
            wall = (outline.wall - 1) / math.cos(math.pi / outline.teeth) if outline.wall else 0
            width = 2 * (outline.radius - 0.5 - wall) / scale
            return Solid(centre, axes, np.array([width, width, box.size[2]]), outline.teeth)
    return None
