"""Small layers that several decoders share."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from portrait_depth.errors import InputError

# Metres. Keeps the logarithm and the inverse of a saturated output finite.
NEAREST_DEPTH = 1e-3


def double(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")


def conv_bn_relu(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def resize(features: Tensor, height: int, width: int) -> Tensor:
    return functional.interpolate(features, (height, width), mode="bilinear")


class Float32(nn.Module):
    """Runs `layer` outside autocast: bf16 steps are 3.9 mm at arm's length."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return self.layer(features.float())


class BoundedDepth(nn.Module):
    """Logits to metres, max_depth * sigmoid, shifted so that a zero logit gives `start_depth` (None: no shift)."""

    def __init__(self, max_depth: float, start_depth: float | None) -> None:
        super().__init__()
        start = max_depth / 2 if start_depth is None else start_depth
        if not 0 < start < max_depth:
            raise InputError(f"start_depth ({start_depth}) must lie between 0 and max_depth ({max_depth}), in metres")
        self.max_depth = max_depth
        self.shift = math.log(start / (max_depth - start))

    def forward(self, logits: Tensor) -> Tensor:
        return (self.max_depth * torch.sigmoid(logits + self.shift)).clamp_min(NEAREST_DEPTH)


def depth_head(channels: int, max_depth: float, start_depth: float | None) -> Float32:
    return Float32(nn.Sequential(nn.Conv2d(channels, 1, 3, padding=1), BoundedDepth(max_depth, start_depth)))
