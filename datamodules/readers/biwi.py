"""Biwi Kinect Head Pose (Fanelli et al., IJCV 2013)."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from datamodules.face_regions import face_around
from datamodules.readers.public import PublicReader, read_numbers
from datamodules.registration import Rig, register
from datamodules.tree import Tree
from portrait_depth.errors import InputError
from portrait_depth.files import check_size, read_bytes, reading
from portrait_depth.frame import Frame, Record
from portrait_depth.images import read_image, read_mask
from portrait_depth.pose import pose_from_rotation

#: The second recordings of four people, and their first.
SAME_PERSON = {"15": "03", "18": "05", "21": "02", "22": "07"}
#: POSEidon's split (Borghi et al. 2017).
TEST_PEOPLE = ("11", "12")
MASKS = "head_pose_masks"
#: Metres from the recorded head centre to the middle of the face, in the head's axes.
FACE_FROM_CENTRE = np.array([0.0, -0.005, -0.045])


@dataclass(frozen=True)
class BiwiReader(PublicReader):
    """Depth and pose are given in the colour camera."""

    title = "Biwi Kinect Head Pose"
    expected = "folders 01 to 24 with frame_NNNNN_rgb.png, frame_NNNNN_depth.bin, rgb.cal and depth.cal"
    source = "https://www.kaggle.com/datasets/kmader/biwi-kinect-head-pose-database"

    def find(self, tree: Tree) -> Iterator[Record]:
        folders = [*tree.walk(self.root)]
        beside = [*tree.walk(self.root.parent / MASKS)]
        masks = {
            (folder.name, name): str(folder / name)
            for folder, files in (*folders, *beside)
            for name in files
            if name.endswith("_depth_mask.png")
        }
        for folder, files in folders:
            person = SAME_PERSON.get(folder.name, folder.name)
            for name in files if re.fullmatch(r"\d\d", folder.name) else ():
                if found := re.fullmatch(r"(frame_\d+)_rgb\.png", name):
                    yield Record(
                        f"{folder.name}/{found[1]}",
                        f"{folder}/{name}",
                        f"{folder}/{found[1]}_depth.bin",
                        masks.get((folder.name, f"{found[1]}_depth_mask.png"), ""),
                        subject=person,
                        split="test" if person in TEST_PEOPLE else "",
                    )

    def files(self, record: Record) -> Iterable[str]:
        return *super().files(record), *_companions(record)

    def read(self, record: Record) -> Frame:
        colour_file, depth_file, pose_file = _companions(record)
        colour, sensor = (read_numbers(path, "a Biwi calibration", 27)[:, 0] for path in (colour_file, depth_file))
        rig = Rig(sensor[:9].reshape(3, 3), colour[:9].reshape(3, 3), colour[13:22].reshape(3, 3), colour[22:25] / 1000)
        rig.check(Path(colour_file).parent)
        image, depth = read_image(record.image), read_run_lengths(record.depth)
        face = read_mask(record.face) if record.face else None
        if face is not None and face.shape != depth.shape:
            raise InputError(f"{record.face} and {record.depth} differ in size")
        depth, face = register(depth, face, rig, image.shape[:2])
        pose = None
        if Path(pose_file).exists():
            head = read_numbers(pose_file, "a Biwi pose", 12, columns=3)
            rotation = rig.rotation @ head[:3]
            with reading(pose_file, "a Biwi pose"):
                pose = pose_from_rotation(rotation)
            if face is None:
                middle = rig.to_colour(head[3] / 1000) + rotation @ FACE_FROM_CENTRE
                face = face_around(depth, rig.colour_intrinsics, middle, rotation)
        return Frame(image, depth, rig.colour_intrinsics, record.name, record.subject, face, pose)


def read_run_lengths(path: str | Path) -> np.ndarray:
    """(H, W) float32 metres. After width and height come runs: a count to skip, a count to fill, and their int16 mm."""
    content = read_bytes(path)
    with reading(path, "Biwi depth"):
        width, height = struct.unpack_from("<ii", content)
        check_size(path, height, width)
        depth = np.zeros(height * width, np.int16)
        offset, pixel = 8, 0
        while pixel < len(depth):
            empty, stored = struct.unpack_from("<ii", content, offset)
            if min(empty, stored) < 0 or not 0 < empty + stored <= len(depth) - pixel:
                raise ValueError(f"a run of {empty} and {stored} pixels does not fit the frame")
            pixel += empty + stored
            depth[pixel - stored : pixel] = np.frombuffer(content, "<i2", stored, offset + 8)
            offset += 8 + 2 * stored
        return np.maximum(depth, 0).reshape(height, width) / np.float32(1000)


def _companions(record: Record) -> tuple[str, str, str]:
    folder = record.image.rpartition("/")[0]
    return f"{folder}/rgb.cal", f"{folder}/depth.cal", record.image.removesuffix("rgb.png") + "pose.txt"
