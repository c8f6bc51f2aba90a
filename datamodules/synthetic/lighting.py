"""One key light, which casts shadows per pixel, and light from all around, which is blocked per vertex."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from datamodules.synthetic.mesh import unit
from datamodules.synthetic.textures import log_uniform, rgb, tint

# The share of frames with each kind of light. "ambient" is an overcast sky or a bright room.
LIGHTS = {"sun": 0.1, "point": 0.12, "spot": 0.05, "area": 0.26, "ambient": 0.22, "flash": 0.06, "infrared": 0.19}
SKY_DIRECTIONS = 22


@dataclass(frozen=True)
class Lighting:
    """
    position: (3,) of the key light. colour: (3, 1), its irradiance at `target`. radius: its size, as an angle.
    cone: a spot's half angle in radians, or None.
    sky_directions: (K, 3). sky_colours: (3, K), the irradiance from each.
    """

    kind: str
    position: np.ndarray
    target: np.ndarray
    colour: np.ndarray
    radius: float
    cone: float | None
    sky_directions: np.ndarray
    sky_colours: np.ndarray


def sample_lighting(kind: str, target: np.ndarray, up: np.ndarray, rng: Generator) -> Lighting:
    towards_camera = -unit(target)
    direction = unit(towards_camera * 0.75 + up * 0.45 + rng.normal(0, 0.55, 3))
    distance, radius, sky = {
        "sun": (100.0, 0.02, log_uniform(rng, 0.12, 0.5)),
        "point": (rng.uniform(0.7, 3), 0.04, log_uniform(rng, 0.06, 0.6)),
        "spot": (rng.uniform(1, 3), 0.05, log_uniform(rng, 0.06, 0.5)),
        "area": (rng.uniform(1, 3), rng.uniform(0.15, 0.45), log_uniform(rng, 0.15, 1.2)),
        "ambient": (4.0, 0.45, log_uniform(rng, 1.2, 6)),
        "flash": (0.0, 0.01, log_uniform(rng, 0.05, 1)),
        "infrared": (0.0, 0.01, log_uniform(rng, 0.02, 0.15)),
    }[kind]
    position = target + direction * distance if distance else rng.normal(0, 0.03, 3) * (1, 1, 0)

    directions = _even_directions() @ Rotation.from_quat(rng.normal(size=4)).as_matrix()
    colours = np.ones((3, 1)) * np.exp(directions @ up * rng.uniform(0, 1.3))
    for _ in range(2):
        window = unit(rng.normal(size=3) + towards_camera * 0.7)
        colours = colours + _white(rng) * np.exp(4 * (directions @ window - 1)) * rng.uniform(0, 7)
    # Scaled so that a surface in the open receives `sky`, on average over its orientations.
    colours *= _white(rng) * sky * 4 / colours.mean(0).sum()
    cone = rng.uniform(0.12, 0.45) / distance if kind == "spot" else None
    sky_light = directions.astype(np.float32), colours.astype(np.float32)
    return Lighting(kind, position, target, _white(rng), radius, cone, *sky_light)


def _white(rng: Generator) -> np.ndarray:
    warmth = rng.normal(0, 0.12)
    return rgb(np.exp(warmth), 1, np.exp(-1.3 * warmth)) * tint(rng, 0.03)


def _even_directions() -> np.ndarray:
    step = np.arange(SKY_DIRECTIONS) + 0.5
    z, angle = 1 - 2 * step / SKY_DIRECTIONS, np.pi * (1 + 5**0.5) * step
    return np.stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z], axis=1)
