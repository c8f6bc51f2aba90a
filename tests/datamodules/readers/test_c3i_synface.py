import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from datamodules.readers.c3i_synface import C3iSynFaceReader
from portrait_depth.errors import InputError
from portrait_depth.pose import rotation_from_pose
from tests.datamodules.known_scene import rays
from tests.datamodules.readers.layouts import assert_same_surface, face_middle, face_points, first_frame, records, save

FOLDER = "FaceDepthSynth/male/0007/Complex/Classroom/Happy/CameraTran"


def data_file(camera, point, camera_angles, head_angles):
    angles = "Yaw {:.2f} Pitch {:.2f} Roll {:.2f}".format
    return (
        f"Camera Location: {tuple(camera)}\nHead Point Location: {tuple(point)}\n"
        f"Camera Rotation: {angles(*camera_angles)}\nHead Rotation: {angles(*head_angles)}\n"
    )


def write_frame(root, head, depth, data):
    save(root / FOLDER / "Image00120000.jpg", head.image)
    save(root / FOLDER / "depthExr00120000.exr", np.dstack([np.where(depth > 0, depth, 1e10)] * 3))
    save(root / FOLDER / "depth_0012.png", head.image[..., 0])
    save(root / FOLDER / "data_0012.txt", data)


@pytest.mark.parametrize("holds", ["ray", "z"])
def test_a_head_comes_back_as_z(head, tmp_path, holds):
    # A camera at the origin that looks along +y, with z up.
    to_world = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    yaw, roll, pitch = Rotation.from_matrix(to_world @ rotation_from_pose(*head.pose) @ to_world.T).as_euler(
        "ZYX", True
    )
    eyes = to_world @ (face_middle(head) - (0, 0.025, 0))
    stored = head.depth * (np.linalg.norm(rays(head.intrinsics, 480, 640), axis=-1) if holds == "ray" else 1)
    write_frame(tmp_path, head, stored, data_file((0, 0, 0), eyes.tolist(), (0, 90, 0), (yaw, pitch, roll)))
    frame = first_frame(C3iSynFaceReader(tmp_path, holds, head.intrinsics[0, 0]))
    assert np.allclose(frame.depth, head.depth, atol=1e-6)
    assert frame.pose == pytest.approx(head.pose, abs=0.02)
    assert_same_surface(frame, face_points(head), 0.01)


def test_pose_is_relative_to_the_camera(head, tmp_path):
    # The camera has walked to its right around a head at rest, whose nose then points to the image's left.
    write_frame(tmp_path, head, head.depth, data_file((0.15, -0.26, 1.6), (0, 0, 1.6), (30, 90, 0), (0, 0, 0)))
    frame = first_frame(C3iSynFaceReader(tmp_path))
    assert frame.pose == pytest.approx((30, 0, 0), abs=1e-6)
    assert frame.intrinsics[0, 0] == 400


def test_identity_is_gender_and_number(tmp_path):
    for folder in ("male/0001/Simple/Sad/HeadRot", "female/0001/Simple/Sad/HeadRot", "male/0001/Complex/A/Sad/HeadRot"):
        save(tmp_path / folder / "rgb0000.jpg", "")
        save(tmp_path / folder / "depthExr0000.exr", "")
    assert [record.subject for record in records(C3iSynFaceReader(tmp_path))] == ["female/0001"] + ["male/0001"] * 2


def test_the_normalised_png_never_stands_in_for_the_exr(tmp_path):
    save(tmp_path / FOLDER / "rgb0003.jpg", "")
    save(tmp_path / FOLDER / "depth_0003.png", "")
    with pytest.raises(InputError, match=r"no depthExr0003\.exr.*rescaled"):
        records(C3iSynFaceReader(tmp_path))
