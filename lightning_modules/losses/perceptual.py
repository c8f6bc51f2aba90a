"""The distance between a fixed image network's views of the two depth maps."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from lightning_modules.losses.masking import frame_mean, mean
from lightning_modules.losses.term import Comparison, register

STRIDES = (2, 4, 8)


@register("perceptual")
class Perceptual(nn.Module):
    """Mean squared difference of `encoder`'s features, averaged over three strides.

    Both maps are drawn in grey, with two standard deviations of the truth on either side of its mean between black
    and white. Holes are mid-grey in both.
    """

    def __init__(self, encoder: str = "vgg16.tv_in1k", *, pretrained: bool) -> None:
        # timm takes seconds to import, and no other term needs it.
        from portrait_depth.networks.encoder import Encoder

        super().__init__()
        self.encoder = Encoder(encoder, STRIDES, pretrained=pretrained).requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        super().train(mode).encoder.eval()
        return self

    def forward(self, pair: Comparison) -> Tensor:
        centre = frame_mean(pair.target, pair.weight)
        deviation = frame_mean((pair.target - centre).square(), pair.weight).sqrt()
        # The floor keeps a flat wall from being stretched without limit.
        contrast = pair.weight.sign() / (4 * torch.maximum(deviation, centre / 100).clamp_min(1e-6))
        height, width = pair.weight.shape[-2:]
        padding = (0, -width % STRIDES[-1], 0, -height % STRIDES[-1])
        predicted, true = (
            self.encoder(functional.pad((values - centre) * contrast, padding).expand(-1, 3, -1, -1) + 0.5)
            for values in (pair.prediction, pair.target)
        )
        weight = functional.pad(pair.weight, padding)
        distances = [
            mean((first - second).square().mean(1, keepdim=True), functional.avg_pool2d(weight, stride))
            for first, second, stride in zip(predicted, true, STRIDES, strict=True)
        ]
        return torch.stack(distances).mean()
