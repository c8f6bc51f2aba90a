"""Resampling that keeps a frame's images, depth, face, intrinsics and pose in agreement."""

import math
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np

from portrait_depth.camera import centred_pinhole, pixel_rays, resize_matrix
from portrait_depth.close_view import CloseView
from portrait_depth.frame import Frame
from portrait_depth.pose import pose_from_rotation, rotation_from_pose

#: In widths of a pixel, the depth that a surface can span within 3x3 pixels, and how unevenly about the middle one.
STEEPEST_SURFACE, SHARPEST_STEP = 12.0, 3.0
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Warp(Protocol):
    """Resamples an array. Nearest gives 0 outside it; bilinear repeats its edge, so that nothing blends with that 0."""

    def __call__(self, values: np.ndarray, bilinear: bool = False) -> np.ndarray: ...


def projective_warp(matrix: np.ndarray, size: tuple[int, int]) -> Warp:
    """matrix: (3, 3), from the source's pixels to those of a result of (height, width) `size`."""
    if matrix[2, :2].any():
        return lambda values, bilinear=False: cv2.warpPerspective(values, matrix, size[::-1], None, *_modes(bilinear))
    return lambda values, bilinear=False: cv2.warpAffine(values, matrix[:2], size[::-1], None, *_modes(bilinear))


def mapped_warp(sources: np.ndarray) -> Warp:
    """sources: (H, W, 2) float32, the (x, y) in the source of each pixel of the result."""
    x, y = cv2.split(sources)
    return lambda values, bilinear=False: cv2.remap(values, x, y, _modes(bilinear)[0], None, _modes(bilinear)[1])


def warp_depth(depth: np.ndarray, focal: float, warp: Warp) -> np.ndarray:
    """Bilinear on a surface, where the nearest pixel would leave steps, and nearest beside a hole or a silhouette."""
    nearest, near, far = map(warp, (depth, cv2.erode(depth, _NEIGHBOURS), cv2.dilate(depth, _NEIGHBOURS)))
    pixel = near / np.float32(focal)
    surface = (far - near < STEEPEST_SURFACE * pixel) & (np.abs(far + near - 2 * nearest) < SHARPEST_STEP * pixel)
    return np.where(surface, warp(depth, bilinear=True), nearest)


def warp_mask(mask: np.ndarray, warp: Warp) -> np.ndarray:
    return warp(mask.astype(np.uint8)).view(bool)


def shrink_image(image: np.ndarray, short_side: int) -> tuple[np.ndarray, np.ndarray]:
    """The image with its shorter side reduced to `short_side` if it is longer, and the (3, 3) map of its pixels."""
    height, width = image.shape[:2]
    scale = short_side / min(height, width)
    if scale >= 1:
        return image, np.eye(3)
    size = (round(height * scale), round(width * scale))
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA), resize_matrix((height, width), size)


def shrink(frame: Frame, short_side: int) -> Frame:
    """The frame with its shorter side reduced to `short_side` pixels, if it is longer."""
    if min(frame.depth.shape) <= short_side:
        return frame
    image, matrix = shrink_image(frame.image, short_side)
    warp = projective_warp(matrix, image.shape[:2])
    return replace(
        frame,
        image=image,
        views={name: shrink_image(other, short_side)[0] for name, other in frame.views.items()},
        depth=warp_depth(frame.depth, frame.intrinsics[0, 0], warp),
        face=None if frame.face is None else warp_mask(frame.face, warp),
        intrinsics=matrix @ frame.intrinsics,
    )


def view(
    frame: Frame, size: tuple[int, int], centre: np.ndarray, scale: float, roll: float = 0.0, flip: bool = False
) -> Frame:
    """The frame as a camera at the same place would see it. What the frame does not cover is black, without depth.

    size: (height, width) of the result.
    centre: the (x, y) pixel that lands in the middle of the result.
    roll: degrees that the picture turns clockwise, after any flip. A turn about the optical axis keeps every z.
    """
    axes = _flip_and_roll(flip, roll)
    intrinsics = np.diag([frame.intrinsics[0, 0] * scale, frame.intrinsics[1, 1] * scale, 1.0])
    middle = intrinsics @ axes @ np.linalg.solve(frame.intrinsics, (*centre, 1))
    intrinsics[:2, 2] = (np.array(size[::-1]) - 1) / 2 - middle[:2]
    return _reshoot(frame, axes, intrinsics, size)


def close_up(frame: Frame, size: tuple[int, int], close: CloseView, roll: float = 0.0, flip: bool = False) -> Frame:
    """As `view`, through a camera turned towards a face. `close` spans the shorter side of `size`."""
    focal = close.intrinsics[0, 0]
    # Bilinear sampling alone would alias where the face has more pixels than the result.
    frame = shrink(frame, max(1, math.ceil(min(frame.depth.shape) * focal / frame.intrinsics[0, 0])))
    return _reshoot(frame, _flip_and_roll(flip, roll) @ close.rotation.T, centred_pinhole(focal, *size), size)


def _flip_and_roll(flip: bool, roll: float) -> np.ndarray:
    return (rotation_from_pose(0, 0, roll) if roll else np.eye(3)) * (-1 if flip else 1, 1, 1)


def _reshoot(frame: Frame, axes: np.ndarray, intrinsics: np.ndarray, size: tuple[int, int]) -> Frame:
    """axes: (3, 3) rotation, which may also mirror, from the frame's camera to a new one at the same place."""
    matrix = intrinsics @ axes @ np.linalg.inv(frame.intrinsics)
    warp = projective_warp(matrix, size)
    images = [frame.image, *frame.views.values()]
    if np.abs(np.abs(matrix[:, :2]) - np.eye(3, 2)).max() + np.abs(matrix - matrix.round()).max() < 1e-9:
        # Whole pixels are moved or mirrored, so nothing is interpolated.
        images, depth = [warp(image) for image in images], warp(frame.depth)
    else:
        covered = warp(np.ones(frame.depth.shape, np.uint8))
        images = [cv2.copyTo(warp(image, bilinear=True), covered) for image in images]
        depth = warp_depth(frame.depth, frame.intrinsics[0, 0], warp)
    if axes[2, :2].any():
        old_over_new = pixel_rays(intrinsics, *size) @ axes[:, 2].astype(np.float32)
        depth = np.divide(depth, old_over_new, out=np.zeros_like(depth), where=old_over_new > 0)

    pose = frame.pose
    mirror = np.array([-1 if np.linalg.det(axes) < 0 else 1, 1, 1])
    if pose is not None:
        pose = (pose[0] * mirror[0], pose[1], pose[2] * mirror[0])
        if not np.array_equal(turn := axes * mirror, np.eye(3)):
            pose = pose_from_rotation(turn @ rotation_from_pose(*pose))
    return replace(
        frame,
        image=images[0],
        views=dict(zip(frame.views, images[1:], strict=True)),
        depth=depth,
        face=None if frame.face is None else warp_mask(frame.face, warp),
        intrinsics=intrinsics,
        pose=pose,
        stereo_offset=frame.stereo_offset and tuple((axes @ frame.stereo_offset).tolist()),
    )


def _modes(bilinear: bool) -> tuple[int, int]:
    return (cv2.INTER_LINEAR, cv2.BORDER_REPLICATE) if bilinear else (cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
