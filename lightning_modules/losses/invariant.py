"""Terms that forgive a frame's overall scale or offset. Below, d = log(predicted depth / true depth)."""

from torch import Tensor, nn

from lightning_modules.losses.masking import fit_scale_and_shift, frame_mean, mean, over_frames, root
from lightning_modules.losses.term import Comparison, check_range, register


@register("scale_invariant")
class ScaleInvariant(nn.Module):
    """mean(d^2) - variance_focus * mean(d)^2, over each image or over the batch."""

    def __init__(self, variance_focus: float = 0.5, per_image: bool = True) -> None:
        super().__init__()
        check_range("variance_focus", variance_focus, 0, 1)
        self.variance_focus, self.per_image = variance_focus, per_image

    def spread(self, pair: Comparison) -> Tensor:
        average, error = frame_mean if self.per_image else mean, pair.log_error
        offset = average(error, pair.weight)
        # Centred first: the printed difference of two squares can cancel to below zero in float32.
        return average((error - offset).square(), pair.weight) + (1 - self.variance_focus) * offset.square()

    def forward(self, pair: Comparison) -> Tensor:
        return over_frames(self.spread(pair), pair.weight)


@register("silog")
class SILog(ScaleInvariant):
    """scale * sqrt(mean(d^2) - variance_focus * mean(d)^2)."""

    def __init__(self, variance_focus: float = 0.95, per_image: bool = False, scale: float = 1.0) -> None:
        super().__init__(variance_focus, per_image)
        check_range("scale", scale, 0, above=True)
        self.scale = scale

    def forward(self, pair: Comparison) -> Tensor:
        return self.scale * over_frames(root(self.spread(pair)), pair.weight)


@register("scale_shift_invariant")
class ScaleShiftInvariant(nn.Module):
    """Half the mean squared error that is left after each frame's best scale and shift."""

    def forward(self, pair: Comparison) -> Tensor:
        error = fit_scale_and_shift(pair.prediction, pair.target, pair.weight) - pair.target
        return over_frames(frame_mean(error.square(), pair.weight), pair.weight) / 2


@register("global_mean_removed")
class GlobalMeanRemoved(nn.Module):
    """L1 after each frame's mean is taken from both maps."""

    def forward(self, pair: Comparison) -> Tensor:
        error = pair.error
        return mean((error - frame_mean(error, pair.weight)).abs(), pair.weight)
