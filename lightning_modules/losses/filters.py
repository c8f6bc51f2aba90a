"""Unpadded image filters, as sums of shifted views: on a CPU, one-channel convolutions are several times slower."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from lightning_modules.losses.masking import shifts


class _AxisFilter(torch.autograd.Function):
    """Autograd would allocate a whole map for the gradient of every view."""

    @staticmethod
    def forward(context: Any, values: Tensor, taps: Sequence[float], axis: int) -> Tensor:
        context.shape, context.taps, context.axis = values.shape, taps, axis
        first, *others = shifts(values, len(taps), axis)
        total = first * taps[0]
        for tap, view in zip(taps[1:], others, strict=True):
            if tap:
                total.add_(view, alpha=tap)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        total = gradients[0].new_zeros(context.shape)
        for tap, view in zip(context.taps, shifts(total, len(context.taps), context.axis), strict=True):
            if tap:
                view.add_(gradients[0], alpha=tap)
        return total, None, None


def separable(values: Tensor, down: Sequence[float], across: Sequence[float]) -> Tensor:
    """(..., H - len(down) + 1, W - len(across) + 1)."""
    return _AxisFilter.apply(_AxisFilter.apply(values, down, -2), across, -1)


def sobel(values: Tensor) -> tuple[Tensor, Tensor]:
    """Slopes per pixel along x and along y, each (..., H - 2, W - 2)."""
    smooth, slope = (0.25, 0.5, 0.25), (-0.5, 0.0, 0.5)
    return separable(values, smooth, slope), separable(values, slope, smooth)
