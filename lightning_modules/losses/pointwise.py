"""Terms that compare each pixel with its own truth."""

from torch import Tensor, nn

from lightning_modules.losses.masking import frame_mean, mean, over_frames, root
from lightning_modules.losses.term import Comparison, register


@register("l1")
class L1(nn.Module):
    def forward(self, pair: Comparison) -> Tensor:
        return mean(pair.error.abs(), pair.weight)


@register("silog")
class SILog(nn.Module):
    """scale * sqrt(mean(d^2) - variance_focus * mean(d)^2), d = log(prediction / truth)."""

    def __init__(self, variance_focus: float = 0.95, scale: float = 1.0, per_image: bool = False) -> None:
        super().__init__()
        self.variance_focus, self.scale, self.per_image = variance_focus, scale, per_image

    def forward(self, pair: Comparison) -> Tensor:
        average, error = frame_mean if self.per_image else mean, pair.log_error
        offset = average(error, pair.weight)
        # Centred first: the printed difference of two squares cancels to below zero in float32.
        spread = average((error - offset).square(), pair.weight) + (1 - self.variance_focus) * offset.square()
        return self.scale * over_frames(root(spread), pair.weight)
