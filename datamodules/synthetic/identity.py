"""Who a subject is: the shape and colouring that stay the same in all of their frames."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.sculpting import sculpt
from datamodules.synthetic.template import load_template
from datamodules.synthetic.textures import mix, rgb, tint

# The ages, in years, of the template's child, young and old shapes.
SHAPE_AGES = (10, 25, 90)
# Linear albedo from the lightest skin to the darkest, and where each ancestry lies between them.
SKIN_RAMP = np.array(
    [(0.66, 0.46, 0.38), (0.55, 0.34, 0.23), (0.36, 0.19, 0.11), (0.18, 0.09, 0.05), (0.07, 0.04, 0.03)]
)
ANCESTRY_TONES = (0.78, 0.3, 0.13)
HAIR_COLOURS = ((0.012, 0.01, 0.01), (0.035, 0.02, 0.013), (0.11, 0.055, 0.025), (0.25, 0.08, 0.03), (0.45, 0.3, 0.14))
IRIS_COLOURS = ((0.02, 0.01, 0.006), (0.09, 0.04, 0.015), (0.12, 0.13, 0.06), (0.13, 0.2, 0.28))


@dataclass(frozen=True)
class Identity:
    """
    vertices: (V, 3) metres, with a neutral face.
    masculinity and tone (0 is the lightest skin) run from 0 to 1. Colours are (3, 1) linear albedo.
    seed: draws the details that are painted or grown later, such as brows, freckles and hairstyle.
    """

    vertices: np.ndarray
    age: float
    masculinity: float
    tone: float
    skin: np.ndarray
    hair: np.ndarray
    iris: np.ndarray
    seed: int


def sample_identity(rng: Generator) -> Identity:
    age = rng.uniform(8, 18) if rng.random() < 0.05 else 18 + 67 * rng.random() ** 1.5
    masculinity = abs(int(rng.integers(2)) - 0.35 * rng.random() ** 2)
    ancestry = rng.dirichlet([0.25, 0.35, 0.4])
    tone = float(np.clip(ancestry @ ANCESTRY_TONES + rng.normal(0, 0.13), 0, 1))
    skin = rgb(*(np.interp(tone, np.linspace(0, 1, len(SKIN_RAMP)), channel) for channel in SKIN_RAMP.T))
    fair = rng.random() < 0.1 + 0.7 * ancestry[2]
    hair = rgb(*HAIR_COLOURS[rng.integers(5 if fair else 2)]) * float(np.exp(rng.normal(0, 0.3)))
    if rng.random() < (age - 35) / 40:
        hair = mix(hair, rgb(0.5, 0.49, 0.47), rng.random())
    elif rng.random() < 0.04:
        hair = np.minimum(tint(rng, 1) * 0.12, 0.6)
    iris = rgb(*IRIS_COLOURS[rng.integers(4 if fair else 2)]) * tint(rng, 0.15)
    vertices = _sample_shape(rng, age, masculinity, ancestry)
    return Identity(vertices, age, masculinity, tone, skin * tint(rng, 0.05), hair, iris, int(rng.integers(2**62)))


def _sample_shape(rng: Generator, age: float, masculinity: float, ancestry: np.ndarray) -> np.ndarray:
    template = load_template()
    ages = [np.interp(age, SHAPE_AGES, row) for row in np.eye(3)]
    sex_and_age = np.outer([1 - masculinity, masculinity], ages)
    build = np.clip(rng.normal(0.12, 0.45), -1, 1.3)
    vertices = template.rest.copy()
    for first, shapes in ((ancestry, template.kinds), ([max(-build, 0), max(build, 0)], template.builds)):
        vertices += np.tensordot(np.multiply.outer(first, sex_and_age).astype(np.float32), shapes, 3)
    count, head = template.features.shape[:2]
    vertices[:head] += np.tensordot(rng.standard_normal(count, dtype=np.float32), template.features, 1)
    vertices[:head] += sculpt(rng, flatness=ancestry[1])
    # The upper teeth show below the lip in most people; the template hides them, and lets the lower pierce the chin.
    teeth = np.unique(template.triangles["teeth"])
    upper = template.actions["jawOpen"][teeth, 1] == 0
    vertices[teeth[upper], 1] -= rng.uniform(0.001, 0.004)
    vertices[teeth[~upper], 2] -= 0.002
    vertices[teeth, 0] *= 0.9
    return vertices * np.float32(rng.normal(1.012, 0.015))
