"""Things that are not people. Without them, a network takes anything round and detailed for a face."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from datamodules.synthetic.clothes import Fabric
from datamodules.synthetic.identity import SKIN_RAMP
from datamodules.synthetic.mesh import Mesh, Surface, sheets, tubes, unit_sphere
from datamodules.synthetic.textures import log_uniform, mix, noise, random_colour, rgb, smoothstep, tint


def build_decoy(centre: np.ndarray, radius: float, parts: int, rng: Generator) -> list[Mesh]:
    """A heap of lumps, turned shapes and tangles, mostly within `radius` metres of `centre`."""
    meshes = []
    for part in range(parts):
        points = (_lump, _lump, _turned, _tangle)[rng.integers(4)](rng)
        size = radius * (log_uniform(rng, 0.25, 0.9) if part else 1)
        mesh = sheets(points * size, _Coat(rng), points.reshape(-1, 3).T * 0.12)
        offset = rng.normal(0, (0.5, 0.5, 0.25)) * radius * bool(part)
        meshes.append(mesh.moved(Rotation.from_quat(rng.normal(size=4)).as_matrix(), centre + offset))
    return meshes


class _Coat:
    """Cloth, or a plain, furry or skin-coloured surface with dark spots."""

    def __init__(self, rng: Generator) -> None:
        self.fabric = Fabric(rng)
        if rng.random() < 0.4:
            self.fabric.colour = rgb(*SKIN_RAMP[rng.integers(len(SKIN_RAMP))]) * tint(rng, 0.25)
        self.spot, self.spot_size = random_colour(rng) * rng.random() ** 2, log_uniform(rng, 0.006, 0.05)
        self.spot_level, self.fur = rng.uniform(0.3, 2.5), max(rng.uniform(-0.4, 0.4), 0)
        self.gloss, self.sharpness = log_uniform(rng, 0.1, 8), log_uniform(rng, 8, 200)

    def __call__(self, points: np.ndarray) -> Surface:
        base = self.fabric(points)
        u, v = points[0] + 0.6 * points[2], points[1]
        spots = smoothstep(self.spot_level, self.spot_level + 0.3, noise(u / self.spot_size, v / self.spot_size)[0])
        fur = np.exp(self.fur * noise(u / 0.002, v / 0.012)[1])
        albedo, infrared = mix(base.albedo, self.spot, spots) * fur, base.infrared * (1 - 0.7 * spots) * fur
        return Surface(albedo, infrared, self.gloss, self.sharpness)


def _lump(rng: Generator) -> np.ndarray:
    points = unit_sphere(17, 23)
    waves = np.sin(points @ rng.normal(0, rng.uniform(1, 5), (3, 8)) + rng.uniform(0, 7, 8)).sum(-1, keepdims=True)
    return (points * (1 + waves * rng.uniform(0, 0.09)) * rng.uniform(0.55, 1.1, 3))[None]


def _turned(rng: Generator) -> np.ndarray:
    """Cups, bottles, lamps, wheels and, with four sides, boxes."""
    heights, radii = np.sort(rng.uniform(-1, 1, 9)) * rng.uniform(0.2, 1.2), rng.uniform(0.15, 1, 9)
    radii[[0, -1]] *= rng.integers(2, size=2)
    return tubes(np.outer(heights, (0, 1, 0))[None], radii, sides=int(rng.choice([4, 20, 20])))


def _tangle(rng: Generator) -> np.ndarray:
    """Cables, branches, spokes and grass."""
    count = int(rng.integers(4, 36))
    steps = rng.normal(0, 0.2, (count, 1, 3)) + rng.normal(0, rng.uniform(0.01, 0.2), (count, 6, 3))
    paths = rng.normal(0, 0.45, (count, 1, 3)) + steps.cumsum(1) - 3 * steps[:, :1]
    return tubes(paths * 0.7, log_uniform(rng, 0.01, 0.5 / count**0.5), sides=4)
