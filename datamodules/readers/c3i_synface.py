"""C3I-SynFace (Basak et al.), the thesis's training set."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from datamodules.face_regions import face_around
from datamodules.readers.public import PublicReader
from datamodules.settings import one_of, positive
from datamodules.tree import Tree
from portrait_depth.camera import centred_pinhole, pixel_rays
from portrait_depth.depth_files import read_depth
from portrait_depth.errors import InputError
from portrait_depth.files import read_text, reading
from portrait_depth.frame import Frame, Record
from portrait_depth.images import read_image
from portrait_depth.pose import pose_from_rotation

# The camera motions may append a second number to a name.
FILE = re.compile(r"(?:(?:rgb|image)(\d{4})(?:\d{4})?\.jpe?g|depthexr(\d{4})(?:\d{4})?\.exr)", re.IGNORECASE)
PERSON = re.compile(r".*/((?:fe)?male/\d+)(/.*)", re.IGNORECASE)
PLAIN_FAR_CLIP, ROOM_FAR_CLIP = 3.0, 15.0
#: The axes of the camera that faces a head at rest, as columns in Blender's world, where z is up.
FRONTAL = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
#: Metres from the point between the eyes, in the head's axes, to a typical top of the neck and middle of the face.
PIVOT_FROM_EYES, FACE_FROM_EYES = np.array([0, 0.06, 0.08]), np.array([0, 0.025, 0.015])


@dataclass(frozen=True)
class C3iSynFaceReader(PublicReader):
    """
    exr_holds: "ray" for distance from the camera, or "z".
    focal_px: for an image 640 pixels wide.
    """

    exr_holds: str = "ray"
    focal_px: float = 400.0

    title = "C3I-SynFace"
    expected = "male/ or female/, then NNNN/.../<motion>/ with rgbNNNN.jpg or imageNNNN.jpg and depthExrNNNN.exr"
    source = "its authors, through https://github.com/shubhajitbasak/blenderDataGeneration"

    def __post_init__(self) -> None:
        one_of("data.exr_holds", self.exr_holds, ("ray", "z"))
        positive("data.focal_px", self.focal_px)

    def find(self, tree: Tree) -> Iterator[Record]:
        for folder, files in tree.walk(self.root):
            if not (person := PERSON.fullmatch(folder.as_posix())):
                continue
            images, depths = {}, {}
            for found in filter(None, map(FILE.fullmatch, files)):
                if found[1]:
                    images[found[1]] = found[0]
                else:
                    depths[found[2]] = found[0]
            subject = person[1].lower()
            for number, image in images.items():
                if number not in depths:
                    raise InputError(
                        f"{folder / image} has no depthExr{number}.exr; the PNG depth is rescaled for each image, "
                        "so it cannot stand in"
                    )
                name = f"{subject}{person[2]}/{number}"
                yield Record(name, f"{folder}/{image}", f"{folder}/{depths[number]}", subject=subject)

    def files(self, record: Record) -> Iterable[str]:
        return *super().files(record), _pose_file(record)

    def read(self, record: Record) -> Frame:
        image, depth = read_image(record.image), read_depth(record.depth, scale=1)
        height, width = depth.shape
        intrinsics = centred_pinhole(self.focal_px * width / 640, height, width)
        depth[depth >= (PLAIN_FAR_CLIP if "/simple/" in record.name.lower() else ROOM_FAR_CLIP)] = 0
        if self.exr_holds == "ray":
            depth /= np.linalg.norm(pixel_rays(intrinsics, height, width), axis=-1)
        face = pose = None
        if Path(_pose_file(record)).exists():
            rotation, middle = _head_in_camera(_pose_file(record))
            face, pose = face_around(depth, intrinsics, middle, rotation), pose_from_rotation(rotation)
        return Frame(image, depth, intrinsics, record.name, record.subject, face, pose)


def _pose_file(record: Record) -> str:
    return f"{record.image.rpartition('/')[0]}/data_{record.name[-4:]}.txt"


def _head_in_camera(path: str) -> tuple[np.ndarray, np.ndarray]:
    """The head's (3, 3) rotation and the (3,) middle of its face, from a file that gives both in the world's axes."""
    with reading(path, "a C3I-SynFace data file"):
        values = {}
        for line in filter(str.strip, read_text(path).splitlines()):
            key, _, text = line.partition(":")
            values[key.strip()] = np.array(re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text), float).reshape(3)
        camera, head = (
            Rotation.from_euler("ZYX", values[key][[0, 2, 1]], degrees=True).as_matrix()
            for key in ("Camera Rotation", "Head Rotation")
        )
        # Blender's camera looks along its -z, with y up.
        camera, head = camera * (1, -1, -1), head @ FRONTAL
        # The head point is usually where the eyes are at rest, and they swing about the neck.
        swung = values["Head Point Location"] + (FRONTAL - head) @ PIVOT_FROM_EYES
        middle = values.get("Head Point Current Location", swung) + head @ FACE_FROM_EYES
        return camera.T @ head, camera.T @ (middle - values["Camera Location"])
