"""Takes the flicker out of a video's depth without smearing it.

A coarse copy of log depth is carried along the optical flow and filtered for position and speed (an alpha-beta
filter), so steady motion has no lag. Only the smooth ratio of that copy to the new frame's is applied: every edge and
detail in the output is the new frame's own.
"""

from dataclasses import replace

import cv2
import numpy as np

from portrait_depth.estimate import Estimate

#: (width, height) of the coarse copy.
GRID = (96, 96)
#: The shares of a surprise that go into depth and into its speed.
DEPTH_GAIN, SPEED_GAIN = 0.2, 0.025
#: A change of log depth or of grey level above these is a new surface, and not noise.
JUMP, NEW_GREY = 0.06, 25
#: The logarithm of the most that a depth is ever changed.
MOST_CORRECTION = 0.03


class Steadier:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._pixels = np.dstack(np.meshgrid(*map(np.arange, GRID))).astype(np.float32)
        # Grey level, log depth and its speed.
        self._state: np.ndarray | None = None

    def steady(self, estimate: Estimate) -> Estimate:
        """Call with each frame's estimate, in order."""
        shrunk = cv2.cvtColor(cv2.resize(estimate.image, (2 * GRID[0], 2 * GRID[1])), cv2.COLOR_RGB2GRAY)
        depth = cv2.resize(estimate.values, GRID)
        correction = self._correction(cv2.resize(shrunk, GRID), np.log(np.where(depth > 0, depth, np.nan)))
        ratio = cv2.resize(np.exp(correction), estimate.values.shape[::-1])
        faces = estimate.faces and [
            replace(face, distance=face.distance * cv2.getRectSubPix(ratio, (1, 1), (face.x, face.y)).item())
            for face in estimate.faces
        ]
        return replace(estimate, values=np.multiply(estimate.values, ratio, out=ratio), faces=faces)

    def _correction(self, grey: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        correction = speed = np.zeros_like(fresh)
        if self._state is not None:
            flow = self._flow.calc(grey, self._state[..., 0].astype(np.uint8), None)  # type: ignore[call-overload]
            carried = cv2.remap(self._state, self._pixels + flow, None, cv2.INTER_LINEAR)
            old_grey, old_depth, old_speed = cv2.split(carried)
            surprise = fresh - (old_depth + old_speed)
            same = (np.abs(surprise) < JUMP) & (np.abs(old_grey - grey) < NEW_GREY)
            # Pixels with no past take their neighbours' values, and a whole new scene is left as it is.
            sums = cv2.merge([np.where(same, values, 0) for values in (surprise, old_speed, np.float32(1))])
            surprise, speed, weight = cv2.split(cv2.GaussianBlur(sums, (9, 9), 2))
            weight = np.maximum(weight, 0.05)
            surprise = surprise / weight
            speed = speed / weight + SPEED_GAIN * surprise
            correction = np.clip((DEPTH_GAIN - 1) * surprise, -MOST_CORRECTION, MOST_CORRECTION)
        self._state = cv2.merge([grey.astype(np.float32), fresh + correction, speed])
        return correction
