"""The baked human figure. Metres; x to the figure's left, y up, z forward; the origin is between the eyes."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

TEMPLATE_FILE = Path(__file__).parent / "assets" / "figure.npz"
STORED_UNIT = 2e-5
ANCESTRIES = ("african", "asian", "caucasian")
SEXES = ("female", "male")
AGES = ("child", "young", "old")
BUILDS = ("minweight", "maxweight")
PARTS = ("body", "eyes", "teeth", "tongue")
MASKS = ("lips", "eyelids", "ears", "mouth", "upper_lash", "lower_lash")
BONES = ("torso", "neck", "head", "upperarm_l", "lowerarm_l", "hand_l", "upperarm_r", "lowerarm_r", "hand_r")
JOINTS = (
    *("l-eye", "r-eye", "head", "neck", "jaw"),
    *(f"{side}-{joint}" for side in "lr" for joint in ("shoulder", "elbow", "hand", "finger-3-4")),
)


@dataclass(frozen=True)
class Template:
    """Joints are the first rows of every vertex array, then the H vertices that face shapes move, then the body.

    rest: (V, 3).
    kinds: (ancestry, sex, age, V, 3) and builds: (build, sex, age, V, 3) offsets from `rest`.
    features: (K, H, 3) principal components of face shape, each one standard deviation long.
    actions: facial actions by ARKit name, (H, 3) each.
    bone_weights: (V, bones).
    """

    rest: np.ndarray
    kinds: np.ndarray
    builds: np.ndarray
    features: np.ndarray
    actions: dict[str, np.ndarray]
    bone_weights: np.ndarray
    masks: dict[str, np.ndarray]
    triangles: dict[str, np.ndarray]


def joint(vertices: np.ndarray, name: str) -> np.ndarray:
    return vertices[JOINTS.index(name)]


@cache
def load_template() -> Template:
    with np.load(TEMPLATE_FILE) as stored:
        kinds, builds, features, actions = (
            stored[name] * np.float32(STORED_UNIT) for name in ("kinds", "builds", "features", "actions")
        )
        weights = stored["bone_weights"].astype(np.float32)
        return Template(
            rest=stored["rest"],
            kinds=kinds,
            builds=builds,
            features=features,
            actions=dict(zip(stored["action_names"].tolist(), actions, strict=True)),
            bone_weights=weights / weights.sum(1, keepdims=True),
            masks=dict(zip(MASKS, stored["masks"] / np.float32(255), strict=True)),
            triangles={part: stored[part].astype(np.int32) for part in PARTS},
        )
