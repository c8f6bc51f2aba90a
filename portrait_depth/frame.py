"""One RGB-D frame as NumPy arrays: what readers and the generator give."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    """
    image: (H, W, 3) uint8 RGB.
    depth: (H, W) float32 z-depth in metres; 0 where missing.
    intrinsics: (3, 3) in pixels, with pixel centres at integers.
    face: (H, W) bool, or None where the dataset marks no face.
    pose: yaw, pitch and roll in degrees (see `portrait_depth.pose`), or None where it is not recorded.
    """

    image: np.ndarray
    depth: np.ndarray
    intrinsics: np.ndarray
    name: str
    subject: str
    face: np.ndarray | None = None
    pose: tuple[float, float, float] | None = None
