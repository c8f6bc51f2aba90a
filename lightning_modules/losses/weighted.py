"""A weighted mix of registered terms."""

from typing import Any

import torch
from torch import Tensor, nn

from lightning_modules.losses.masking import frame_mean
from lightning_modules.losses.term import TERMS, Comparison
from portrait_depth.errors import unknown_name
from portrait_depth.sample import Batch


class WeightedLoss(nn.Module):
    def __init__(
        self,
        weights: dict[str, float],
        options: dict[str, dict[str, Any]] | None = None,
        *,
        space: str = "depth",
        max_depth: float = 10.0,
        face_weight: float = 1.0,
        background_weight: float = 1.0,
        background_gap: float = 0.3,
        relative: bool = False,
        pretrained: bool = True,
    ) -> None:
        super().__init__()
        options = options or {}
        for name in [*weights, *options]:
            if name not in TERMS:
                raise unknown_name("loss term", name, TERMS)
        self.weights = {name: weight for name, weight in weights.items() if weight}
        self.terms = nn.ModuleDict({name: TERMS[name](**options.get(name, {})) for name in self.weights})
        self.max_depth = max_depth
        self.face_weight, self.background_weight, self.background_gap = face_weight, background_weight, background_gap

    def forward(self, prediction: Tensor, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        with torch.autocast(prediction.device.type, enabled=False):
            face, truth = batch["face"].float(), batch["depth"].where(batch["valid"], 1.0)
            far = (truth > frame_mean(truth, face) + self.background_gap) & (frame_mean(face, face) > 0)
            weight = torch.where(batch["face"], self.face_weight, torch.where(far, self.background_weight, 1.0))
            weight = weight.float() * batch["valid"]
            depth, truth = prediction.float().where(weight > 0, 1.0), truth.where(weight > 0, 1.0)
            pair = Comparison(depth, truth, depth, truth, weight, batch["image"], batch["intrinsics"], self.max_depth)
            values = {name: term(pair) for name, term in self.terms.items()}
            total = torch.stack([self.weights[name] * value for name, value in values.items()]).sum()
        return total, {name: value.detach() for name, value in values.items()}
