"""Hairstyles: a hairline on the scalp, and locks grown from it as ribbons."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.identity import Identity
from datamodules.synthetic.mesh import Mesh, Surface, sheets, unit
from datamodules.synthetic.regions import regions
from datamodules.synthetic.template import load_template
from datamodules.synthetic.textures import log_uniform, noise, smoothstep

LOCKS, SEGMENTS = 170, 7
# The hairline's height above the eyes in mm, by angle from the nose: brow, temple, sideburn, ear and nape.
HAIRLINE_ANGLES = (0, 0.5, 0.8, 0.98, 1.12, 1.22, 1.36, 1.45, 1.85, 2.15, np.pi)
HAIRLINE_HEIGHTS = (70, 68, 52, 30, 14, -16, -16, 10, 8, -42, -68)


@dataclass(frozen=True)
class Hairstyle:
    """scalp: (V,) field, see `regions`. Lengths are in metres; 0 is no locks. Skin shows below density 1."""

    scalp: np.ndarray
    thickness: float
    length: float
    density: float = 1.0


def sample_hairstyle(identity: Identity, rng: Generator) -> Hairstyle:
    areas = regions()
    angle = np.abs(areas.around)
    man = identity.masculinity > 0.5
    balding = man and rng.random() < identity.age / 160
    recession = rng.normal(0, 6) + rng.uniform(0, 14) * man * np.exp(-(((angle - 0.6) / 0.25) ** 2))
    scalp = areas.y - np.interp(angle, HAIRLINE_ANGLES, HAIRLINE_HEIGHTS) - recession * (angle < 1.2)
    if balding:
        scalp = np.minimum(scalp, np.maximum(rng.uniform(35, 75) - areas.y, rng.uniform(-190, -20) - areas.z))
    scalp = (scalp - 40 * load_template().masks["ears"]).astype(np.float32)
    style = rng.choice(4, p=[0.1, 0.25, 0.55, 0.1] if man else [0.01, 0.2, 0.14, 0.65])
    if style == 0:
        return Hairstyle(scalp, 0, 0, density=max(rng.uniform(-0.4, 0.8), 0))
    if style == 1 or balding:
        return Hairstyle(scalp, log_uniform(rng, 0.002, 0.012 if balding else 0.035), 0)
    length = rng.uniform(0.025, 0.09) if style == 2 else rng.uniform(0.16, 0.45)
    return Hairstyle(scalp, rng.uniform(0.003, 0.012), length)


def grow_locks(identity: Identity, style: Hairstyle, down: np.ndarray, infrared: float, rng: Generator) -> Mesh:
    """Locks are combed over an ellipsoid fitted to the skull, then fall along `down`, clear of the face."""
    areas = regions()
    skull = identity.vertices[(areas.y > 12) & (load_template().masks["ears"] < 0.01)]
    low, high = skull.min(0), skull.max(0)
    centre = np.array([0, 0.012, (low[2] + high[2]) / 2])
    radii = (high - centre) * (1.03, 1.02, 1.04)
    long = style.length > 0.15
    # Hair is tucked and tied, so it follows the head in part.
    down = unit(down + np.array([0, -0.7, -0.15]))

    candidates = np.flatnonzero((style.scalp > 2) & (areas.y > (-45 if long else 15)))
    # Locks at the front and on top show most.
    chance = 1 + 3 * smoothstep(-110, -20, areas.z[candidates]).astype(np.float64)
    point = identity.vertices[rng.choice(candidates, LOCKS, p=chance / chance.sum())] + rng.normal(0, 0.003, (LOCKS, 3))
    parting = rng.choice([0, rng.normal(0, 0.03)])
    heading = np.column_stack([np.sign(point[:, 0] - parting), np.zeros(LOCKS), np.full(LOCKS, rng.uniform(-0.9, 0.3))])
    length = style.length * rng.uniform(0.7, 1.1, (LOCKS, 1))
    fringe = (point[:, 2] > -0.04) & (np.abs(point[:, 0]) < 0.05) & (rng.random(LOCKS) < rng.choice([0, 0, 0.3, 0.9]))
    heading[fringe] = rng.normal((0, -0.5, 1), (0.5, 0, 0))
    length[fringe, 0] = np.minimum(length[fringe, 0], (point[fringe, 1] - rng.uniform(0.015, 0.04)).clip(0.01) * 1.15)
    layer = radii + style.thickness + rng.random((LOCKS, 1)) * rng.uniform(0.002, 0.014)
    curl, lift = log_uniform(rng, 0.03, 0.35), 0 if long else 0.4 * rng.random() ** 3
    clearance = radii[0] * rng.uniform(0.72, 1)

    points = [point]
    for _ in range(SEGMENTS):
        outward = unit((point - centre) / radii**2)
        tangent = heading - outward * (heading * outward).sum(1, keepdims=True) * (point[:, 1:2] > 0)
        heading = unit(unit(tangent) + down * (0.15 + length * 4) + rng.normal(0, curl, (LOCKS, 3)))
        point = point + (heading + lift * outward * ~fringe[:, None]) * length / SEGMENTS
        inside = np.linalg.norm((point - centre) / layer, axis=1, keepdims=True)
        clinging = (point[:, 1:2] > 0) & (lift < 0.12) & ~fringe[:, None]
        point = centre + (point - centre) / np.where(clinging, inside, np.minimum(inside, 1))
        over_face = ~fringe & (point[:, 2] > -0.07) & (np.abs(point[:, 0]) < clearance) & (point[:, 1] < 0.045)
        point[over_face, 0] = np.copysign(clearance, point[over_face, 0])
        points.append(point)
    return _ribbons(np.stack(points, axis=1), centre, identity.hair, infrared, rng)


def _ribbons(paths: np.ndarray, centre: np.ndarray, colour: np.ndarray, infrared: float, rng: Generator) -> Mesh:
    outward = paths - centre
    outward[..., 1] = np.maximum(outward[..., 1], 0)
    outward = unit(unit(outward) + rng.normal(0, 0.2, (LOCKS, 1, 3)))
    travelled = np.linalg.norm(np.diff(paths, axis=1, prepend=paths[:, :1]), axis=2).cumsum(1)
    taper = np.interp(np.linspace(0, 1, SEGMENTS + 1), [0, 0.15, 0.7, 1], [0.5, 1, 0.85, 0.08])
    half_width = np.minimum(travelled[:, -1:] * 0.09, 0.014) * rng.uniform(0.15, 1, (LOCKS, 1)) * taper
    across = half_width[..., None] * (-1, 1)
    points = paths[:, :, None] + across[..., None] * unit(np.cross(np.gradient(paths, axis=1), outward))[:, :, None]
    start, shade = rng.uniform(0, 64, (LOCKS, 1, 1)), rng.normal(0, 0.12, (LOCKS, 1, 1))
    attributes = np.stack(np.broadcast_arrays(start + across / 0.0014, start + travelled[..., None] / 0.04, shade))
    gloss = rng.uniform(0.15, 0.7)

    def paint(values: np.ndarray) -> Surface:
        streaks = np.exp(0.3 * noise(values[0], values[1])[0] + values[2])
        return Surface(colour * streaks, infrared * streaks, gloss * streaks * streaks, 18.0, 0.3)

    return sheets(points, paint, attributes, np.repeat(outward[:, :, None], 2, axis=2))
