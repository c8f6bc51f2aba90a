"""One RGB-D frame: as NumPy arrays, and as an entry in a list of files."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from portrait_depth.camera import pinhole


@dataclass(frozen=True)
class Frame:
    """
    image: (H, W, 3) uint8 RGB.
    depth: (H, W) float32 z-depth in metres; 0 where missing.
    intrinsics: (3, 3) in pixels, with pixel centres at integers.
    face: (H, W) bool, or None where the dataset marks no face.
    pose: yaw, pitch and roll in degrees (see `portrait_depth.pose`), or None where it is not recorded.
    views: images like `image`, with the same intrinsics, under the names "previous", "next" and "stereo".
    stereo_offset: metres, where the stereo view's camera is in this one's axes. The two look the same way.
    """

    image: np.ndarray
    depth: np.ndarray
    intrinsics: np.ndarray
    name: str
    subject: str
    face: np.ndarray | None = None
    pose: tuple[float, float, float] | None = None
    views: dict[str, np.ndarray] = field(default_factory=dict)
    stereo_offset: tuple[float, float, float] | None = None


class Record(NamedTuple):
    """Where a frame is stored, and what is known of it without opening a file. Empty means not stated.

    image, depth, face: file paths.
    split: "train", "val" or "test".
    intrinsics: fx, fy, cx, cy in pixels; cx and cy are None for a centred camera.
    detail: numbers whose meaning the dataset's reader knows.
    """

    name: str
    image: str = ""
    depth: str = ""
    face: str = ""
    subject: str = ""
    split: str = ""
    intrinsics: tuple[float, float, float | None, float | None] | None = None
    pose: tuple[float, float, float] | None = None
    detail: tuple[float, ...] = ()

    def camera(self, height: int, width: int) -> np.ndarray | None:
        """(3, 3) intrinsics for an image of this size, where they are stated."""
        if self.intrinsics is None:
            return None
        fx, fy, cx, cy = self.intrinsics
        return pinhole(fx, fy, (width - 1) / 2 if cx is None else cx, (height - 1) / 2 if cy is None else cy)
