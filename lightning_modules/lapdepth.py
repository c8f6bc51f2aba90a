"""LapDepth's recipe (Song, Lim and Kim 2021)."""

from typing import Any

from lightning_modules.base import DepthModule
from lightning_modules.encoder_groups import encoder_groups

FLOOR = 0.1
POWER = 0.5
ENCODER_WEIGHT_DECAY = 5e-4


class LapDepthModule(DepthModule):
    def rate_factor(self, progress: float) -> float:
        """From 1e-4 to 1e-5, at the paper's rate."""
        return FLOOR + (1 - FLOOR) * (1 - progress) ** POWER

    def configure_optimizers(self) -> Any:
        return self.adam(encoder_groups(self, weight_decay=ENCODER_WEIGHT_DECAY), decoupled_weight_decay=True)
