"""What the readers of public datasets share."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from datamodules.readers.base import Reader
from datamodules.tree import Tree
from portrait_depth.errors import InputError
from portrait_depth.files import read_text, reading
from portrait_depth.frame import Frame, Record


@dataclass(frozen=True)
class PublicReader(Reader):
    """Finds the dataset's files by their names anywhere under `root`, so extra folders and stray files do no harm."""

    root: Path

    title: ClassVar[str]
    expected: ClassVar[str]
    source: ClassVar[str]

    @abstractmethod
    def find(self, tree: Tree) -> Iterable[Record]:
        """Records named without the folders above the dataset's own, so that a second copy of a frame is known."""

    def list_frames(self, tree: Tree) -> list[Record]:
        records: dict[str, Record] = {}
        for record in self.find(tree):
            records.setdefault(record.name, record)
        if not records:
            raise self.missing(f"no {self.title} frames there" if self.root.exists() else "no such folder")
        return list(records.values())

    def missing(self, cause: str) -> InputError:
        return InputError(f"{self.root}: {cause}; expected {self.expected}. Get {self.title} from {self.source}")


def read_numbers(path: str | Path, kind: str, count: int | None = None, columns: int = 1) -> np.ndarray:
    """(N, columns) finite numbers from a file that holds nothing else, `count` of them in all if that is given."""
    with reading(path, kind):
        numbers = np.array(read_text(path).split(), float)
        if not len(numbers) or len(numbers) != (count or len(numbers)) or not np.isfinite(numbers).all():
            raise ValueError(f"expected {count or 'some'} finite numbers, found {np.isfinite(numbers).sum()}")
        return numbers.reshape(-1, columns)


def scored_within(frame: Frame, window: tuple[slice, slice], farthest: float) -> Frame:
    """The frame with depth only inside the window's rows and columns, and up to `farthest` metres."""
    depth = np.zeros_like(frame.depth)
    depth[window] = np.where(frame.depth[window] <= farthest, frame.depth[window], 0)
    return replace(frame, depth=depth)
