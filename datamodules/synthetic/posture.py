"""Poses the body below a head that stays still, by linear blend skinning."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from datamodules.synthetic.mesh import unit
from datamodules.synthetic.template import BONES, joint, load_template
from portrait_depth.camera import turn_towards

HAND_NEAR_FACE_SHARE = 0.05


def pose_body(vertices: np.ndarray, torso: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The posed vertices, and the torso's (4, 4) motion. `torso` is its (3, 3) rotation relative to the head."""
    half_turn = Rotation.from_rotvec(Rotation.from_matrix(torso).as_rotvec() / 2).as_matrix()
    bones = {"head": np.eye(4), "neck": _about(joint(vertices, "head"), half_turn)}
    bones["torso"] = bones["neck"] @ _about(joint(vertices, "neck"), half_turn)
    for side in "lr":
        arm = _pose_arm(vertices, side, np.linalg.inv(bones["torso"]), rng)
        for name, motion in zip(("upperarm", "lowerarm", "hand"), arm, strict=True):
            bones[f"{name}_{side}"] = bones["torso"] @ motion
    motions = np.array([bones[name][:3].ravel() for name in BONES], dtype=np.float32)
    blended = (load_template().bone_weights @ motions).reshape(-1, 3, 4)
    return np.einsum("vij,vj->vi", blended[..., :3], vertices) + blended[..., 3], bones["torso"]


def _pose_arm(vertices: np.ndarray, side: str, head_to_torso: np.ndarray, rng: Generator) -> list[np.ndarray]:
    chain = np.array([joint(vertices, f"{side}-{name}") for name in ("shoulder", "elbow", "hand", "finger-3-4")])
    outwards = np.array([np.sign(chain[0, 0]), 1, 1])
    if rng.random() < HAND_NEAR_FACE_SHARE:
        fingertip = rng.uniform((-0.02, -0.12, 0.07), (0.09, 0.04, 0.11)) * outwards
        fingertip = (head_to_torso @ [*fingertip, 1])[:3]
        hand = unit(rng.normal((-0.4, 1, 0), (0.4, 0.1, 0.1)) * outwards)
        directions = [*_reach(chain, fingertip - hand * np.linalg.norm(chain[3] - chain[2]), outwards), hand]
    else:
        upper = rng.normal((0.22, -1, 0.05), (0.1, 0, 0.15) if rng.random() < 0.85 else (0.4, 0.3, 0.4))
        lower = upper + rng.random() ** 2 * rng.normal((-0.8, 1, 1.5), 0.4)
        directions = [upper * outwards, lower * outwards, lower * outwards]
    motions, motion = [], np.eye(4)
    for start, end, direction in zip(chain, chain[1:], directions, strict=False):
        bone = turn_towards(end - start)
        motion = motion @ _about(start, bone @ turn_towards(bone.T @ motion[:3, :3].T @ direction) @ bone.T)
        motions.append(motion)
    return motions


def _reach(chain: np.ndarray, wrist: np.ndarray, outwards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions of the upper and lower arm that bring the wrist to a point, with the elbow low."""
    upper, lower = np.linalg.norm(np.diff(chain[:3], axis=0), axis=1)
    line = wrist - chain[0]
    span = np.linalg.norm(line)
    along = np.clip((upper**2 - lower**2 + span**2) / (2 * span), -upper, upper)
    bend = unit(np.cross(np.cross(line, outwards * (0.4, -1, 0.2)), line))
    elbow = line / span * along + bend * np.sqrt(upper**2 - along**2)
    return elbow, line - elbow


def _about(pivot: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = rotation, pivot - rotation @ pivot
    return motion
