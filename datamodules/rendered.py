"""`data=synthetic`: heads from the built-in generator."""

from typing import Any

from datamodules.base import DepthDataModule
from datamodules.readers.synthetic import SyntheticReader
from datamodules.synthetic.generator import GeneratorSettings


class SyntheticDataModule(DepthDataModule):
    """`frames` and `subjects` count all three splits. `generator_seed` picks the people; the training seed does not."""

    def __init__(
        self, *, frames: int, subjects: int, height: int, width: int, framing: str, generator_seed: int, **loading: Any
    ) -> None:
        settings = GeneratorSettings(generator_seed, height, width, framing, subjects)
        super().__init__({"synthetic": SyntheticReader(settings, frames)}, **loading)
