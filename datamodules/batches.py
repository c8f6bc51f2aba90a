"""From frames to tensors."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.utils.data import Dataset

from datamodules.frames import Frames
from datamodules.samplers import Draw
from portrait_depth.frame import Frame
from portrait_depth.sample import Batch

Transform = Callable[[Frame, np.random.Generator], Frame]


def collate(frames: Sequence[Frame]) -> Batch:
    """Frames of one size as a batch."""
    depth = np.stack([frame.depth for frame in frames])[:, None]
    valid = depth > 0
    face = np.stack([np.zeros(frame.depth.shape, bool) if frame.face is None else frame.face for frame in frames])
    image = np.stack([frame.image for frame in frames]).transpose(0, 3, 1, 2)
    return Batch(
        image=torch.from_numpy(np.ascontiguousarray(image) / np.float32(255)),
        depth=torch.from_numpy(depth),
        valid=torch.from_numpy(valid),
        face=torch.from_numpy(face[:, None] & valid),
        intrinsics=torch.from_numpy(np.array([frame.intrinsics for frame in frames], np.float32)),
        pose=torch.from_numpy(np.array([frame.pose or (np.nan,) * 3 for frame in frames], np.float32)),
        name=[frame.name for frame in frames],
        subject=[frame.subject for frame in frames],
    )


class Batches(Dataset):
    """Indexed by what a sampler yields. Without a transform, frames are as their dataset's protocol scores them."""

    def __init__(self, datasets: Sequence[Frames], transform: Transform | None = None) -> None:
        self.datasets = datasets
        self.transform = transform

    def __getitem__(self, draws: list[Draw]) -> Batch:
        return collate([self._frame(draw) for draw in draws])

    def _frame(self, draw: Draw) -> Frame:
        frames = self.datasets[draw.dataset]
        if self.transform is None:
            return frames.reader.for_scoring(frames[draw.position])
        return self.transform(frames[draw.position], np.random.default_rng(draw.seed))
