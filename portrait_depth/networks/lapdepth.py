"""LapDepth (Song, Lim and Kim 2021): depth rebuilt from five Laplacian levels, each guided by the image's own."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from portrait_depth.networks.base import PaddedNetwork
from portrait_depth.networks.encoder import PYRAMID, Encoder
from portrait_depth.networks.layers import BoundedDepth, Float32, double

CONTEXT = 512
DILATIONS = (3, 6, 12, 18)
# For strides 16 to 1: the channels of the level's features, then of each convolution on the way to its residual.
LEVEL_WIDTHS = ((512, 256, 128, 64, 32), (256, 128, 64), (128, 64), (64,), (64, 32))
# The coarser level's residual, and the three colours of the image's.
GUIDES = 4


class StandardisedConv(nn.Conv2d):
    """Weight standardisation: each filter is used with a mean of 0 and a variance of `gain` squared."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, dilation: int = 1, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False)
        self.gain = gain

    def forward(self, features: Tensor) -> Tensor:
        centred = self.weight - self.weight.mean((1, 2, 3), keepdim=True)
        deviation = (centred.square().mean((1, 2, 3), keepdim=True) + 1e-10).sqrt()
        return self._conv_forward(features, centred * (self.gain / deviation), None)


def _activate(channels: int) -> nn.Sequential:
    groups = next(count for count in range(max(channels // 16, 1), 0, -1) if channels % count == 0)
    return nn.Sequential(nn.GroupNorm(groups, channels), nn.ReLU(inplace=True))


def _block(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(_activate(inputs), StandardisedConv(inputs, outputs, kernel, dilation))


def _to_residual(widths: tuple[int, ...]) -> nn.Sequential:
    # No norm follows the last filter, and at a variance of 1 its sum would start deep in the tanh's flat tails.
    last = StandardisedConv(widths[-1], 1, gain=0.1 / math.sqrt(9 * widths[-1]))
    return nn.Sequential(
        *(_block(*pair) for pair in pairwise(widths)), Float32(nn.Sequential(_activate(widths[-1]), last))
    )


def laplacian_pyramid(image: Tensor, levels: int) -> list[Tensor]:
    """Finest first: what each size holds that the next, half as large, does not."""
    details = []
    for _ in range(levels):
        coarser = functional.avg_pool2d(image, 2)
        details.append(image - double(coarser))
        image = coarser
    return details


class DenseContext(nn.Module):
    """Dense atrous spatial pyramid pooling: each dilated branch reads all those before it."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        growth = CONTEXT // 2
        self.reduce = StandardisedConv(inputs, CONTEXT, 1)
        self.branches = nn.ModuleList(
            nn.Sequential(_block(CONTEXT + index * growth, growth, 1), _block(growth, growth, 3, dilation))
            for index, dilation in enumerate(DILATIONS)
        )
        self.fuse = _block(CONTEXT + len(DILATIONS) * growth, CONTEXT)

    def forward(self, features: Tensor) -> Tensor:
        features = self.reduce(features)
        for branch in self.branches:
            features = torch.cat([features, branch(features)], dim=1)
        return self.fuse(features)


class Level(nn.Module):
    """Doubles the size of the features, and predicts the depth residual at that size. `skip` is 0 at full size."""

    def __init__(self, inputs: int, skip: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        width = widths[0]
        self.activate = _activate(inputs)
        self.up = StandardisedConv(inputs, width if skip else width - GUIDES)
        self.join = _block(width + skip, width - GUIDES, 1) if skip else None
        self.guide = _block(width, width)
        self.residual = _to_residual(widths)

    def forward(self, features: Tensor, skip: Tensor | None, coarser: Tensor, detail: Tensor) -> tuple[Tensor, Tensor]:
        features = self.up(double(self.activate(features)))
        if self.join is not None and skip is not None:
            features = self.join(torch.cat([features, skip], dim=1))
        features = self.guide(torch.cat([features, double(coarser), detail], dim=1))
        return features, torch.tanh(self.residual(features) + 0.1 * detail.mean(1, keepdim=True))


class LapDepth(PaddedNetwork):
    stride = 16

    def __init__(
        self,
        encoder: str = "resnext101",
        max_depth: float = 10.0,
        start_depth: float | None = None,
        *,
        pretrained: bool,
    ) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, PYRAMID[:4], pretrained=pretrained)
        *skips, deepest = self.encoder.channels
        self.context = DenseContext(deepest)
        self.layout = _to_residual(LEVEL_WIDTHS[0])
        self.levels = nn.ModuleList(
            Level(coarser[0], skip, widths)
            for (coarser, widths), skip in zip(pairwise(LEVEL_WIDTHS), [*reversed(skips), 0], strict=True)
        )
        self.bound = BoundedDepth(max_depth, start_depth)

    def predict(self, image: Tensor) -> Tensor:
        *skips, deepest = self.encoder(image)
        details = laplacian_pyramid(self.encoder.normalise(image), len(self.levels))
        features = self.context(deepest)
        logits = residual = self.layout(features)
        for level, skip in zip(self.levels, [*reversed(skips), None], strict=True):
            features, residual = level(features, skip, residual, details.pop())
            logits = double(logits) + residual
        return self.bound(logits)
