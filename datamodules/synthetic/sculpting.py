"""Shape beyond MakeHuman's sliders. Real faces leave their space, so a network must learn to read shading."""

from functools import cache

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.regions import regions
from datamodules.synthetic.template import BONES, load_template
from datamodules.synthetic.textures import smoothstep

DENTS = 20
# For each proportion, in mm: its mean, its standard deviation, and what a flat face adds to the mean. MakeHuman's
# foreheads slope back more than real ones, its eyes lie deeper, its jawlines are sharper, and its skulls and mouths
# are narrower.
PROPORTIONS = {
    "upright forehead": (5.0, 4.0, 0.0),
    "shallow eyes": (0.0, 2.2, 5.0),
    "high bridge": (0.8, 1.8, 2.0),
    "heavy brow": (0.5, 1.6, -1.5),
    "full cheeks": (-0.5, 2.2, 3.5),
    "receding cheeks": (1.2, 4.5, 6.0),
    "wide skull": (2.5, 1.0, 0.5),
    "wide jaw": (0.3, 2.0, 0.5),
    "narrow chin": (0.0, 2.0, 1.5),
    "wide mouth": (1.6, 0.8, 0.0),
    "forward mouth": (0.3, 2.2, 1.8),
    "forward chin": (0.0, 3.0, 0.0),
    "round jaw": (2.0, 2.5, 2.5),
    "double chin": (3.0, 3.5, 1.0),
}


def sculpt(rng: Generator, flatness: float) -> np.ndarray:
    """(H, 3) offsets in metres for the head's vertices. flatness: 0 to 1."""
    mean, spread, flat = np.array(list(PROPORTIONS.values())).T
    amounts = rng.normal(mean + flatness * flat, spread).astype(np.float32) / 1000
    shapes = _proportion_shapes()
    return np.tensordot(amounts, shapes, 1) + _dents(rng, load_template().rest[: shapes.shape[1]])


@cache
def _proportion_shapes() -> np.ndarray:
    template, areas = load_template(), regions()
    side, y = np.abs(areas.x), areas.y
    head = template.bone_weights[:, BONES.index("head")]
    front = smoothstep(-90, -25, areas.z) * head

    def forwards(amount: np.ndarray) -> np.ndarray:
        return np.outer(amount * front, (0, 0, 1))

    def outwards(amount: np.ndarray) -> np.ndarray:
        return np.outer(amount * areas.x, (1, 0, 0))

    def patch(across: float, up: float, width: float, height: float) -> np.ndarray:
        return forwards(np.exp(-(((side - across) / width) ** 2) - ((y - up) / height) ** 2))

    under_chin = np.exp(-((side / 45) ** 2) - ((areas.z + 22) / 24) ** 2)
    shapes = {
        "upright forehead": forwards(smoothstep(20, 85, y)),
        "shallow eyes": patch(31, 0, 24, 19),
        "high bridge": patch(0, -5, 13, 20),
        "receding cheeks": forwards(-((side / 65) ** 2) * (0.4 + 0.6 * smoothstep(20, -30, y))),
        "heavy brow": patch(22, 19, 34, 14),
        "full cheeks": patch(28, -32, 20, 22),
        "wide skull": outwards(smoothstep(5, -55, areas.z) * head / 70),
        "wide jaw": outwards(smoothstep(-30, -80, y) * smoothstep(10, -35, areas.z) * head / 52),
        "narrow chin": outwards(-smoothstep(-60, -105, y) * smoothstep(-45, -5, areas.z) * head / 35),
        "wide mouth": outwards(patch(0, -68, 42, 18)[:, 2] / 17),
        "forward mouth": patch(0, -66, 42, 32),
        "forward chin": patch(0, -108, 40, 28),
        "round jaw": forwards(-smoothstep(26, 0, areas.above_jaw) * smoothstep(-45, -15, areas.z)),
        "double chin": np.outer(
            under_chin * smoothstep(8, -6, areas.above_jaw) * smoothstep(-150, -120, y), (0, -1, 0.4)
        ),
    }
    return np.array([shapes[name] for name in PROPORTIONS], dtype=np.float32)[:, : template.features.shape[1]]


def _dents(rng: Generator, rest: np.ndarray) -> np.ndarray:
    """Smooth dents and bulges at random places, mirrored left and right."""
    centres = rng.uniform((0, -0.125, -0.04), (0.07, 0.08, 0.035), (DENTS, 3)).astype(np.float32)
    widths = rng.uniform(0.014, 0.05, (DENTS, 1)).astype(np.float32)
    pushes = rng.standard_normal((DENTS, 3), dtype=np.float32) * widths * np.array([0.025, 0.02, 0.03], np.float32)
    mirrored = np.column_stack([np.hypot(rest[:, 0], np.float32(0.008)), rest[:, 1:]])
    squared = (centres**2).sum(1, keepdims=True) + (mirrored**2).sum(1) - 2 * centres @ mirrored.T
    offsets = np.exp(-np.minimum(squared / widths**2, 30)).T @ pushes
    offsets[:, 0] *= np.tanh(rest[:, 0] / 0.025)
    return offsets
