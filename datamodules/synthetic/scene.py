"""Photographs posed figures: chooses their surroundings, light and exposure."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from datamodules.synthetic.backdrop import BACKDROPS, build_backdrop
from datamodules.synthetic.figure import Figure
from datamodules.synthetic.lighting import LIGHTS, sample_lighting
from datamodules.synthetic.mesh import Mesh
from datamodules.synthetic.renderer import Rendering, render
from datamodules.synthetic.sensor import develop
from datamodules.synthetic.textures import log_uniform, mix
from portrait_depth.pose import rotation_from_pose

# The thesis's largest yaw, pitch and roll, and the spread of everyday ones, in degrees.
POSE_LIMITS = np.array([80.0, 70.0, 55.0])
USUAL_POSE = np.array([24.0, 13.0, 9.0])
NECK_LIMITS = np.array([50.0, 28.0, 20.0])


@dataclass(frozen=True)
class Photo:
    """image: (H, W, 3) uint8. depth: (H, W) metres. figure: index of the person at each pixel, or -1. face: bool."""

    image: np.ndarray
    depth: np.ndarray
    figure: np.ndarray
    face: np.ndarray


def sample_pose(rng: Generator) -> np.ndarray:
    """Mostly everyday poses; now and then an angle is drawn from its whole range."""
    usual = rng.normal(0, USUAL_POSE).clip(-POSE_LIMITS, POSE_LIMITS)
    return np.where(rng.random(3) < (0.3, 0.13, 0.13), rng.uniform(-POSE_LIMITS, POSE_LIMITS), usual)


def sample_torso(pose: np.ndarray, rng: Generator) -> np.ndarray:
    """(3, 3) rotation of a torso that follows the head as far as the neck makes it."""
    neck = (pose * rng.random(3) + rng.normal(0, (8, 5, 3))).clip(-NECK_LIMITS, NECK_LIMITS)
    return rotation_from_pose(*pose) @ rotation_from_pose(*neck).T


def photograph(
    figures: Sequence[Figure], intrinsics: np.ndarray, size: tuple[int, int], rng: Generator, props: Sequence[Mesh] = ()
) -> Photo:
    """The light and the exposure are set for the first figure. `props` belong to nobody."""
    props = [*props, *(mesh for figure in figures for mesh in figure.held)]
    heads = np.array([figure.centre for figure in figures] or [props[0].vertices.mean(0) if props else np.eye(3)[2]])
    upright = rotation_from_pose(0, *rng.normal(0, (9, 4)))
    backdrop = build_backdrop(rng.choice(BACKDROPS, p=[0.15, 0.3, 0.55]), heads, upright, rng)
    lighting = sample_lighting(rng.choice(list(LIGHTS), p=list(LIGHTS.values())), heads[0], -upright[:, 1], rng)
    owned = [(mesh, number) for number, figure in enumerate(figures) for mesh in figure.meshes]
    owned += [(mesh, -1) for mesh in props]
    rendering = render([mesh for mesh, _ in owned], backdrop, lighting, intrinsics, size)
    person = np.array([*(number for _, number in owned), -1])[rendering.mesh]

    infrared = lighting.kind == "infrared"
    radiance = _scatter(rendering, intrinsics[0, 0] / heads[0, 2], infrared, rng)
    behind = (rendering.mesh < 0).astype(np.float32)
    # Real surroundings have lights of their own, and are often out of focus.
    gain = log_uniform(rng, 0.08, 1) if infrared else log_uniform(rng, 0.35, 2.5)
    radiance *= (1 + (gain - 1) * behind)[..., None]
    if rng.random() < 0.3:
        blurred = _blur_within(radiance, behind, min(size) * rng.uniform(0.004, 0.02))
        radiance = np.where(behind[..., None] > 0, blurred, radiance)
    target = rng.uniform(0.22, 0.6) if infrared else 0.32 - 0.23 * (figures[0].identity.tone if figures else 0.6)
    image = develop(radiance, rendering.face & (person == 0), target, infrared, rng)
    return Photo(image, rendering.depth, person, rendering.face)


def _scatter(rendering: Rendering, pixels_per_metre: float, infrared: bool, rng: Generator) -> np.ndarray:
    """Light travels some way inside skin, red farther than blue and near-infrared farthest, which makes it waxy."""
    share = np.full(3, rng.uniform(0.1, 0.7)) if infrared else np.array([0.4, 0.25, 0.18]) * rng.uniform(0, 1.3)
    reach = rng.uniform(0.002, 0.005) if infrared else 0.0022
    spread = _blur_within(rendering.radiance, rendering.softness, reach * pixels_per_metre)
    return mix(rendering.radiance, spread, cv2.merge([rendering.softness * part for part in share.tolist()]))


def _blur_within(radiance: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    weights = cv2.merge([weight] * 3)
    return cv2.GaussianBlur(radiance * weights, (0, 0), sigma) / (cv2.GaussianBlur(weights, (0, 0), sigma) + 1e-6)
