"""Areas of the template's skin. A field is positive inside its area, in millimetres from the edge, roughly."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from datamodules.synthetic.template import load_template

HEAD_AXIS_Z = -75.0
HEAD_RADIUS = 85.0


@dataclass(frozen=True)
class Regions:
    """(V,) values. x, y, z: the template's own coordinates in mm. around: radians from the nose about the head."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    around: np.ndarray
    above_jaw: np.ndarray
    face: np.ndarray
    beard: np.ndarray
    moustache: np.ndarray


@cache
def regions() -> Regions:
    template = load_template()
    x, y, z = np.ascontiguousarray(template.rest.T) * np.float32(1000)
    side, masks = np.abs(x), template.masks
    around = np.arctan2(x, z - HEAD_AXIS_Z)
    above_jaw = y + 116 - (10 - z) * 0.42
    face = np.minimum.reduce([66 - y - np.maximum(side - 35, 0) * 0.7, z + 54, above_jaw])
    face = np.where(masks["mouth"] > 0.2, 10, face - masks["ears"] * 40)
    bare = (masks["lips"] + masks["mouth"] + masks["ears"]) * 30
    cheek_line = np.interp(side, [0, 26, 36, 60, 70], [-80, -76, -58, -42, -15]).astype(np.float32)
    beard = np.minimum.reduce([cheek_line - y, z + 60, above_jaw + 26]) - bare
    moustache = np.minimum.reduce([-48 - side**2 / 110 - y, y + 62 + side**2 / 45, 31 - side, z]) - bare
    return Regions(x, y, z, around, above_jaw, face, beard, moustache)
