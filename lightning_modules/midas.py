"""The recipe of MiDaS (Ranftl et al. 2020)."""

from typing import Any

from torch import nn

from lightning_modules.base import DepthModule
from lightning_modules.encoder_groups import encoder_groups
from portrait_depth.model import DepthModel


class MiDaSModule(DepthModule):
    """Adam at a constant rate, of which the pretrained encoder gets the share `encoder_rate`."""

    def __init__(self, model: DepthModel, loss: nn.Module, learning_rate: float, encoder_rate: float) -> None:
        super().__init__(model, loss, learning_rate)
        self.encoder_rate = encoder_rate

    def configure_optimizers(self) -> Any:
        return self.adam(encoder_groups(self, lr=self.learning_rate * self.encoder_rate))
