import cv2
import numpy as np
import pytest

from datamodules.geometry import view
from datamodules.readers.eurecom import EurecomReader
from portrait_depth.errors import InputError
from tests.datamodules.readers.layouts import (
    assert_same_surface,
    face_middle,
    face_points,
    first_frame,
    records,
    save,
    whole,
)


def write_frame(root, image, millimetres, session="s1", state="Neutral"):
    folder, stem = root / "EURECOM/EURECOM/0001" / session, f"0001_{session}_{state}"
    save(folder / f"RGB/rgb_{stem}.bmp", image)
    save(folder / f"Depth/DepthBMP/depth_{stem}.bmp", image)
    lines = (f"{x + 192}\t{y + 74}\t{depth}\t\r\n" for (y, x), depth in np.ndenumerate(millimetres))
    return save(folder / f"Depth/DepthKinect/depth_{stem}.txt", "".join(lines))


def test_a_head_comes_back_with_the_windows_camera(head, tmp_path):
    # The 256x256 window of a 640x480 camera whose centre is (320, 240).
    scale = 0.3
    window = view(head, (256, 256), head.intrinsics[:2, 2] + np.array([-0.5, -38.5]) / scale, scale)
    write_frame(tmp_path, window.image, whole(window.depth))
    x, y, width, height = cv2.boundingRect(window.face.astype(np.uint8))
    marks = np.array([(0.2, 0.3), (0.8, 0.3), (0.5, 0.5), (0.3, 0.75), (0.7, 0.75), (0.5, 1)]) * (width, height) + (
        x,
        y,
    )
    text = "".join(f"{x:.0f}\t{y:.0f}\n" for x, y in marks)
    save(tmp_path / "EURECOM/EURECOM/0001/s1/Mark/MarkRGB/rgb_0001_s1_Neutral_Points.txt", text)
    frame = first_frame(EurecomReader(tmp_path, window.intrinsics[0, 0]))
    assert np.array_equal(frame.image, window.image)
    points = face_points(head)
    assert_same_surface(frame, points[np.linalg.norm(points - face_middle(head), axis=1) < 0.06], 0.5)


def test_the_published_check_value_and_sessions_as_one_person(tmp_path):
    depth = np.full((256, 256), 1280)
    depth[146, 126] = 693
    for session in ("s1", "s2"):
        path = write_frame(tmp_path, np.zeros((256, 256, 3), np.uint8), depth, session, "LeftProfile")
    reader = EurecomReader(tmp_path)
    frame = first_frame(reader)
    point = np.linalg.solve(frame.intrinsics, (126, 146, 1)) * frame.depth[146, 126] * (1000, -1000, -1000)
    assert point == pytest.approx((-2.40701, 24.0702, -693), abs=1e-3)
    assert frame.face is None
    assert [record.subject for record in records(reader)] == ["0001", "0001"]
    path.write_text("\n".join(path.read_text().splitlines()[:-3]))
    with pytest.raises(InputError, match="65533 lines"):
        reader.read(records(reader)[1])
