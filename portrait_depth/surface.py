"""A depth map as points and triangles, with nothing stretched across a silhouette."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from portrait_depth.camera import pinhole, pixel_rays
from portrait_depth.estimate import Estimate
from portrait_depth.people import OUTLINE
from portrait_depth.pictures import present

#: A network blurs a step in depth into a ramp. A surface turned further than this from the camera is taken for one.
STEEPEST = math.tan(math.radians(76))
#: Pieces smaller than this share of the surface are crumbs of such ramps.
SMALLEST_PIECE = 0.0005
#: Metres. The margin is rounded up to whole pixels of a close view.
RIM = 1.3 * OUTLINE
#: A larger photo is thinned: its extra pixels are only interpolated.
MOST_POINTS = 500_000


@dataclass(frozen=True)
class Surface:
    """points: (N, 3) metres in the camera's frame. pixels: (N, 2) x and y. triangles: (M, 3), facing the camera."""

    points: np.ndarray
    pixels: np.ndarray
    triangles: np.ndarray


def without_rim(estimate: Estimate) -> np.ndarray:
    """Its depth, less the margin that is kept around a face: there the photo shows the background."""
    depth = estimate.depth
    if estimate.face is None or estimate.person is None:
        return depth
    to_face, to_background = (
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3) / estimate.intrinsics[0, 0].item()
        for mask in (~estimate.face, estimate.person)
    )
    margin = RIM / depth
    return np.where(~estimate.face & (to_face < margin) & (to_background < margin), np.nan, depth)


def without_streaks(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """(H, W) metres, NaN on both sides of every step."""
    known = present(depth)
    padded = np.pad(np.log(np.where(known, depth, np.nan)), 1, mode="edge")
    across, down = np.abs(np.diff(padded[1:-1], axis=1)), np.abs(np.diff(padded[:, 1:-1], axis=0))
    across, down = np.fmax(across[:, 1:], across[:, :-1]), np.fmax(down[1:], down[:-1])
    smooth = known & (np.hypot(across * intrinsics[0, 0], down * intrinsics[1, 1]) < STEEPEST)
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(smooth.view(np.uint8), connectivity=4)
    large = statistics[:, cv2.CC_STAT_AREA] >= SMALLEST_PIECE * known.sum()
    return np.where(smooth & large[pieces], depth, np.nan)


def thinned(depth: np.ndarray, intrinsics: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Every step-th row and column, without streaks; the intrinsics of those; and the step."""
    step = max(math.ceil(math.sqrt(present(depth).sum() / MOST_POINTS)), 1)
    camera = pinhole(1 / step, 1 / step, 0, 0) @ intrinsics
    return without_streaks(depth[::step, ::step], camera), camera, step


def surface_of(depth: np.ndarray, intrinsics: np.ndarray) -> Surface:
    depth, camera, step = thinned(depth, intrinsics)
    kept = present(depth)
    number = np.where(kept, np.cumsum(kept).reshape(kept.shape) - 1, -1)
    top_left, top_right, low_left, low_right = number[:-1, :-1], number[:-1, 1:], number[1:, :-1], number[1:, 1:]
    halves = np.stack([top_left, low_left, top_right, top_right, low_left, low_right], axis=-1).reshape(-1, 3)
    points = pixel_rays(camera, *depth.shape)[kept] * depth[kept][:, None]
    return Surface(points, np.argwhere(kept)[:, ::-1] * step, halves[(halves >= 0).all(axis=1)])
