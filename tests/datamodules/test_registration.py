import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from datamodules.registration import Rig, register
from tests.datamodules.known_scene import BALL, WALL, inner, scene, trace


@pytest.mark.parametrize("zoom", [0.9, 2.9])
def test_registered_depth_is_what_the_other_camera_would_measure(zoom):
    frame, size = scene(180, 240), (round(150 * zoom), round(180 * zoom))
    colour = np.array([[336 * zoom, 0, size[1] / 2], [0, 336 * zoom, size[0] / 2], [0, 0, 1]])
    rotation, shift = Rotation.from_rotvec([0.02, -0.01, 0.03]).as_matrix(), np.array([-0.05, 0.005, -0.013])
    depth, face = register(frame.depth, frame.face, Rig(frame.intrinsics, colour, rotation, shift), size)

    wall = rotation @ WALL
    truth, on_ball = trace(colour, *size, rotation @ BALL + shift, wall / (1 + wall @ shift))
    # No pinholes, and no wall showing through the ball.
    error = np.abs(depth - truth)[inner(on_ball, round(6 * zoom))]
    assert error.max() < 1e-3 and np.median(error) < 5e-5
    assert np.abs(depth - truth)[inner(~on_ball, round(2 * zoom)) & (depth > 0)].max() < 1e-3
    assert face.sum() == pytest.approx(on_ball.sum(), rel=0.03)
    # The strip of wall that the ball hid from the depth camera stays unknown.
    assert 0.02 < (depth == 0).mean() < 0.08


def test_a_frame_without_depth_stays_so():
    frame = scene()
    rig = Rig(frame.intrinsics, frame.intrinsics, np.eye(3), np.zeros(3))
    assert not register(np.zeros_like(frame.depth), None, rig, (60, 80))[0].any()
