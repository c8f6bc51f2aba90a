"""DenseDepth (Alhashim and Wonka 2018): a plain decoder that stops at half resolution."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from portrait_depth.errors import InputError
from portrait_depth.networks.base import PaddedNetwork
from portrait_depth.networks.encoder import PYRAMID, Encoder
from portrait_depth.networks.layers import BoundedDepth, Float32, double


class SkipDecoder(PaddedNetwork):
    """A 1x1 convolution to `widths[0]`, then for each skip: enlarge to it, concatenate, and two 3x3 convolutions."""

    def __init__(self, encoder: Encoder, widths: Sequence[int], max_depth: float, start_depth: float | None) -> None:
        super().__init__()
        self.encoder = encoder
        *skips, deepest = encoder.channels
        self.bottleneck = nn.Conv2d(deepest, widths[0], 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(inputs + skip, outputs, 3, padding=1),
                nn.LeakyReLU(0.2, inplace=True),
                nn.Conv2d(outputs, outputs, 3, padding=1),
                nn.LeakyReLU(0.2, inplace=True),
            )
            for inputs, skip, outputs in zip(widths[:-1], reversed(skips), widths[1:], strict=True)
        )
        self.head = Float32(nn.Conv2d(widths[-1], 1, 3, padding=1))
        self.bound = BoundedDepth(max_depth, start_depth)

    def predict(self, image: Tensor) -> Tensor:
        *skips, features = self.encoder(image)
        features = self.bottleneck(features)
        for block, skip, stride in zip(self.blocks, skips[::-1], self.encoder.strides[-2::-1], strict=True):
            features = block(torch.cat([features if stride == PYRAMID[-1] else double(features), skip], dim=1))
        # With no normalisation, one large step can throw the output far enough to leave a bare sigmoid with no slope.
        # Through asinh, near inverse depth is linear in the output, as it is in the paper.
        return double(self.bound(self.head(features).asinh()))


class DenseDepth(SkipDecoder):
    """The decoder starts at `width` times the encoder's last channels, and halves them in each of four blocks."""

    def __init__(
        self,
        encoder: str = "densenet169",
        max_depth: float = 10.0,
        start_depth: float | None = None,
        width: float = 1.0,
        *,
        pretrained: bool,
    ) -> None:
        pyramid = Encoder(encoder, PYRAMID, pretrained=pretrained)
        widths = [int(pyramid.channels[-1] * width) // 2**block for block in range(5)]
        if widths[-1] < 1:
            raise InputError(f"width {width} leaves the decoder of '{encoder}' with no channels")
        super().__init__(pyramid, widths, max_depth, start_depth)
