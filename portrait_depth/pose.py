"""Head pose in Biwi's convention: R = Rx(-pitch) Ry(yaw) Rz(roll), in degrees, in the camera's axes.

At zero the head faces the camera. Positive yaw turns the nose to the image's left, positive pitch lifts it, and
positive roll tilts the head clockwise in the image. A horizontal flip negates yaw and roll.
"""

import numpy as np
from scipy.spatial.transform import Rotation


def rotation_from_pose(yaw: float, pitch: float, roll: float) -> np.ndarray:
    return Rotation.from_euler("XYZ", [-pitch, yaw, roll], degrees=True).as_matrix()


def pose_from_rotation(rotation: np.ndarray) -> tuple[float, float, float]:
    about_x, yaw, roll = Rotation.from_matrix(rotation).as_euler("XYZ", degrees=True)
    return float(yaw), float(-about_x), float(roll)
