"""What lies behind the figures: a plain or textured wall, or a furnished room."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from datamodules.synthetic.mesh import Mesh, Surface, sheets, unit, unit_sphere
from datamodules.synthetic.textures import PATTERN_COUNT, log_uniform, mix, pattern, random_colour

BACKDROPS = ("plain", "textured", "room")
BODY_CLEARANCE = 0.45
_SQUARE = np.stack(np.meshgrid([-1.0, 1], [-1.0, 1], [1.0]), axis=-1).reshape(2, 2, 3)
_CUBE = np.stack([np.roll(_SQUARE * (1, 1, sign), axis, axis=-1) for axis in range(3) for sign in (1, -1)])


def build_backdrop(kind: str, heads: np.ndarray, upright: np.ndarray, rng: Generator) -> list[Mesh]:
    """`heads` (N, 3) stay in front of it. `upright` (3, 3) turns the world's axes into the camera's."""
    if kind == "room":
        turn = upright @ Rotation.from_euler("y", rng.uniform(-45, 45), degrees=True).as_matrix()
        return [mesh.moved(turn, np.zeros(3)) for mesh in _room(heads @ turn, rng)]
    farthest = heads[:, 2].max()
    wall = _SQUARE[None] * (20, 20, 0) * (1 + farthest)
    attributes = _finish(wall, rng, rng.uniform(0, 0.08) if kind == "plain" else rng.uniform(0.5, 1), 1 + farthest)
    tilt = Rotation.from_rotvec(rng.uniform(-0.2, 0.2, 3)).as_matrix()
    distance = farthest + BODY_CLEARANCE + 0.3 * np.abs(heads[:, :2]).max() + log_uniform(rng, 0.02, 1.5)
    return [sheets(wall, _paint, attributes).moved(tilt, np.array([0, 0, distance]))]


def _room(heads: np.ndarray, rng: Generator) -> list[Mesh]:
    """Four walls, a floor and a ceiling, with boxes, poles and balls that keep clear of the camera and the people."""
    occupied = np.vstack([heads, np.zeros(3)])
    near, far = occupied.min(0) - BODY_CLEARANCE, occupied.max(0) + BODY_CLEARANCE
    low, high = near - rng.uniform((0.3, 0.1, 0.1), (2, 1, 1)), far + rng.uniform((0.3, 0.7, 0.4), (2, 1.2, 3))
    boxes, balls = [(low + high) / 2 + _CUBE * (high - low) / 2], []
    for _ in range(rng.integers(8, 45)):
        half = np.exp(rng.uniform(np.log(0.02), np.log(0.7), 3))
        centre = rng.uniform((low[0], low[1], near[2] + BODY_CLEARANCE), high)
        if rng.random() < 0.6:
            centre[2] = high[2] - half[2]
        if ((centre + half > near) & (centre - half < far)).all():
            continue
        if rng.random() < 0.75:
            boxes.append(centre + _CUBE * half)
        else:
            balls.append(centre + unit_sphere(7, 11)[None] * np.minimum(half, 0.3))
    finishes = [_finish(box, rng, np.clip(rng.uniform(-0.4, 1.5), 0.05, 1)) for box in boxes]
    meshes = [sheets(np.concatenate(boxes), _paint, np.concatenate(finishes, axis=1))]
    if balls:
        finishes = [_finish(ball, rng, rng.random()) for ball in balls]
        normals = np.concatenate([unit(ball - ball.mean((0, 1, 2))) for ball in balls])
        meshes.append(sheets(np.concatenate(balls), _paint, np.concatenate(finishes, axis=1), normals))
    return meshes


def _finish(points: np.ndarray, rng: Generator, strength: float, scale: float = 1.5) -> np.ndarray:
    """Attributes for `_paint`: texture coordinates, the pattern and its strength, and the colour beneath it."""
    x, y, z = points.transpose(3, 0, 1, 2) / (scale * log_uniform(rng, 0.25, 2))
    level = y[:, :1, :1] == y[:, -1:, -1:]
    attributes = np.empty((7, *x.shape))
    attributes[0], attributes[1] = np.where(level, x, x + z) + rng.random(), np.where(level, z, y) + rng.random()
    attributes[2], attributes[3] = rng.integers(PATTERN_COUNT), strength
    attributes[4:] = np.sqrt(random_colour(rng))[..., None, None] * np.exp(rng.normal(0, 0.12, x.shape))
    return attributes


def _paint(attributes: np.ndarray) -> Surface:
    u, v, index, strength = attributes[:4]
    albedo = mix(attributes[4:], pattern(index.round(), u, v), strength) ** 2
    return Surface(albedo, 0.15 + 0.6 * albedo[0], gloss=0.0)
