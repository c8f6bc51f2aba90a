"""Things worn or held near the face, in the figure's axes."""

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.clothes import Fabric
from datamodules.synthetic.mesh import Mesh, Surface, sheets, tubes, unit
from datamodules.synthetic.regions import regions
from datamodules.synthetic.template import joint
from datamodules.synthetic.textures import log_uniform, random_colour


def glasses(vertices: np.ndarray, rng: Generator) -> list[Mesh]:
    """Clear lenses are left out, so that the depth behind them is the eye's."""
    areas = regions()
    eye = joint(vertices, "l-eye")
    front = vertices[(np.abs(areas.x) < 25) & (np.abs(areas.y - 5) < 10), 2].max() + rng.uniform(0.002, 0.007)
    temple = np.abs(vertices[(np.abs(areas.y - 12) < 6) & (areas.z > -70), 0]).max() + 0.003
    half_width, half_height = rng.uniform(0.022, 0.027), rng.uniform(0.013, 0.023)
    angle = np.linspace(0, 2 * np.pi, 21)
    outline = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    outline = np.sign(outline) * np.abs(outline) ** rng.uniform(0.45, 1) * (half_width, half_height)
    outline += (eye[0] + 0.002, eye[1] - rng.uniform(0, 0.006))
    rim = np.column_stack([outline, front - 2.2 * outline[:, 0] ** 2])
    hinge, inner = rim[1], rim[9]
    arm = np.array([hinge, (temple, hinge[1], hinge[2] - 0.012), (temple + 0.002, eye[1] + 0.006, -0.09)])
    bridge = np.array([inner, (0.004, inner[1] + 0.003, front), (0, inner[1] + 0.003, front)])
    radius = log_uniform(rng, 0.0007, 0.0028)
    colour, lens = random_colour(rng) * rng.choice([0.1, 1]).item(), random_colour(rng) * 0.06

    def frame(points: np.ndarray) -> Surface:
        return Surface(colour, 0.15, 1.0, 60.0, face=points[2] > -0.045)

    def both(points: np.ndarray) -> np.ndarray:
        return np.concatenate([points, points * (-1, 1, 1)])

    meshes = [sheets(tubes(both(paths), radius, sides=4), frame) for paths in (rim[None], np.stack([arm, bridge]))]
    if rng.random() < 0.2:
        centre = np.broadcast_to(rim.mean(0) + np.array([0, 0, 0.003]), rim.shape)
        meshes.append(sheets(both(np.stack([rim, centre])[None]), lambda _: Surface(lens, 0.2, 2.0, 80.0, face=True)))
    return meshes


def collar(vertices: np.ndarray, fabric: Fabric, rng: Generator) -> Mesh:
    """A shirt's collar, a scarf or a lowered hood, on the unposed torso."""
    gap = rng.choice([0, rng.uniform(0.1, 0.7)])
    angle = np.linspace(gap, 2 * np.pi - gap, 24)
    radius = rng.uniform(0.008, 0.028)
    ring = np.stack([np.sin(angle), -0.45 * np.cos(angle), 1.05 * np.cos(angle)], axis=1)
    path = joint(vertices, "neck") + np.array([0, -0.012, 0.022]) + ring * (rng.uniform(0.056, 0.068) + radius * 0.6)
    path += rng.normal(0, radius * 0.1, path.shape)
    points = tubes(path[None], radius, sides=8)
    points[..., 1] = path[:, 1:2] + (points[..., 1] - path[:, 1:2]) * max(1, 0.02 / radius)
    return sheets(points, fabric)


def brim(vertices: np.ndarray, fabric: Fabric, rng: Generator) -> Mesh:
    areas = regions()
    band = vertices[np.abs(areas.y - 55) < 8]
    low, high = band.min(0), band.max(0)
    angle = np.linspace(-1.3, 1.3, 13)
    inner = (low + high) / 2 + np.stack([np.sin(angle), 0 * angle, np.cos(angle)], axis=1) * (high - low) / 2
    reach = np.outer(np.cos(angle) ** 0.6, (0, rng.uniform(-0.02, 0.015), rng.uniform(0.05, 0.09)))
    return sheets(np.stack([inner, inner * (1.15, 1, 1) + reach])[None], fabric)


def held_object(rng: Generator) -> Mesh:
    """A cup, microphone, phone or rod that hides part of the face."""
    tip = rng.uniform((-0.08, -0.13, 0.08), (0.08, -0.02, 0.14))
    direction = unit(rng.normal((0, -1, 0.3), (0.7, 0.3, 0.1)))
    path = tip + np.outer([0, 0.004, 0.02, 0.9, 1], direction) * rng.uniform(0.1, 0.3)
    radius = log_uniform(rng, 0.004, 0.04) * np.array([0, 0.7, 1, rng.uniform(0.5, 1), 0])
    return sheets(tubes(path[None], radius, sides=int(rng.choice([4, 12]))), Fabric(rng))
