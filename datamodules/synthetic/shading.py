"""Turns surfaces and lights into linear radiance. Pixels are the last axis throughout."""

from dataclasses import dataclass

import cv2
import numpy as np

from datamodules.synthetic.lighting import Lighting
from datamodules.synthetic.mesh import Surface, unit
from datamodules.synthetic.raycast import RayCaster
from datamodules.synthetic.textures import rgb, smoothstep
from portrait_depth.camera import turn_towards

# Lifts a ray's start off the facets that smooth normals hide.
RAY_OFFSET = 0.0012
# What a blocked ray brings back from the surface that blocked it, which is mostly skin.
BOUNCE = rgb(0.3, 0.17, 0.13)
# How far each colour wraps past the shadow line in skin.
SCATTER = rgb(0.22, 0.1, 0.07)
# Each 3x3 block of pixels samples nine points of the light, so a 3x3 mean gives a soft shadow without noise.
_LIGHT_SAMPLES = np.sqrt((np.arange(9) + 0.5) / 9) * np.exp(2.39996j * np.arange(9))


@dataclass(frozen=True)
class Pixels:
    """The N pixels of one mesh. index: into the flattened image. points, normals, sky: (3, N)."""

    index: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    sky: np.ndarray
    surface: Surface


def sky_light(vertices: np.ndarray, normals: np.ndarray, lighting: Lighting, blockers: RayCaster | None) -> np.ndarray:
    """(3, V) irradiance from the surroundings."""
    facing = np.maximum(lighting.sky_directions @ normals.T, 0)
    whole = lighting.sky_colours @ facing
    if blockers is None:
        return whole
    direction, vertex = np.nonzero(facing > 0.08)
    origins = (vertices + normals * RAY_OFFSET).take(vertex, 0)
    facing[direction, vertex] *= blockers.unblocked(origins, lighting.sky_directions.take(direction, 0))
    direct = lighting.sky_colours @ facing
    # Deep in a hollow, the walls that bounce light are dark themselves.
    return direct + (whole - direct) * BOUNCE * np.minimum(0.25 + 2 * direct[1] / (whole[1] + 1e-9), 1)


def key_visibility(parts: list[Pixels], lighting: Lighting, blockers: RayCaster, size: tuple[int, int]) -> np.ndarray:
    """The share of the key light that each pixel of the flattened image sees."""
    axes = turn_towards(lighting.target - lighting.position)
    jitter = (axes[:, :2] @ [_LIGHT_SAMPLES.real, _LIGHT_SAMPLES.imag] * lighting.radius).astype(np.float32)
    visible = np.ones(size[0] * size[1], dtype=np.float32)
    for part in parts:
        row, column = np.divmod(part.index, size[1])
        directions = unit(_to_light(part, lighting), axis=0) + jitter.take(row % 3 * 3 + column % 3, 1)
        visible[part.index] = blockers.unblocked((part.points + part.normals * RAY_OFFSET).T, directions.T)
    return cv2.GaussianBlur(cv2.blur(visible.reshape(size), (3, 3)), (0, 0), 0.4 + 2 * lighting.radius).ravel()


def radiance(part: Pixels, lighting: Lighting, visible: np.ndarray) -> np.ndarray:
    surface, normals = part.surface, part.normals
    to_light = _to_light(part, lighting)
    squared = (to_light * to_light).sum(0)
    to_light = to_light / np.sqrt(squared)
    falloff = np.minimum(float(np.sum((lighting.position - lighting.target) ** 2)) / squared, 3)
    if lighting.cone:
        aim = unit(lighting.position - lighting.target).astype(np.float32)
        falloff *= smoothstep(float(np.cos(lighting.cone * 1.5)), float(np.cos(lighting.cone * 0.5)), aim @ to_light)
    visible = visible.take(part.index)
    facing = (normals * to_light).sum(0)
    infrared = lighting.kind == "infrared"
    wrap = (SCATTER[2:] if infrared else SCATTER) * surface.softness + lighting.radius * 0.4
    key = np.maximum(facing + wrap, 0) / (1 + wrap) * (visible + (1 - visible) * wrap * 0.35) * falloff
    albedo = surface.infrared if infrared else surface.albedo
    diffuse = albedo * (lighting.colour * key + part.sky)
    if not np.any(surface.gloss):
        return diffuse

    to_eye = -unit(part.points, axis=0)
    # A larger light gives a wider and dimmer highlight.
    sharpness = surface.sharpness / (1 + surface.sharpness * lighting.radius**2 / 4)
    highlight = _highlight(normals, to_light, to_eye, sharpness) * np.maximum(facing, 0) * visible * falloff
    window = lighting.sky_directions[lighting.sky_colours[1].argmax()][:, None]
    grazing = (1 - np.abs((normals * to_eye).sum(0))) ** 4
    sheen = 0.015 + 0.25 * grazing + 0.4 * _highlight(normals, window, to_eye, sharpness * 0.6)
    return diffuse + surface.gloss * (lighting.colour * highlight + part.sky * sheen)


def _highlight(normals: np.ndarray, to_light: np.ndarray, to_eye: np.ndarray, power: np.ndarray | float) -> np.ndarray:
    """Normalised Blinn-Phong, for a surface that reflects 3% head on."""
    alignment = np.maximum((normals * unit(to_light + to_eye, axis=0)).sum(0), 1e-3)
    return 0.03 * (power + 8) / 8 * np.exp(np.maximum(power * np.log(alignment), -30))


def _to_light(part: Pixels, lighting: Lighting) -> np.ndarray:
    return lighting.position.astype(np.float32)[:, None] - part.points
