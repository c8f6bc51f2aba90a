"""Terms that compare each pixel with its own truth. Below, e = prediction - target."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lightning_modules.losses.masking import mean
from lightning_modules.losses.term import Comparison, check_range, register


@register("l1")
class L1(nn.Module):
    def forward(self, pair: Comparison) -> Tensor:
        return mean(pair.error.abs(), pair.weight)


@register("l2")
class L2(nn.Module):
    def forward(self, pair: Comparison) -> Tensor:
        return mean(pair.error.square(), pair.weight)


@register("huber")
class Huber(nn.Module):
    """e^2 / 2c up to c = `threshold`, and |e| - c / 2 beyond."""

    def __init__(self, threshold: float = 0.01) -> None:
        super().__init__()
        check_range("threshold", threshold, 0)
        self.threshold = threshold

    def forward(self, pair: Comparison) -> Tensor:
        return mean(
            functional.smooth_l1_loss(pair.prediction, pair.target, reduction="none", beta=self.threshold), pair.weight
        )


@register("berhu")
class BerHu(nn.Module):
    """|e| up to c, and (e^2 + c^2) / 2c beyond, where c is `fraction` of the batch's largest |e|."""

    def __init__(self, fraction: float = 0.2) -> None:
        super().__init__()
        check_range("fraction", fraction, 0, 1, above=True)
        self.fraction = fraction

    def forward(self, pair: Comparison) -> Tensor:
        error = pair.error.abs()
        knee = (self.fraction * error.detach().max()).clamp_min(1e-6)
        return mean(torch.where(error <= knee, error, (error.square() + knee.square()) / (2 * knee)), pair.weight)
