"""EURECOM KinectFaceDB (Min et al. 2014)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from datamodules.face_regions import face_within
from datamodules.readers.public import PublicReader, read_numbers
from datamodules.settings import positive
from datamodules.tree import Tree
from portrait_depth.camera import pinhole
from portrait_depth.errors import InputError
from portrait_depth.frame import Frame, Record
from portrait_depth.images import read_image

SENSOR_SIZE = np.array([640, 480])
#: The six landmarks reach only the pupils, the mouth's corners and the chin.
LANDMARKS_TO_FACE = 1.4


@dataclass(frozen=True)
class EurecomReader(PublicReader):
    """focal_px: the default is the one that the dataset's own 3D files use."""

    focal_px: float = 575.816

    title = "EURECOM KinectFaceDB"
    expected = "NNNN/s1/ and s2/ with RGB/rgb_*.bmp and Depth/DepthKinect/depth_*.txt"
    source = "http://rgb-d.eurecom.fr, on application"

    def __post_init__(self) -> None:
        positive("data.focal_px", self.focal_px)

    def find(self, tree: Tree) -> Iterator[Record]:
        paths = {name.lower(): folder / name for folder, files in tree.walk(self.root) for name in files}
        for image in paths.values():
            if found := re.fullmatch(r"rgb_((\d{4})_s\d_[a-z]+)\.bmp", image.name, re.IGNORECASE):
                stem = found[1].lower()
                depth = paths.get(f"depth_{stem}.txt", image.parents[1] / f"Depth/DepthKinect/depth_{found[1]}.txt")
                yield Record(found[1], str(image), str(depth), str(paths.get(f"rgb_{stem}_points.txt", "")), found[2])

    def read(self, record: Record) -> Frame:
        image, rows = read_image(record.image), read_numbers(record.depth, "lines of x, y and depth", columns=3)
        # The colour image is a window of the sensor's frame, and the text has the whole frame's coordinates.
        if rows[:, :2].min() < 0 or (rows[:, :2] > SENSOR_SIZE).any():
            raise InputError(f"{record.depth}: has coordinates outside the sensor's 640x480 frame")
        corner = rows[:, :2].min(axis=0)
        x, y = (rows[:, :2] - corner).astype(int).T
        depth = np.zeros((y.max() + 1, x.max() + 1), np.float32)
        if len(rows) != depth.size:
            raise InputError(f"{record.depth}: has {len(rows)} lines for a window of {depth.size} pixels")
        depth[y, x] = rows[:, 2].clip(0, 65535) / 1000
        face = None
        if record.face:
            face = face_within(depth, read_numbers(record.face, "lines of x and y", columns=2), LANDMARKS_TO_FACE)
        intrinsics = pinhole(self.focal_px, self.focal_px, *(SENSOR_SIZE / 2 - corner))
        return Frame(image, depth, intrinsics, record.name, record.subject, face)
