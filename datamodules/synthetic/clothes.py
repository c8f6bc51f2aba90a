"""Clothes and headwear, worn as the body's own surface pushed outwards."""

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.mesh import Surface
from datamodules.synthetic.regions import regions
from datamodules.synthetic.textures import PATTERN_COUNT, log_uniform, mix, noise, pattern, random_colour, smoothstep


class Fabric:
    """Paints (3, N) coordinates in metres."""

    def __init__(self, rng: Generator) -> None:
        self.colour, self.infrared = random_colour(rng), rng.uniform(0.15, 0.75)
        self.print_strength = rng.choice([0.05, rng.random(), 1]).item()
        self.print_index, self.print_size = int(rng.integers(PATTERN_COUNT)), log_uniform(rng, 0.12, 0.6)
        self.folds, self.slant = rng.uniform(0.04, 0.22), rng.normal(0, 0.4)

    def __call__(self, points: np.ndarray) -> Surface:
        u, v = points[0] + 0.6 * points[2], points[1]
        folds = noise((u + self.slant * v) / 0.018, v / 0.07)
        shade = np.exp(self.folds * folds[0])
        printed = pattern(self.print_index, (u + 0.002 * folds[1]) / self.print_size, v / self.print_size)
        return Surface(mix(self.colour, printed * printed, self.print_strength) * shade, self.infrared * shade, 0.05)


def sample_outfit(rng: Generator) -> tuple[np.ndarray, np.ndarray, bool]:
    """The covered field (see `regions`) and the cloth's thickness in metres, both (V,); whether it covers the head."""
    areas = regions()
    side = np.abs(areas.x)
    plunge = rng.choice([0, rng.uniform(0, 110)]) * smoothstep(rng.uniform(50, 85), 0, side) * (areas.z > -100)
    neckline = rng.uniform(-150, -122) - 0.42 * np.clip(areas.z + 140, 0, 90) + np.maximum(side - 62, 0) * 1.5
    neckline = np.minimum(neckline, -118)
    sleeve = rng.choice([150, 260, 425], p=[0.08, 0.3, 0.62]) - side + np.maximum(-600 - areas.y, 0) * (side < 330) * 5
    covered = np.minimum(neckline - plunge - areas.y, sleeve)
    if rng.random() < 0.06:
        covered = -520 - areas.y - np.maximum(side - 330, 0) * 9
    folds = noise(areas.x / 35 + rng.uniform(0, 64), (areas.y + areas.z) / 70)[0]
    thickness = log_uniform(rng, 0.003, 0.02) * (1 + 0.25 * folds) + 0.002 * np.abs(folds)

    headwear = rng.choice(["none", "hat", "hood"], p=[0.89, 0.08, 0.03])
    if headwear == "hat":
        hat = areas.y - rng.uniform(32, 62) + np.minimum(20 - areas.z, 200) * rng.uniform(0.15, 0.35)
        covered = np.maximum(covered, np.minimum(hat, areas.y - 8))
        thickness = np.where(areas.y > 0, rng.uniform(0.008, 0.022), thickness)
    elif headwear == "hood":
        covered = np.maximum(covered, np.minimum(rng.uniform(-3, 10) - areas.face, sleeve))
    return covered.astype(np.float32), (thickness * smoothstep(-4, 6, covered)).astype(np.float32), headwear != "none"
