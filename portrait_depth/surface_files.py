"""Point clouds and meshes on disk, in metres."""

import io
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from portrait_depth.surface import Surface


def write_ply(path: Path, surface: Surface, image: np.ndarray) -> None:
    """Coloured points in the camera's axes: x right, y down, z forward."""
    columns, rows = surface.pixels.T
    trimesh.PointCloud(surface.points, colors=image[rows, columns]).export(path, file_type="ply")


def write_glb(path: Path, surface: Surface, image: np.ndarray) -> None:
    """A textured mesh in glTF's axes: x right, y up, and the camera looks along -z."""
    # Only the part of the photo that the mesh shows goes into the file.
    low, high = surface.pixels.min(axis=0), surface.pixels.max(axis=0) + 1
    texture = io.BytesIO()
    Image.fromarray(image[low[1] : high[1], low[0] : high[0]]).save(texture, "JPEG", quality=95)
    across, down = ((surface.pixels - low + 0.5) / (high - low)).T
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.open(texture), metallicFactor=0, roughnessFactor=1, doubleSided=True
    )
    visual = trimesh.visual.TextureVisuals(np.column_stack([across, 1 - down]), material)
    mesh = trimesh.Trimesh(surface.points * (1, -1, -1), surface.triangles, visual=visual, process=False)
    mesh.export(path, file_type="glb", include_normals=True)
