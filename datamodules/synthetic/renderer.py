"""Renders meshes to radiance, exact depth and masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datamodules.synthetic.lighting import Lighting
from datamodules.synthetic.mesh import Mesh, unit
from datamodules.synthetic.raycast import Hits, RayCaster
from datamodules.synthetic.shading import Pixels, key_visibility, radiance, sky_light
from portrait_depth.camera import pixel_rays

# Triangles farther than this outside the view, in metres, are dropped; nearer ones may still cast a shadow into it.
SHADOW_MARGIN = 0.07


@dataclass(frozen=True)
class Rendering:
    """radiance: (H, W, 3). depth: z in metres, 0 where nothing is hit. mesh: index of the foreground mesh, or -1."""

    radiance: np.ndarray
    depth: np.ndarray
    mesh: np.ndarray
    face: np.ndarray
    softness: np.ndarray


def render(
    foreground: Sequence[Mesh],
    backdrop: Sequence[Mesh],
    lighting: Lighting,
    intrinsics: np.ndarray,
    size: tuple[int, int],
) -> Rendering:
    """Only the foreground casts shadows: a closed room would shut out every light."""
    rays = pixel_rays(intrinsics, *size).reshape(-1, 3)
    in_view = {index: _near_view(mesh, rays[0], rays[-1]) for index, mesh in enumerate(foreground)}
    in_view = {index: mesh for index, mesh in in_view.items() if len(mesh.triangles)}
    blockers = RayCaster(list(in_view.values()))
    front, back = blockers.look(rays), RayCaster(backdrop).look(rays)
    front_mesh = np.where(front.depth < back.depth, front.mesh, -1)
    back_mesh = np.where(front_mesh < 0, back.mesh, -1)

    parts = []
    layers = ((in_view.values(), front, front_mesh, blockers), (backdrop, back, back_mesh, None))
    for meshes, hits, shown, sky_blockers in layers:
        for number, mesh in enumerate(meshes):
            if len(index := np.flatnonzero(shown == number)):
                parts.append(_pixels(mesh, index, hits, rays, lighting, sky_blockers))

    visible = key_visibility(parts, lighting, blockers, size)
    light, face = np.zeros((3, len(rays)), dtype=np.float32), np.zeros(len(rays), dtype=bool)
    softness = np.zeros(len(rays), dtype=np.float32)
    for part in parts:
        softness[part.index] = part.surface.softness
        for channel, values in zip(light, radiance(part, lighting, visible), strict=True):
            channel[part.index] = values
        face[part.index] = part.surface.face
    depth = np.nan_to_num(np.minimum(front.depth, back.depth), posinf=0)
    mesh_index = np.array([*in_view, -1])[front_mesh]
    image = np.ascontiguousarray(light.T).reshape(*size, 3)
    return Rendering(image, *(values.reshape(size) for values in (depth, mesh_index, face, softness)))


def _near_view(mesh: Mesh, top_left: np.ndarray, bottom_right: np.ndarray) -> Mesh:
    """Drops the triangles that lie wholly beyond one side of the view."""
    sides = np.array([(-1, 0, top_left[0]), (0, -1, top_left[1]), (1, 0, -bottom_right[0]), (0, 1, -bottom_right[1])])
    beyond = unit(sides).astype(np.float32) @ mesh.vertices.T > SHADOW_MARGIN
    code = beyond[0] + 2 * beyond[1] + 4 * beyond[2] + 8 * beyond[3]
    first, second, third = code.take(mesh.triangles.T)
    return mesh.only(mesh.triangles.compress(first & second & third == 0, axis=0))


def _pixels(
    mesh: Mesh, index: np.ndarray, hits: Hits, rays: np.ndarray, lighting: Lighting, blockers: RayCaster | None
) -> Pixels:
    seen = mesh.only(mesh.triangles.take(hits.triangle.take(index), 0))
    # Sheets have two sides. A smooth normal at a silhouette may lean a little away without being the wrong one.
    away = np.einsum("vi,vi->v", seen.normals, unit(seen.vertices)) > (0.35 if blockers else 0)
    normals = np.where(away[:, None], -seen.normals, seen.normals)
    per_vertex = np.vstack([normals.T, sky_light(seen.vertices, normals, lighting, blockers), seen.attributes])
    values = np.zeros((len(per_vertex), len(index)), dtype=np.float32)
    for corner, weight in zip(seen.triangles.T, hits.weights.take(index, 1), strict=True):
        values += per_vertex.take(corner, 1) * weight
    points = rays.T.take(index, 1) * hits.depth.take(index)
    return Pixels(index, points, unit(values[:3], axis=0), values[3:6], mesh.paint(values[6:]))
