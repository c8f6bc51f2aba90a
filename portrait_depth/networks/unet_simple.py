"""UNet-simple (Khan 2023): a plain U-Net with bilinear upsampling."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from portrait_depth.networks.base import Normalise, PaddedNetwork
from portrait_depth.networks.encoder import PYRAMID, Encoder
from portrait_depth.networks.layers import BoundedDepth, Float32, conv_bn_relu, double

DOWN_WIDTHS = (64, 128, 256, 512, 512)
# For each block on the way up: between its two convolutions, and after them.
UP_WIDTHS = ((512, 256), (256, 128), (128, 64), (64, 64))


def _two_convs(inputs: int, middle: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv_bn_relu(inputs, middle), conv_bn_relu(middle, outputs))


class UNetSimple(PaddedNetwork):
    """`encoder=None` is the paper's own, which starts at random. A named one replaces its four pooled levels."""

    stride = 16

    def __init__(
        self, encoder: str | None = None, max_depth: float = 10.0, start_depth: float | None = None, *, pretrained: bool
    ) -> None:
        super().__init__()
        self.stem = nn.Sequential(Normalise(), _two_convs(3, DOWN_WIDTHS[0], DOWN_WIDTHS[0]))
        self.encoder = None if encoder is None else Encoder(encoder, PYRAMID[:4], pretrained=pretrained)
        self.down = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(2), _two_convs(inputs, outputs, outputs))
            for inputs, outputs in pairwise(() if self.encoder else DOWN_WIDTHS)
        )
        *skips, channels = [DOWN_WIDTHS[0], *self.encoder.channels] if self.encoder else DOWN_WIDTHS
        self.up = nn.ModuleList()
        for skip, (middle, outputs) in zip(reversed(skips), UP_WIDTHS, strict=True):
            self.up.append(_two_convs(channels + skip, middle, outputs))
            channels = outputs
        self.head = Float32(nn.Sequential(nn.Conv2d(channels, 1, 1), BoundedDepth(max_depth, start_depth)))

    def predict(self, image: Tensor) -> Tensor:
        maps = [self.stem(image), *(self.encoder(image) if self.encoder else ())]
        for block in self.down:
            maps.append(block(maps[-1]))
        features = maps.pop()
        for block in self.up:
            features = block(torch.cat([maps.pop(), double(features)], dim=1))
        return self.head(features)
