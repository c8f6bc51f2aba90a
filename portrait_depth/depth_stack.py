"""A video's depth as one (frames, H, W) float32 NPY file, written and read a frame at a time."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np


class DepthStack:
    """`file` is empty, and open for writing and reading. After each frame it is a whole NPY file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._start, self._size, self._count = file, 0, (0, 0), 0

    def __len__(self) -> int:
        return self._count

    def append(self, depth: np.ndarray) -> None:
        if not self._count:
            self._size = depth.shape
            self._write_header(0)
        self._seek(self._count)
        self._file.write(np.ascontiguousarray(depth, dtype="<f4").data)
        self._write_header(self._count + 1)
        self._count += 1

    def frames(self, step: int = 1) -> Iterator[np.ndarray]:
        for index in range(0, self._count, step):
            self._seek(index)
            yield np.fromfile(self._file, "<f4", self._size[0] * self._size[1]).reshape(self._size)

    def _seek(self, index: int) -> None:
        self._file.seek(self._start + index * self._size[0] * self._size[1] * 4)

    def _write_header(self, count: int) -> None:
        """NumPy pads a header so that the first axis can grow in place."""
        self._file.seek(0)
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, *self._size)}
        np.lib.format.write_array_header_1_0(self._file, header)
        self._start = self._file.tell()
