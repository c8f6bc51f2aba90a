"""Depth metrics. Each is computed per frame and then averaged over frames; docs/metrics.md defines them.

Inside this module a pixel or a frame that is not scored is NaN.
"""

import torch
from torch import Tensor
from torchmetrics import Metric

from lightning_modules.normals import normal_from_slopes
from portrait_depth.sample import Batch

HIGHER_IS_BETTER = ("delta1", "delta2", "delta3", "r2", "coverage")
LOWER_IS_BETTER = (
    *("shape_mm", "plane_shape_mm", "distance_pct", "normal_deg"),
    *("abs_rel", "sq_rel", "rmse", "rmse_log", "nrmse"),
)
SCORES = (*LOWER_IS_BETTER, *HIGHER_IS_BETTER)


def regions(crop: float | None) -> tuple[str, ...]:
    return ("face", "full") if crop is None else ("face", "full", "crop")


class DepthMetrics(Metric):
    """Gives `<region>/<score>` for each region that has pixels, and `<region>/frames`.

    crop: metres; adds the region of pixels whose true depth is within it.
    relative: predictions are inverse depth up to a scale and a shift. They are aligned to each region's truth, which
        `<region>/aligned` records.
    """

    full_state_update = False
    total: Tensor
    count: Tensor

    def __init__(self, crop: float | None = None, *, relative: bool = False) -> None:
        super().__init__()
        self.crop = crop
        self.relative = relative
        self.regions = regions(crop)
        for state in ("total", "count"):
            self.add_state(state, torch.zeros(len(self.regions), len(SCORES), dtype=torch.float64), "sum")

    def update(self, prediction: Tensor, batch: Batch) -> None:
        masks = [batch["face"], batch["valid"]]
        if self.crop is not None:
            masks.append(batch["valid"] & (batch["depth"] <= self.crop))
        with torch.autocast(prediction.device.type, enabled=False):
            scores = torch.stack([self._score(prediction.float(), batch, mask) for mask in masks]).to(self.device)
        self.total += scores.double().nansum(dim=-1)
        self.count += (~scores.isnan()).sum(dim=-1)

    def compute(self) -> dict[str, Tensor]:
        results = {}
        for region, totals, counts in zip(self.regions, self.total.cpu(), self.count.cpu(), strict=True):
            for name, total, count in zip(SCORES, totals, counts, strict=True):
                if count:
                    results[f"{region}/{name}"] = total / count
            if frames := counts[SCORES.index("coverage")]:
                results[f"{region}/frames"] = frames.clone()
                if self.relative:
                    results[f"{region}/aligned"] = torch.ones(())
        return results

    def _score(self, prediction: Tensor, batch: Batch, mask: Tensor) -> Tensor:
        """(scores, B)."""
        scored = mask & prediction.isfinite()
        if not self.relative:
            scored &= prediction > 0
        prediction, truth = prediction.where(scored, torch.nan), batch["depth"].where(scored, torch.nan)
        if self.relative:
            prediction = align_inverse_depth(prediction, truth)
        scores = _depth_scores(prediction.flatten(1), truth.flatten(1))
        scores["normal_deg"] = _normal_angle(prediction, truth, batch["intrinsics"])
        scores["coverage"] = scored.flatten(1).sum(1) / mask.flatten(1).sum(1)
        if self.relative:
            # The alignment supplied the distance.
            scores["distance_pct"].fill_(torch.nan)
        return torch.stack([scores[name] for name in SCORES])


def align_inverse_depth(output: Tensor, truth: Tensor) -> Tensor:
    """(B, 1, H, W) metres from the least-squares fit of scale * output + shift to 1 / truth, where neither is NaN.

    The scale is never negative, so that a face turned inside out earns nothing.
    """

    def mean(values: Tensor) -> Tensor:
        return values.nanmean(dim=(1, 2, 3), keepdim=True)

    centred, target = output - mean(output), 1 / truth
    scale = (mean(centred * (target - mean(target))) / mean(centred**2)).nan_to_num(0, 0, 0).clamp_min(0)
    # The fit may cross zero, which is an infinite depth.
    farthest = 2 * truth.nan_to_num(0).amax(dim=(1, 2, 3), keepdim=True)
    return 1 / (scale * centred + mean(target)).maximum(1 / farthest)


def _depth_scores(prediction: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """(B,) scores of (B, N) pixels."""
    error, ratio = prediction - truth, prediction / truth
    log_error = ratio.log().abs()
    squared = error.square().nanmean(1)
    span = truth.nan_to_num(0).amax(1) - truth.nan_to_num(torch.inf).amin(1)
    span = span.where(span > 0, torch.nan)
    variance = (truth - truth.nanmean(1, keepdim=True)).square().nanmean(1).where(span > 0, torch.nan)
    scale = _median(ratio)
    pixels = (~truth.isnan()).sum(1)
    worse = ratio.maximum(1 / ratio)
    return {
        "shape_mm": (prediction / scale - truth).abs().nanmean(1) * 1000,
        "plane_shape_mm": (1 / _median(1 / truth) - truth).abs().nanmean(1) * 1000,
        "distance_pct": (scale[:, 0] - 1).abs() * 100,
        "abs_rel": (error.abs() / truth).nanmean(1),
        "sq_rel": (error.square() / truth).nanmean(1),
        "rmse": squared.sqrt(),
        "rmse_log": log_error.square().nanmean(1).sqrt(),
        "nrmse": squared.sqrt() / span,
        "r2": 1 - squared / variance,
        **{f"delta{power}": (worse < 1.25**power).sum(1) / pixels for power in (1, 2, 3)},
    }


def _median(values: Tensor) -> Tensor:
    """(B, 1). torch's is the lower of the two middle values."""
    return (values.nanmedian(1, keepdim=True).values - (-values).nanmedian(1, keepdim=True).values) / 2


def _normal_angle(prediction: Tensor, truth: Tensor, intrinsics: Tensor) -> Tensor:
    """(B,) degrees, over pixels whose four neighbours are scored."""
    first, second = _normals(prediction, intrinsics), _normals(truth, intrinsics)
    # Exact for small angles, where acos is not.
    return (2 * torch.atan2(_length(first - second), _length(first + second))).rad2deg().flatten(1).nanmean(1)


def _normals(depth: Tensor, intrinsics: Tensor) -> Tensor:
    """(B, 3, H - 2, W - 2) unit normals, by central differences."""
    inverse = 1 / depth
    across = (inverse[..., 1:-1, 2:] - inverse[..., 1:-1, :-2]) / 2
    down = (inverse[..., 2:, 1:-1] - inverse[..., :-2, 1:-1]) / 2
    normals = torch.cat(normal_from_slopes(inverse, across, down, intrinsics), dim=1)
    return normals / _length(normals)


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(1, keepdim=True).sqrt()
