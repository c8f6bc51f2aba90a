"""Training views for the portrait network: close views of one face, and wide views of any number of people."""

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.decoys import build_decoy
from datamodules.synthetic.figure import Figure, build_figure
from datamodules.synthetic.identity import sample_identity
from datamodules.synthetic.scene import Photo, photograph, sample_pose, sample_torso
from datamodules.synthetic.textures import log_uniform
from portrait_depth.camera import centred_pinhole, turn_towards
from portrait_depth.close_view import CLOSE_SPAN
from portrait_depth.pose import rotation_from_pose

#: Views are this much wider than the samples that are cut from them.
MARGIN = 1.1
CLOSE_SHARE, EMPTY_SHARE, DECOY_SHARE = 0.61, 0.15, 0.3
#: The least and most metres that a wide view spans at its first face.
WIDE_SPANS = (0.14, 4.5)
NEAREST = 0.22
# Apart from the generator's streams, so that nobody trained on here is ever tested on.
_CROWD_STREAM = 2


def render_view(side: int, key: tuple[int, ...]) -> tuple[Photo, np.ndarray]:
    """A square photo and its intrinsics, which depend on `key` alone. Every person in it is new."""
    rng = np.random.default_rng([key[0], _CROWD_STREAM, *key[1:]])
    kind = rng.random()
    if kind < CLOSE_SHARE:
        span, distance = CLOSE_SPAN * MARGIN * np.exp(rng.normal(0, 0.07)), NEAREST + log_uniform(rng, 0.03, 2.5)
        centres = [np.array([*rng.normal(0, 0.008, 2), distance])]
        if rng.random() < 0.05:
            centres.append(centres[0] + rng.uniform((0.17, -0.1, 0), (0.3, 0.1, 0.5)) * (rng.choice([-1, 1]), 1, 1))
    else:
        span = log_uniform(rng, *WIDE_SPANS)
        distance = max(span * log_uniform(rng, 0.7, 3), NEAREST)
        centres = [] if kind > 1 - EMPTY_SHARE else _scatter(span, distance, rng)
    intrinsics = centred_pinhole(distance * side / span, side, side)
    decoys = []
    if not centres and rng.random() < 0.85:
        middle = np.array([*rng.normal(0, 0.1 * span, 2), distance])
        decoys = build_decoy(middle, min(span * log_uniform(rng, 0.2, 0.7), distance / 2), int(rng.integers(1, 9)), rng)
    elif centres and rng.random() < DECOY_SHARE:
        radius = log_uniform(rng, 0.08, 0.45)
        behind = max(centre[2] for centre in centres) + 0.2 + radius
        middle = np.array([*rng.uniform(-0.55, 0.55, 2) * span / distance, 1]) * behind
        decoys = build_decoy(middle, radius, int(rng.integers(1, 4)), rng)
    return photograph([_person(centre, rng) for centre in centres], intrinsics, (side, side), rng, decoys), intrinsics


def _scatter(span: float, distance: float, rng: Generator) -> list[np.ndarray]:
    """Where people's faces are. A few lie just outside the view, which then shows a body with no face."""
    centres: list[np.ndarray] = []
    for _ in range(rng.choice([1, 2, 3], p=[0.6, 0.25, 0.15]) if span > 0.5 else 1):
        depth = distance * (log_uniform(rng, 0.9, 1.8) if centres else 1)
        room = max(span - 0.1, 0.04) if rng.random() < 0.9 else span + 0.4
        centre = np.array([*rng.uniform((-0.5, -0.5), (0.5, 0.35)) * room * depth / distance, depth])
        if all(np.hypot(*(centre - other)[::2]) > 0.33 for other in centres):
            centres.append(centre)
    return centres


def _person(centre: np.ndarray, rng: Generator) -> Figure:
    pose, sight = sample_pose(rng), turn_towards(centre)
    head, torso = sight @ rotation_from_pose(*pose), sight @ sample_torso(pose, rng)
    return build_figure(sample_identity(rng), head, torso, centre, rng)
