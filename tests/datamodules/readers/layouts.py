"""What the tests of the readers share. Files are written without the project's own writers."""

import cv2
import numpy as np
import OpenEXR
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from datamodules.checks import survey_frame
from datamodules.tree import Tree
from tests.datamodules.known_scene import inner, rays

# From a depth camera to a colour camera, in metres.
TURN, SHIFT = Rotation.from_rotvec([-0.015, 0.009, -0.004]).as_matrix(), np.array([-0.024, 0.006, -0.013])


def save(path, content):
    """Text, bytes or an array, with a stray file beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for stray in ("Thumbs.db", f"._{path.name}"):
        (path.parent / stray).write_text("stray")
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    elif path.suffix == ".exr":
        OpenEXR.File({}, {"RGB" if content.ndim == 3 else "Y": np.ascontiguousarray(content, "f4")}).write(str(path))
    else:
        cv2.imwrite(str(path), content[..., [2, 1, 0, 3][: content.shape[2]]] if content.ndim == 3 else content)
    return path


def table(rows):
    return "".join(" ".join(map(str, row)) + " \n" for row in np.atleast_2d(rows).tolist())


def whole(depth, per_metre=1000):
    return np.rint(depth * per_metre).astype(np.uint16)


def records(reader):
    return reader.list_frames(Tree())


def first_frame(reader):
    record = records(reader)[0]
    frame = reader.read(record)
    survey_frame(reader, record, frame, 0)
    return frame


def face_points(head):
    return (rays(head.intrinsics, *head.depth.shape) * head.depth[..., None])[inner(head.face, 4)]


def face_middle(head):
    return np.median(face_points(head), axis=0)


def assert_same_surface(frame, points, millimetres):
    """The frame's depth passes through the points, and its face region holds most of them and little else."""
    x, y, _ = (points / points[:, 2:] @ frame.intrinsics.T).T
    error = np.abs(map_coordinates(frame.depth, [y, x], order=1) - points[:, 2]) * 1000
    assert np.median(error) < millimetres and np.percentile(error, 90) < 4 * millimetres
    assert map_coordinates(frame.face, [y, x], order=0).mean() > 0.7
    assert np.ptp(frame.depth[frame.face & (frame.depth > 0)]) < 0.17
