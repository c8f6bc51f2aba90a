"""SynthHuman (Microsoft, ICCV 2025)."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from datamodules.readers.public import PublicReader, read_numbers
from datamodules.settings import one_of
from datamodules.tree import Tree
from portrait_depth.depth_files import read_depth
from portrait_depth.errors import InputError
from portrait_depth.frame import Frame, Record
from portrait_depth.images import read_image

#: The samples after these show the whole or the upper body.
FACES = 98_040
#: Metres behind the nearest part of the person that count as the face, in a face sample.
FACE_DEPTH = 0.1


@dataclass(frozen=True)
class SynthHumanReader(PublicReader):
    """subset: "faces" or "all"."""

    subset: str = "faces"

    title = "SynthHuman"
    expected = f"rgb_N.png, alpha_N.png, depth_N.exr and cam_N.txt (N below {FACES}, unless data.subset=all)"
    source = "https://microsoft.github.io/DAViD"

    def __post_init__(self) -> None:
        one_of("data.subset", self.subset, ("faces", "all"))

    def find(self, tree: Tree) -> Iterator[Record]:
        tree.notes.append("identities are not recorded, so each sample counts as a subject of its own.")
        pattern = re.compile(r"rgb_(\d+)\.png")
        for folder, files in tree.walk(self.root):
            for number in (found[1] for found in map(pattern.fullmatch, files) if found):
                if self.subset == "all" or int(number) < FACES:
                    yield Record(number, f"{folder}/rgb_{number}.png", f"{folder}/depth_{number}.exr", subject=number)

    def files(self, record: Record) -> Iterable[str]:
        return *super().files(record), *_companions(record)

    def read(self, record: Record) -> Frame:
        alpha, camera = _companions(record)
        depth, person = read_depth(record.depth, scale=100), read_image(alpha)[..., 0] > 127
        if person.shape != depth.shape:
            raise InputError(f"{alpha} and {record.depth} differ in size")
        depth[~person] = 0
        face = None
        if int(record.name) < FACES and depth.any():
            face = (depth > 0) & (depth < np.percentile(depth[depth > 0], 1) + FACE_DEPTH)
        intrinsics = read_numbers(camera, "a 3x3 camera matrix", 9, columns=3)
        return Frame(read_image(record.image), depth, intrinsics, record.name, record.subject, face)


def _companions(record: Record) -> tuple[str, str]:
    folder = record.image.rpartition("/")[0]
    return f"{folder}/alpha_{record.name}.png", f"{folder}/cam_{record.name}.txt"
