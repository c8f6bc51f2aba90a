"""Paints the eyes, teeth and tongue. Each takes (3, N) template coordinates in mm."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.identity import Identity
from datamodules.synthetic.mesh import Surface, unit
from datamodules.synthetic.template import joint, load_template
from datamodules.synthetic.textures import mix, noise, rgb, smoothstep, tint

BITE_HEIGHT = -67.0
TOOTH_WIDTH = 7.5


def organ_paints(identity: Identity, rng: Generator) -> dict[str, Callable[[np.ndarray], Surface]]:
    eye_x = float(joint(load_template().rest, "l-eye")[0]) * 1000
    iris_size, pupil_size = rng.uniform(0.37, 0.44), rng.uniform(0.1, 0.22)
    sclera = rgb(0.62, 0.56, 0.52) * rng.uniform(0.55, 1.1)
    enamel = rgb(0.7, 0.63, 0.5) * rng.uniform(0.6, 1.1)
    flesh = rgb(0.45, 0.14, 0.14) * tint(rng, 0.1)

    def eyes(points: np.ndarray) -> Surface:
        x, y, z = unit(np.stack([np.abs(points[0]) - eye_x, points[1], points[2]]), axis=0)
        radius = np.hypot(x, y) + (z < 0)
        iris = smoothstep(iris_size + 0.03, iris_size - 0.03, radius)
        lit = smoothstep(pupil_size - 0.03, pupil_size + 0.03, radius)
        white = sclera * (1 - smoothstep(0.55, 1, radius) * rgb(0.1, 0.35, 0.35))
        colour = identity.iris * (1 - 0.6 * smoothstep(iris_size - 0.12, iris_size, radius))
        return Surface(mix(white, colour, iris) * lit, mix(0.45, 0.22, iris) * lit, 1.0, 250.0, face=True)

    def teeth(points: np.ndarray) -> Surface:
        x, y, z = points
        gap = np.abs(np.sin(np.arctan2(x, z + 5) * 29 / TOOTH_WIDTH * np.pi))
        gum = smoothstep(9, 11, np.abs(y - BITE_HEIGHT) + 2 * (1 - gap))
        shade = 0.45 + 0.55 * smoothstep(0, 0.35, gap)
        return Surface(mix(enamel * shade, flesh, gum), 0.45 * shade, 1.0, 60.0, 0.5, face=True)

    def tongue(points: np.ndarray) -> Surface:
        shade = 1 + 0.08 * noise(points[0] / 2, points[2] / 2)[0]
        return Surface(flesh * shade, 0.33 * shade, 1.0, 30.0, 1.0, face=True)

    return {"eyes": eyes, "teeth": teeth, "tongue": tongue}
