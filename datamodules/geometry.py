"""Resampling that keeps a frame's images, depth, face, intrinsics and pose in agreement."""

from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np

from portrait_depth.camera import resize_matrix
from portrait_depth.frame import Frame
from portrait_depth.pose import pose_from_rotation, rotation_from_pose

#: In widths of a pixel, the depth that a surface can span within 3x3 pixels, and how unevenly about the middle one.
STEEPEST_SURFACE, SHARPEST_STEP = 12.0, 3.0
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Warp(Protocol):
    """Resamples an array. Nearest gives 0 outside it; bilinear repeats its edge, so that nothing blends with that 0."""

    def __call__(self, values: np.ndarray, bilinear: bool = False) -> np.ndarray: ...


def affine_warp(matrix: np.ndarray, size: tuple[int, int]) -> Warp:
    """matrix: (3, 3), from the source's pixels to those of a result of (height, width) `size`."""
    return lambda values, bilinear=False: cv2.warpAffine(values, matrix[:2], size[::-1], None, *_modes(bilinear))


def mapped_warp(sources: np.ndarray) -> Warp:
    """sources: (H, W, 2) float32, the (x, y) in the source of each pixel of the result."""
    x, y = cv2.split(sources)
    return lambda values, bilinear=False: cv2.remap(values, x, y, _modes(bilinear)[0], None, _modes(bilinear)[1])


def warp_depth(depth: np.ndarray, focal: float, warp: Warp) -> np.ndarray:
    """Bilinear on a surface, where the nearest pixel would leave steps, and nearest beside a hole or a silhouette."""
    near, far = cv2.erode(depth, _NEIGHBOURS), cv2.dilate(depth, _NEIGHBOURS)
    pixel = near / np.float32(focal)
    surface = (far - near < STEEPEST_SURFACE * pixel) & (np.abs(far + near - 2 * depth) < SHARPEST_STEP * pixel)
    return np.where(warp_mask(surface, warp), warp(depth, bilinear=True), warp(depth))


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
    warp = affine_warp(matrix, image.shape[:2])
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
    turn = rotation_from_pose(0, 0, roll) if roll else np.eye(3)
    axes = turn * (-1 if flip else 1, 1, 1)
    to_rays = axes @ np.linalg.inv(frame.intrinsics)
    intrinsics = np.diag([frame.intrinsics[0, 0] * scale, frame.intrinsics[1, 1] * scale, 1.0])
    intrinsics[:2, 2] = (np.array(size[::-1]) - 1) / 2 - (intrinsics @ to_rays @ (*centre, 1))[:2]
    matrix = intrinsics @ to_rays

    pose = frame.pose
    if pose is not None and flip:
        pose = (-pose[0], pose[1], -pose[2])
    if pose is not None and roll:
        pose = pose_from_rotation(turn @ rotation_from_pose(*pose))

    warp = affine_warp(matrix, size)
    images = [frame.image, *frame.views.values()]
    if scale == 1 and not roll and np.abs(matrix - matrix.round()).max() < 1e-6:
        images, depth = [warp(image) for image in images], warp(frame.depth)
    else:
        covered = warp(np.ones(frame.depth.shape, np.uint8))
        images = [cv2.copyTo(warp(image, bilinear=True), covered) for image in images]
        depth = warp_depth(frame.depth, frame.intrinsics[0, 0], warp)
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
