"""BTS, "From Big to Small" (Lee et al. 2019): dense atrous pyramid pooling, then local planar guidance."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from portrait_depth.networks.base import PaddedNetwork
from portrait_depth.networks.encoder import PYRAMID, Encoder
from portrait_depth.networks.layers import Float32, depth_head

DILATIONS = (3, 6, 12, 18, 24)
STEEPEST_PLANE = math.pi / 3


def _conv_elu(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.ELU())


def _upconv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Upsample(scale_factor=2), _conv_elu(inputs, outputs))


def _funnel(widths: list[int], outputs: int) -> nn.Sequential:
    """1x1 convolutions through `widths` to `outputs` float32 values in (0, 1)."""
    last = Float32(nn.Conv2d(widths[-1], outputs, 1, bias=False))
    return nn.Sequential(*(_conv_elu(*pair, kernel=1) for pair in pairwise(widths)), last, nn.Sigmoid())


def planar_patches(planes: Tensor, size: int) -> Tensor:
    """(B, 3, h, w) tilt, azimuth and distance, each in (0, 1), to (B, 1, size h, size w) depth as a share of the most.

    Each plane is cut by the rays of its own patch: depth = n4 / (n1 u + n2 v + n3), with u and v within +-0.5.
    """
    tilt, azimuth, distance = planes[:, :1] * STEEPEST_PLANE, planes[:, 1:2] * 2 * math.pi, planes[:, 2:]
    offsets = (torch.arange(size, device=planes.device) + 0.5) / size - 0.5
    v, u = (grid.reshape(-1, 1, 1) for grid in torch.meshgrid(offsets, offsets, indexing="ij"))
    facing = tilt.sin() * (azimuth.cos() * u + azimuth.sin() * v) + tilt.cos()
    # A steep plane is edge-on to a corner ray of a large patch, where the published quotient has a pole.
    return functional.pixel_shuffle(distance / facing.clamp_min(0.05), size)


class Merge(nn.Module):
    """Doubles the size, and joins it with other maps. Gives the joined maps and their convolution."""

    def __init__(self, inputs: int, others: int, outputs: int) -> None:
        super().__init__()
        self.up = nn.Sequential(_upconv(inputs, outputs), nn.BatchNorm2d(outputs))
        self.conv = _conv_elu(outputs + others, outputs)

    def forward(self, features: Tensor, *others: Tensor) -> tuple[Tensor, Tensor]:
        joined = torch.cat([self.up(features), *others], dim=1)
        return joined, self.conv(joined)


class DenseAtrous(nn.Module):
    """Each dilated branch after the first reads the joined skip and all the branches before it."""

    def __init__(self, joined: int, channels: int) -> None:
        super().__init__()
        growth = channels // 2
        self.norm = nn.BatchNorm2d(channels)
        self.branches = nn.ModuleList()
        for index, dilation in enumerate(DILATIONS):
            inputs = joined + index * growth if index else channels
            self.branches.append(
                nn.Sequential(
                    nn.BatchNorm2d(inputs) if index else nn.Identity(),
                    nn.ReLU(),
                    nn.Conv2d(inputs, channels, 1, bias=False),
                    nn.BatchNorm2d(channels),
                    nn.ReLU(),
                    nn.Conv2d(channels, growth, 3, padding=dilation, dilation=dilation, bias=False),
                )
            )
        self.fuse = _conv_elu(channels + len(DILATIONS) * growth, growth)

    def forward(self, joined: Tensor, features: Tensor) -> Tensor:
        features = self.norm(features)
        contexts: list[Tensor] = []
        for branch in self.branches:
            contexts.append(branch(torch.cat([joined, *contexts], dim=1) if contexts else features))
        return self.fuse(torch.cat([features, *contexts], dim=1))


class BTS(PaddedNetwork):
    def __init__(
        self,
        encoder: str = "densenet161",
        max_depth: float = 10.0,
        start_depth: float | None = None,
        *,
        pretrained: bool,
    ) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, PYRAMID, pretrained=pretrained)
        skip2, skip4, skip8, skip16, deepest = self.encoder.channels
        self.merge16 = Merge(deepest, skip16, 512)
        self.merge8 = Merge(512, skip8, 256)
        self.context = DenseAtrous(256 + skip8, 256)
        self.planes8 = _funnel([128, 128, 64, 32, 16, 8], 3)
        self.merge4 = Merge(128, skip4 + 1, 128)
        self.planes4 = _funnel([128, 64, 32, 16, 8], 3)
        self.merge2 = Merge(128, skip2 + 1, 64)
        self.planes2 = _funnel([64, 32, 16, 8], 3)
        self.up1 = _upconv(64, 32)
        self.pixels = _funnel([32, 16, 8], 1)
        self.fuse = _conv_elu(32 + 4, 32)
        self.head = depth_head(32, max_depth, start_depth)

    def predict(self, image: Tensor) -> Tensor:
        skip2, skip4, skip8, skip16, deepest = self.encoder(image)
        _, features = self.merge16(deepest, skip16)
        features = self.context(*self.merge8(features, skip8))
        guide8 = planar_patches(self.planes8(features), 8)
        _, features = self.merge4(features, skip4, guide8[..., ::4, ::4])
        guide4 = planar_patches(self.planes4(features), 4)
        _, features = self.merge2(features, skip2, guide4[..., ::2, ::2])
        guide2 = planar_patches(self.planes2(features), 2)
        features = self.up1(features)
        return self.head(self.fuse(torch.cat([features, self.pixels(features), guide2, guide4, guide8], dim=1)))
