"""A virtual camera turned towards a face. A cut-out rectangle would show an off-centre face tilted and stretched."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from portrait_depth.camera import centred_pinhole, turn_towards

#: Metres that a close view spans at the face.
CLOSE_SPAN = 0.26


@dataclass(frozen=True)
class CloseView:
    """rotation: (3, 3), whose columns are the view's axes in the photo's camera frame. side: pixels."""

    rotation: np.ndarray
    intrinsics: np.ndarray
    side: int

    @classmethod
    def of(cls, point: np.ndarray, side: int, span: float = CLOSE_SPAN) -> "CloseView":
        """`point` (3,) is the middle of the face, in metres in the photo's camera frame."""
        return cls(turn_towards(point), centred_pinhole(float(np.linalg.norm(point)) * side / span, side, side), side)

    @cached_property
    def to_rays(self) -> np.ndarray:
        """(3, 3): from the view's pixels (x, y, 1) to rays in the photo's frame, whose z in the view is 1."""
        return self.rotation @ np.linalg.inv(self.intrinsics)

    def depth_ratio(self) -> np.ndarray:
        """(side, side) float32: each pixel's z in the photo's camera over its z in the view."""
        across, down, constant = self.to_rays[2].astype(np.float32)
        steps = np.arange(self.side, dtype=np.float32)
        return steps * across + (steps * down + constant)[:, None]
