"""A face region for datasets that record only landmarks or where the head is."""

import cv2
import numpy as np

from portrait_depth.camera import pixel_rays

#: Metres from the middle of a face (just behind the nose) to its side, to its brow or chin, and fore and aft.
FACE_RADII = np.array([0.075, 0.095, 0.075])
#: Metres either side of a face's median depth, past which a pixel inside its outline is background or an occluder.
FACE_THICKNESS = 0.08


def face_around(depth: np.ndarray, intrinsics: np.ndarray, middle: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """(H, W) bool: the surface inside a face-sized ellipsoid that turns with the head.

    middle: (3,) metres, in the camera's axes. rotation: (3, 3) head pose.
    """
    face = (depth > 0) & (np.abs(depth - np.float32(middle[2])) < FACE_RADII.max())
    points = pixel_rays(intrinsics, *depth.shape)[face] * depth[face, None]
    face[face] = np.square((points - middle) @ rotation / FACE_RADII).sum(axis=1) < 1
    return face


def face_behind(depth: np.ndarray, intrinsics: np.ndarray, pixel: np.ndarray) -> np.ndarray | None:
    """As `face_around`, for an upright face whose middle is seen at the (x, y) `pixel`. None without depth there."""
    x, y = np.rint(pixel).astype(int)
    patch = depth[max(y - 3, 0) : max(y + 4, 0), max(x - 3, 0) : max(x + 4, 0)]
    if not patch.any():
        return None
    middle = np.linalg.solve(intrinsics, (x, y, 1)) * (np.median(patch[patch > 0]) + 0.03)
    return face_around(depth, intrinsics, middle, np.eye(3))


def face_within(depth: np.ndarray, landmarks: np.ndarray, widen: float = 1.0) -> np.ndarray:
    """(H, W) bool: the surface inside the hull of (N, 2) landmarks, widened by a factor about its middle."""
    middle = (landmarks.min(axis=0) + landmarks.max(axis=0)) / 2
    corners = np.rint(middle + (landmarks - middle) * widen).clip(-(2**15), 2**15).astype(np.int32)
    outline = cv2.fillConvexPoly(np.zeros(depth.shape, np.uint8), cv2.convexHull(corners), 1)
    face = (outline > 0) & (depth > 0)
    return face & (np.abs(depth - np.median(depth[face])) < FACE_THICKNESS) if face.any() else face
