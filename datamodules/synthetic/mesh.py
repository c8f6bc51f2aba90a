"""Triangle meshes that know how to paint themselves, and a few shapes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np


@dataclass(frozen=True)
class Surface:
    """What N pixels of a mesh are made of. Each value is one number or (N,).

    albedo: (3, N) or (3, 1) linear RGB. infrared: near-infrared albedo.
    gloss, sharpness: strength and Blinn exponent of highlights. softness: 1 where light spreads below the surface.
    """

    albedo: np.ndarray
    infrared: np.ndarray | float
    gloss: np.ndarray | float = 0.1
    sharpness: np.ndarray | float = 10.0
    softness: np.ndarray | float = 0.0
    face: np.ndarray | bool = False


@dataclass(frozen=True)
class Mesh:
    """`paint` turns `attributes` (C, V), interpolated to (C, N) pixels, into a Surface."""

    vertices: np.ndarray
    triangles: np.ndarray
    normals: np.ndarray
    attributes: np.ndarray
    paint: Callable[[np.ndarray], Surface]

    def moved(self, rotation: np.ndarray, translation: np.ndarray) -> "Mesh":
        turn = rotation.T.astype(np.float32)
        vertices = (self.vertices @ turn + translation).astype(np.float32)
        return replace(self, vertices=vertices, normals=(self.normals @ turn).astype(np.float32))

    def only(self, triangles: np.ndarray) -> "Mesh":
        """The given triangles, without the vertices that they leave unused."""
        used = np.zeros(len(self.vertices), dtype=bool)
        used[triangles] = True
        kept = np.flatnonzero(used)
        renumber = np.cumsum(used, dtype=np.int32) - 1
        vertices, normals = self.vertices.take(kept, 0), self.normals.take(kept, 0)
        return Mesh(vertices, renumber.take(triangles), normals, self.attributes.take(kept, 1), self.paint)


def unit(vectors: np.ndarray, axis: int = -1) -> np.ndarray:
    return vectors / np.sqrt((vectors * vectors).sum(axis, keepdims=True) + 1e-20)


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = (vertices.T.take(corner, 1) for corner in triangles.T)
    areas = np.cross(b - a, c - a, axis=0)
    corners = triangles.T.ravel()
    summed = np.array([np.bincount(corners, np.tile(axis, 3), len(vertices)) for axis in areas], dtype=np.float32)
    return np.ascontiguousarray(unit(summed, axis=0).T)


@cache
def grid_triangles(count: int, rows: int, columns: int) -> np.ndarray:
    """Triangles of `count` separate sheets whose vertices are laid out as (count, rows, columns)."""
    index = np.arange(count * rows * columns, dtype=np.int32).reshape(count, rows, columns)
    a, b, c, d = index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def sheets(
    points: np.ndarray,
    paint: Callable[[np.ndarray], Surface],
    attributes: np.ndarray | None = None,
    normals: np.ndarray | None = None,
) -> Mesh:
    """A mesh from (count, rows, columns, 3) points. Its attributes default to the points."""
    triangles = grid_triangles(*points.shape[:3])
    vertices = points.reshape(-1, 3).astype(np.float32)
    attributes = vertices.T if attributes is None else attributes.reshape(len(attributes), -1)
    normals = vertex_normals(vertices, triangles) if normals is None else normals.reshape(-1, 3)
    return Mesh(vertices, triangles, normals.astype(np.float32), attributes.astype(np.float32), paint)


def tubes(paths: np.ndarray, radius: np.ndarray | float, sides: int = 6) -> np.ndarray:
    """(count, length, 3) centre lines to points for `sheets`. `radius` is one number or (length,)."""
    along = unit(np.gradient(paths, axis=1))
    # The axis that a path follows least gives a cross-section that does not flip.
    reference = np.eye(3)[np.abs(along).max(1).argmin(1)][:, None]
    first = unit(np.cross(along, reference))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = first[:, :, None] * np.cos(angle) + np.cross(along, first)[:, :, None] * np.sin(angle)
    return paths[:, :, None] + ring * np.reshape(radius, (-1, 1, 1))


def unit_sphere(rows: int, columns: int) -> np.ndarray:
    """(rows, columns, 3) points, with the poles on the y axis."""
    polar, around = np.meshgrid(np.linspace(0, np.pi, rows), np.linspace(0, 2 * np.pi, columns), indexing="ij")
    return np.stack([np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)], axis=-1)
