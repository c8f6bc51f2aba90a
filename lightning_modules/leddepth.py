"""LedDepth's recipe (Khan 2023)."""

from lightning_modules.base import DepthModule

FLOOR = 0.3
POWER = 0.9


class LedDepthModule(DepthModule):
    def rate_factor(self, progress: float) -> float:
        """At the paper's peak of 1e-4: from 3e-5 up over the first half, and back down over the second."""
        if progress < 0.5:
            return FLOOR + (1 - FLOOR) * (2 * progress) ** POWER
        return 1 - (1 - FLOOR) * (2 * progress - 1) ** POWER
