"""What every depth network shares."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class DepthNetwork(nn.Module):
    """Maps (B, 3, H, W) RGB in [0, 1], of any size, to (B, 1, H, W) float32 depth at the canonical focal length.

    A constructor takes plain values as keywords, and `pretrained`, which is false when a checkpoint is restored.
    """

    #: True where the output is inverse depth up to a scale and a shift, so that it must be aligned before scoring.
    relative: bool = False


class Normalise(nn.Module):
    """Holds an encoder's input statistics as buffers, so that checkpoints and ONNX files carry them."""

    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(1, 3, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        return (image - self.mean) / self.std


class PaddedNetwork(DepthNetwork):
    """Pads the right and bottom to a multiple of `stride`, so that every level of a decoder is exactly half the last."""

    stride = 32

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        padding = (0, -width % self.stride, 0, -height % self.stride)
        return self.predict(functional.pad(image, padding, mode="replicate"))[..., :height, :width]

    def predict(self, image: Tensor) -> Tensor:
        raise NotImplementedError
