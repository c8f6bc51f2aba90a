"""The recipe of BTS (Lee et al. 2019), with the thesis's power of decay."""

from typing import Any

from lightning_modules.base import DepthModule

POWER = 0.98


class BTSModule(DepthModule):
    def rate_factor(self, progress: float) -> float:
        return (1 - progress) ** POWER

    def configure_optimizers(self) -> Any:
        return self.adam(self.parameters(), eps=1e-6)
