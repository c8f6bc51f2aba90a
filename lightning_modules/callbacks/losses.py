"""Running means of the loss and its terms, and the stop when one is no longer a number."""

import math
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor

from portrait_depth.errors import DivergedError


class LossWatch(pl.Callback):
    """Reads losses back every `trainer.log_every_n_steps` steps, so that a GPU is not stalled in between.

    recent, epoch: `train/loss` and `train/<term>`, averaged over ranks and over the last interval or this epoch.
    """

    def __init__(self) -> None:
        self.recent: dict[str, float] = {}
        self.epoch: dict[str, float] = {}
        self._names: list[str] = []
        self._pending: list[Tensor] = []
        self._steps: list[list[float]] = []

    def on_train_batch_end(self, trainer: Any, pl_module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        # Lightning has divided the loss by the number of accumulated batches.
        values = outputs["terms"] | {"loss": outputs["loss"] * trainer.accumulate_grad_batches}
        self._names = list(values)
        self._pending.append(torch.stack([value.detach().float() for value in values.values()]))
        if len(self._pending) >= trainer.log_every_n_steps or batch_idx + 1 == trainer.num_training_batches:
            self._read_back(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._pending:
            self._read_back(trainer)
        self.epoch = self._means(self._steps)
        self._steps = []
        # The last step's gradient can ruin the weights though its loss was finite. A sum keeps any NaN.
        ruined = not torch.stack([value.sum().float() for value in pl_module.state_dict().values()]).isfinite().all()
        if trainer.strategy.reduce_boolean_decision(ruined, all=False):
            raise DivergedError(f"training diverged in epoch {trainer.current_epoch + 1}: the weights are not finite")

    def _read_back(self, trainer: pl.Trainer) -> None:
        # Reduced first, so that every rank stops together.
        steps = trainer.strategy.reduce(torch.stack(self._pending)).tolist()
        self._pending = []
        for step in steps:
            if faults := [(name, v) for name, v in zip(self._names, step, strict=True) if not math.isfinite(v)]:
                terms = ", ".join(f"{name} is {value}" for name, value in faults[:-1] or faults)
                raise DivergedError(f"training diverged in epoch {trainer.current_epoch + 1}: the loss term {terms}")
        self._steps += steps
        self.recent = self._means(steps)
        if trainer.logger:
            rate = trainer.optimizers[0].param_groups[0]["lr"]
            trainer.logger.log_metrics(self.recent | {"learning_rate": rate}, trainer.global_step)

    def _means(self, steps: list[list[float]]) -> dict[str, float]:
        return {f"train/{name}": sum(step[i] for step in steps) / len(steps) for i, name in enumerate(self._names)}
