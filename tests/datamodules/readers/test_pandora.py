import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from datamodules.readers.pandora import PandoraReader
from portrait_depth.errors import InputError
from portrait_depth.pose import rotation_from_pose
from tests.datamodules.known_scene import rays
from tests.datamodules.readers.layouts import (
    SHIFT,
    TURN,
    assert_same_surface,
    face_middle,
    face_points,
    first_frame,
    records,
    save,
    whole,
)

DISTORTION = [0.9, -0.3, 0, 0, 0.1]


def write_run(root, head, doubly_encoded=False, **calibration):
    run, up = root / "10/10/free_1_ID10", np.diag([1, -1, 1])
    save(run / "RGB/000004_RGB.png", np.dstack([cv2.resize(head.image, (1280, 960)), np.zeros((960, 1280), np.uint8)]))
    depth = head.depth
    if "depth_distortion" in calibration:
        seen = np.dstack(np.indices((480, 640))[::-1]).reshape(-1, 1, 2).astype("f4")
        ideal = cv2.undistortPoints(seen, head.intrinsics, np.array(DISTORTION), P=head.intrinsics)
        depth = cv2.remap(depth, ideal.reshape(480, 640, 2), None, cv2.INTER_NEAREST)
    save(run / "DEPTH/000004_DEPTH.png", whole(depth))
    yaw, roll, pitch = Rotation.from_matrix(up @ rotation_from_pose(*head.pose) @ up).as_euler("YZX", degrees=True)
    pixel = (head.intrinsics @ face_middle(head) / face_middle(head)[2])[:2].tolist()
    angles = {"yaw": yaw, "pitch": pitch, "roll": roll}
    row = {"frame_num": 4, "joints": [[0, 0]] * 3 + [pixel] + [[0, 0]] * 13, "orientation": {"euler": angles}}
    save(run / "data.json", json.dumps({"000004": json.dumps(row)} if doubly_encoded else [row]))
    values = {
        "depth_matrix": head.intrinsics.tolist(),
        "colour_matrix": (head.intrinsics * [[2], [2], [1]]).tolist(),
        "rotation": TURN.tolist(),
        "translation": SHIFT.tolist(),
    }
    return PandoraReader(root, save(root / "calibration.json", json.dumps(values | calibration)))


@pytest.mark.parametrize("variant", [{}, {"doubly_encoded": True, "depth_distortion": DISTORTION}])
def test_a_head_is_registered_with_the_users_calibration(head, tmp_path, variant):
    reader = write_run(tmp_path, head, **variant)
    frame = first_frame(reader)
    assert_same_surface(frame, face_points(head) @ TURN.T + SHIFT, 0.3)
    assert np.allclose(rotation_from_pose(*frame.pose), TURN @ rotation_from_pose(*head.pose))
    assert np.abs(frame.image - head.image.astype(int)).mean() < 5
    assert [(record.subject, record.split) for record in records(reader)] == [("10", "test")]


def test_full_frames_are_refused_without_a_calibration(head, tmp_path):
    write_run(tmp_path, head)
    with pytest.raises(InputError, match=r"not aligned.*data\.calibration"):
        records(PandoraReader(tmp_path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"translation": [-52, 0, 0]}, "another unit"),
        ({"rotation": np.ones((3, 3)).tolist()}, "not a rotation"),
        ({"colour_matrix": [[365, 0, 256], [0, 365, 212], [0, 0, 1]]}, "far from the middle"),
        ({"depth_matrix": [[365, 0, 0], [0, 365, 0], [256, 212, 1]]}, "camera matrix"),
        ({"color_matrix": []}, "expected depth_matrix, colour_matrix"),
    ],
)
def test_a_wrong_calibration_is_refused(head, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        first_frame(write_run(tmp_path, head, **change))


def test_the_cropped_release_gives_a_head_of_the_right_size(head, tmp_path):
    middle = face_middle(head)
    x, y, _ = head.intrinsics @ middle / middle[2]
    step = 0.32 / 100 * head.intrinsics[0, 0] / middle[2]
    crop = np.array([[step, 0, x - 49.5 * step], [0, step, y - 49.5 * step]])
    image, depth = (cv2.warpAffine(a, crop, (100, 100), flags=cv2.WARP_INVERSE_MAP) for a in (head.image, head.depth))
    for folder in ("046", "050", "051"):
        save(tmp_path / f"face_dataset_RGB/{folder}/frame_000002_face_rgb.png", image)
        save(tmp_path / f"face_dataset_16/{folder}/frame_000002_face_depth.png", whole(depth))
        save(tmp_path / f"face_dataset_16/{folder}/angles.txt", "2\t0\t0\t25\n")
    reader = PandoraReader(tmp_path)
    assert [(record.subject, record.split) for record in records(reader)] == [("10", "test")] * 2 + [("11", "")]
    frame = first_frame(reader)
    assert np.allclose(frame.depth, depth, atol=5.1e-4)
    assert frame.intrinsics[0, 0] == pytest.approx(head.intrinsics[0, 0] / step, rel=0.03)
    assert frame.pose == pytest.approx((25, 0, 0))
    assert 0.11 < np.ptp((rays(frame.intrinsics, 100, 100)[..., 0] * frame.depth)[frame.face]) <= 0.15
