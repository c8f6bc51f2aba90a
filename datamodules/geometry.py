"""Resampling that keeps image, depth, face, intrinsics and pose in agreement."""

from dataclasses import replace

import cv2
import numpy as np

from portrait_depth.camera import resize_matrix
from portrait_depth.frame import Frame
from portrait_depth.pose import pose_from_rotation, rotation_from_pose

#: Depth that spans more pixel widths than this within 3x3 pixels is taken for a silhouette.
STEEPEST_SURFACE = 4.0
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def shrink(frame: Frame, short_side: int) -> Frame:
    """The frame with its shorter side reduced to `short_side` pixels, if it is longer."""
    height, width = frame.depth.shape
    scale = short_side / min(height, width)
    if scale >= 1:
        return frame
    size = (round(height * scale), round(width * scale))
    matrix = resize_matrix((height, width), size)
    return replace(
        frame,
        image=cv2.resize(frame.image, size[::-1], interpolation=cv2.INTER_AREA),
        depth=_warp_depth(frame, matrix, size),
        face=_warp_face(frame, matrix, size),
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
    to_rays = turn @ np.diag([-1.0 if flip else 1.0, 1.0, 1.0]) @ np.linalg.inv(frame.intrinsics)
    intrinsics = np.diag([frame.intrinsics[0, 0] * scale, frame.intrinsics[1, 1] * scale, 1.0])
    intrinsics[:2, 2] = (np.array(size[::-1]) - 1) / 2 - (intrinsics @ to_rays @ (*centre, 1))[:2]
    matrix = intrinsics @ to_rays

    pose = frame.pose
    if pose is not None and flip:
        pose = (-pose[0], pose[1], -pose[2])
    if pose is not None and roll:
        pose = pose_from_rotation(turn @ rotation_from_pose(*pose))

    whole_pixels = scale == 1 and not roll and np.abs(matrix - matrix.round()).max() < 1e-6
    return replace(
        frame,
        image=_warp(frame.image, matrix, size, cv2.INTER_NEAREST) if whole_pixels else _warp_image(frame, matrix, size),
        depth=_warp(frame.depth, matrix, size, cv2.INTER_NEAREST) if whole_pixels else _warp_depth(frame, matrix, size),
        face=_warp_face(frame, matrix, size),
        intrinsics=intrinsics,
        pose=pose,
    )


def _warp(
    values: np.ndarray, matrix: np.ndarray, size: tuple[int, int], interpolation: int, border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    return cv2.warpAffine(values, matrix[:2], size[::-1], flags=interpolation, borderMode=border)


def _warp_image(frame: Frame, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Bilinear, without darkening the pixels at the frame's edge."""
    covered = _warp(np.ones(frame.depth.shape, np.uint8), matrix, size, cv2.INTER_NEAREST)
    image = _warp(frame.image, matrix, size, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    return cv2.bitwise_and(image, image, mask=covered)


def _warp_face(frame: Frame, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray | None:
    return None if frame.face is None else _warp(frame.face.astype(np.uint8), matrix, size, cv2.INTER_NEAREST) > 0


def _warp_depth(frame: Frame, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Bilinear on a surface, where the nearest pixel would leave steps, and nearest beside a hole or a silhouette."""
    depth = frame.depth
    near, far = cv2.erode(depth, _NEIGHBOURS), cv2.dilate(depth, _NEIGHBOURS)
    surface = far < near * np.float32(1 + STEEPEST_SURFACE / frame.intrinsics[0, 0])
    return np.where(
        _warp(surface.view(np.uint8), matrix, size, cv2.INTER_NEAREST),
        _warp(depth, matrix, size, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE),
        _warp(depth, matrix, size, cv2.INTER_NEAREST),
    )
