"""Depth maps as pictures. Depth is (H, W) metres, where 0 and NaN mean missing; pictures are (H, W, 3) uint8 RGB."""

import cv2
import numpy as np

from portrait_depth.camera import pixel_rays

# Towards the light, which is above and to the left of the camera.
LIGHT = np.array([-0.4, -0.5, -0.77], dtype=np.float32)
AMBIENT = 0.12
MISSING = 32


def present(depth: np.ndarray) -> np.ndarray:
    return np.isfinite(depth) & (depth > 0)


def depth_range(depth: np.ndarray) -> tuple[float, float]:
    """The near and far ends of a colour scale for these depths, less their outliers."""
    values = depth[present(depth)]
    near, far = np.percentile(values, [1, 99]) if values.size else (0, 1)
    return float(near), float(far)


def colour_depth(depth: np.ndarray, limits: tuple[float, float] | None = None) -> np.ndarray:
    """Red at the near limit, blue at the far one."""
    near, far = limits or depth_range(depth)
    nearness = (far - depth) / max(far - near, 1e-6)
    # The scale's ends are almost black, like a missing pixel.
    return _colour(np.clip(nearness, 0, 1) * 0.85 + 0.08, present(depth), cv2.COLORMAP_TURBO)


def colour_error(error: np.ndarray, limit: float) -> np.ndarray:
    """Black at zero, pale yellow at `limit`, grey where the error is NaN."""
    return _colour(np.clip(error / max(limit, 1e-6), 0, 1), np.isfinite(error), cv2.COLORMAP_INFERNO)


def surface_normals(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """(H, W, 3) unit normals that face the camera, so a wall ahead has z = -1. NaN at and beside missing depth."""
    depth = np.where(present(depth), depth, np.nan).astype(np.float32)
    down, right = np.gradient(pixel_rays(intrinsics, *depth.shape) * depth[..., None], axis=(0, 1))
    normals = np.cross(down, right)
    normals[np.isnan(depth)] = np.nan
    return normals / np.linalg.norm(normals, axis=-1, keepdims=True)


def colour_normals(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """The usual normal map: red is right, green is up, blue is towards the camera."""
    return _bytes((surface_normals(depth, intrinsics) * (1, -1, -1) + 1) / 2)


def lit_surface(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """The surface as grey plaster under one light, which shows relief that a colour scale hides."""
    shade = AMBIENT + (1 - AMBIENT) * np.clip(surface_normals(depth, intrinsics) @ LIGHT, 0, 1)
    return np.repeat(_bytes(shade)[..., None], 3, axis=-1)


def _bytes(levels: np.ndarray) -> np.ndarray:
    return np.nan_to_num(levels * 255, nan=MISSING).round().astype(np.uint8)


def _colour(levels: np.ndarray, known: np.ndarray, colour_map: int) -> np.ndarray:
    picture = cv2.cvtColor(cv2.applyColorMap(_bytes(levels), colour_map), cv2.COLOR_BGR2RGB)
    picture[~known] = MISSING
    return picture
