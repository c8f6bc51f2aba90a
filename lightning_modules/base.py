"""The steps that every architecture shares. A subclass holds only its paper's recipe."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from lightning_modules.pareto import weigh_pareto
from portrait_depth.model import DepthModel
from portrait_depth.sample import Batch


class DepthModule(pl.LightningModule):
    """Adam at a constant rate, unless a subclass overrides `configure_optimizers` or `rate_factor`.

    Logging, metrics and the check for divergence are callbacks, which read what the steps return.
    """

    def __init__(self, model: DepthModel, loss: nn.Module, learning_rate: float) -> None:
        super().__init__()
        self.model = model
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
                if layer.groups == layer.in_channels > 1:
                    layer.forward = partial(_float32_on_cpu, layer.forward)  # type: ignore[method-assign]
        self.loss = loss
        self.learning_rate = learning_rate

    def rate_factor(self, progress: float) -> float:
        """What every optimiser's rate is multiplied by, once `progress` (0 to 1) of the training is done."""
        return 1.0

    def setup(self, stage: str) -> None:
        if stage == "fit" and self.trainer.world_size > 1:
            self.model.network.freeze_unused()

    def configure_optimizers(self) -> Any:
        return self.adam(self.parameters())

    def adam(self, parameters: Iterable[Any], **options: Any) -> torch.optim.Adam:
        """`parameters` may be groups; `options` are those of torch's Adam."""
        # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
        fused = not self.trainer.gradient_clip_val
        return torch.optim.Adam(parameters, **{"lr": self.learning_rate, "fused": fused, **options})

    def predict(self, batch: Batch) -> Tensor:
        """(B, 1, H, W) float32 metres for a training batch."""
        return self.model(batch["image"], batch["intrinsics"])

    def weigh(self, prediction: Tensor, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss and its terms, in float32: bfloat16 steps are 3.9 mm at arm's length."""
        with torch.autocast(self.device.type, enabled=False):
            if "task" in batch:
                return weigh_pareto(self.loss, prediction, batch, self.model.parameters())
            return self.loss(prediction, batch)

    def training_step(self, batch: Batch) -> dict[str, Any]:
        """An override returns the same keys: a scalar `loss`, and `terms`, which maps names to scalars."""
        total, terms = self.weigh(self.predict(batch), batch)
        return {"loss": total, "terms": terms}

    def validation_step(self, batch: Batch, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        return self.model.estimate(batch["image"], batch["intrinsics"])

    def test_step(self, batch: Batch, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        """In float32 whatever the training's precision, so that a checkpoint scores the same on every machine."""
        with torch.autocast(self.device.type, enabled=False):
            return self.validation_step(batch, batch_idx)

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        # A function of progress alone, so that a resumed run has no scheduler to restore.
        trainer = self.trainer
        assert trainer.max_epochs
        factor = self.rate_factor((self.current_epoch + batch_idx / trainer.num_training_batches) / trainer.max_epochs)
        for optimiser in trainer.optimizers:
            for group in optimiser.param_groups:
                group["lr"] = group.setdefault("initial_lr", group["lr"]) * factor

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        batch["image"] = batch["image"].contiguous(memory_format=torch.channels_last)
        return batch


def _float32_on_cpu(convolve: Callable[[Tensor], Tensor], features: Tensor) -> Tensor:
    """On a CPU, a depthwise convolution's gradient takes up to twenty times as long in bfloat16."""
    if not features.is_cpu or not torch.is_autocast_enabled("cpu"):
        return convolve(features)
    with torch.autocast("cpu", enabled=False):
        return convolve(features.float()).to(features.dtype)
