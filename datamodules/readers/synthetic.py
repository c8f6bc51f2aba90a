"""The built-in generator as a dataset."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from datamodules.readers.base import Reader
from datamodules.settings import whole_number
from datamodules.synthetic.generator import GeneratorSettings, generator_fingerprint, render_frame, subject_name
from datamodules.tree import Tree
from portrait_depth.frame import Frame, Record


@dataclass(frozen=True)
class SyntheticReader(Reader):
    """`frames` is not part of the cache's key, so asking for more renders only the new ones."""

    settings: GeneratorSettings
    frames: int = field(repr=False)
    fingerprint: str = field(default_factory=generator_fingerprint)

    generated = True

    def __post_init__(self) -> None:
        whole_number("frames", self.frames)

    def list_frames(self, tree: Tree) -> Iterator[Record]:
        return (Record(f"{index:06d}", subject=subject_name(self.settings, index)) for index in range(self.frames))

    def read(self, record: Record) -> Frame:
        return replace(render_frame(self.settings, int(record.name)), name=record.name)
