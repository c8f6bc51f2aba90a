"""The generator of pix2pix (Isola et al. 2017): eight levels of 4x4 convolutions, down and up."""

import torch
from torch import Tensor, nn

from portrait_depth.errors import InputError
from portrait_depth.networks.base import Normalise, PaddedNetwork
from portrait_depth.networks.encoder import PYRAMID, Encoder
from portrait_depth.networks.layers import BoundedDepth, Float32

MULTIPLES = (1, 2, 4, 8, 8, 8, 8, 8)
DROPOUT_LEVELS = (4, 5, 6)


def _norm(channels: int) -> nn.GroupNorm:
    # The paper normalises each image alone. Groups of channels let that work where a map is one pixel.
    return nn.GroupNorm(channels // 8, channels)


def _halve(inputs: int, outputs: int, *, normed: bool) -> nn.Sequential:
    """Rounds an odd size up, so that the innermost levels need no multiple of 256."""
    return nn.Sequential(
        nn.ZeroPad2d((1, 2, 1, 2)),
        nn.Conv2d(inputs, outputs, 4, stride=2, bias=not normed),
        _norm(outputs) if normed else nn.Identity(),
        nn.LeakyReLU(0.2),
    )


class Pix2Pix(PaddedNetwork):
    """`encoder=None` is the paper's own, which starts at random. A named one replaces its first five levels."""

    def __init__(
        self,
        encoder: str | None = None,
        max_depth: float = 10.0,
        start_depth: float | None = None,
        width: int = 64,
        *,
        pretrained: bool,
    ) -> None:
        super().__init__()
        if not isinstance(width, int) or width < 8 or width % 8:
            raise InputError(f"width must be a positive multiple of 8, not {width}")
        self.normalise = Normalise()
        self.encoder = None if encoder is None else Encoder(encoder, PYRAMID, pretrained=pretrained)
        widths = [width * multiple for multiple in MULTIPLES]
        channels = list(self.encoder.channels) if self.encoder else []
        self.down = nn.ModuleList()
        for level in range(len(channels), len(widths)):
            self.down.append(_halve(channels[-1] if level else 3, widths[level], normed=0 < level < len(widths) - 1))
            channels.append(widths[level])
        inputs = channels.pop()
        self.up = nn.ModuleList()
        for level, skip in reversed(list(enumerate(channels))):
            self.up.append(
                nn.Sequential(
                    nn.ConvTranspose2d(inputs, widths[level], 4, stride=2, padding=1, bias=False),
                    _norm(widths[level]),
                    nn.Dropout(0.5 if level in DROPOUT_LEVELS else 0.0),
                    nn.ReLU(),
                )
            )
            inputs = widths[level] + skip
        last = nn.ConvTranspose2d(inputs, 1, 4, stride=2, padding=1)
        # Torch scales a transposed convolution's start by its outputs, which is far too wide for a single one.
        nn.init.normal_(last.weight, std=0.002)
        self.head = Float32(nn.Sequential(last, BoundedDepth(max_depth, start_depth)))

    def predict(self, image: Tensor) -> Tensor:
        maps = self.encoder(image) if self.encoder else []
        for block in self.down:
            maps.append(block(maps[-1] if maps else self.normalise(image)))
        features = maps.pop()
        for block, skip in zip(self.up, reversed(maps), strict=True):
            features = torch.cat([block(features)[..., : skip.shape[-2], : skip.shape[-1]], skip], dim=1)
        return self.head(features)
