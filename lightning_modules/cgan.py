"""The recipe of pix2pix (Isola et al. 2017). The discriminator belongs to the adversarial loss term."""

from typing import Any

from lightning_modules.base import DepthModule


class CGANModule(DepthModule):
    def configure_optimizers(self) -> Any:
        return self.adam(self.parameters(), betas=(0.5, 0.999))
